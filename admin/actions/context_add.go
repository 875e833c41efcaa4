package actions

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
)

// commonKeys are the keys that have a flag of their own, named as the key is but with dashes.
var commonKeys = []admin.Param{
	{Name: "profile", When: ofType("aws"), Help: "aws: a profile from this machine's AWS files"},
	{Name: "region", When: ofType("aws"), Help: "aws: the region, if the profile has none"},
	{Name: "url", When: ofType("ibmmq", "nats"), Help: "ibmmq: the address of mqweb; nats: the servers"},
	{Name: "queue-manager", When: ofType("ibmmq"), Help: "ibmmq: the queue manager's name"},
	{Name: "user", When: ofType("ibmmq", "nats"), Help: "ibmmq, nats: who logs in"},
	{Name: "password-env", When: ofType("ibmmq", "nats"), Type: admin.Variable, Help: "ibmmq, nats: the variable that holds the password"},
	{Name: "daemon", When: ofType("rv"), Help: "rv: the daemon, such as tcp:host:7500"},
	{Name: "password-file", When: ofType("ibmmq", "nats"), Type: admin.InputFile, Advanced: true, Help: "ibmmq, nats: the file that holds the password"},
	{Name: "ca-file", When: ofType("aws", "ibmmq", "nats"), Type: admin.InputFile, Advanced: true, Help: "aws, ibmmq, nats: the authorities to trust, as PEM"},
	{Name: "endpoint", When: ofType("aws"), Advanced: true, Help: "aws: an address in place of AWS's own"},
	{Name: "role-arn", When: ofType("aws"), Advanced: true, Help: "aws: a role to assume"},
	{Name: "creds-file", When: ofType("nats"), Type: admin.InputFile, Advanced: true, Help: "nats: a credentials file"},
	{Name: "service", When: ofType("rv"), Advanced: true, Help: "rv: the UDP service"},
	{Name: "network", When: ofType("rv"), Advanced: true, Help: "rv: the network parameter"},
}

func ofType(types ...string) func(admin.Args) bool {
	return func(args admin.Args) bool { return slices.Contains(types, args.Text("type")) }
}

func keyOf(param admin.Param) string { return strings.ReplaceAll(param.Name, "-", "_") }

func contextAdd(drivers []backend.Driver) *admin.Action {
	var types []string
	keys := slices.Clone(commonKeys)
	for _, driver := range drivers {
		types = append(types, driver.Type)
	}
	for i, param := range keys {
		keys[i].Suggest = func() (values []string) {
			for _, driver := range drivers {
				if suggester, ok := driver.NewSettings().(backend.Suggester); ok {
					values = append(values, suggester.Suggest(keyOf(param))...)
				}
			}
			return values
		}
	}
	return &admin.Action{
		Command: "context add", Summary: "Add a context to the settings", LocalOnly: true,
		Help: "The rest of the file stays as it is. A secret is given as the variable or the file that holds it.",
		Examples: []string{
			"context add prod --type aws --profile oncall --region eu-west-1 --production",
			"context add qm1 --type ibmmq --url https://mq.example.com:9443 --queue-manager QM1 --user ops --password-env MQ_PASSWORD",
			"context add bus --type nats --url tls://nats.example.com --set token_env=NATS_TOKEN",
			"context add floor --type rv --daemon tcp:rv.example.com:7500 --read-only-context",
		},
		Params: slices.Concat([]admin.Param{
			{Name: "name", Positional: true, Required: true, Help: "what to call the context"},
			{Name: "type", Required: true, Choices: types, Help: "the kind of system"},
		}, keys, []admin.Param{
			{Name: "read-only-context", Type: admin.Bool, Help: "refuse every change on this context"},
			{Name: "production", Type: admin.Bool, Help: "mark it as production on every screen"},
			// As Content, a secret that is typed here by mistake is not audited.
			{Name: "set", Type: admin.Content, Repeated: true, Advanced: true, Help: "any other key, as KEY=VALUE"},
		}),
		Plan: planContextAdd,
	}
}

func planContextAdd(_ context.Context, call *admin.Call) (admin.Plan, error) {
	keys, err := contextKeys(call.Args)
	if err != nil {
		return admin.Plan{}, err
	}
	name, settings := call.Args.Text("name"), call.Core.Settings()
	addition, err := settings.PlanAddition(config.NewContext{Name: name, Type: call.Args.Text("type"), Keys: keys})
	if err != nil {
		return admin.Plan{}, err
	}
	return admin.Plan{
		Targets: []admin.Target{{Context: name, Object: "settings", Danger: backend.Write, Unlisted: true}},
		Effect:  "add the context " + name + " to " + settings.Paths.Settings,
		Preview: addition.Lines, Undo: "remove its lines from the file",
		Run: func(context.Context) error {
			if err := call.Core.AddContext(addition); err != nil {
				return err
			}
			return call.Done(name, "added %s; next: context test %[1]s (saved in %s)", name, settings.Paths.Settings)
		},
	}, nil
}

func contextKeys(args admin.Args) (keys []config.Key, err error) {
	for _, param := range commonKeys {
		if args.Has(param.Name) {
			keys = append(keys, config.Key{Name: keyOf(param), Value: args.Text(param.Name)})
		}
	}
	for _, pair := range args["set"] {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, backend.Errorf(backend.Invalid, "--set takes KEY=VALUE, such as retries=5")
		}
		keys = append(keys, config.Key{Name: name, Value: value})
	}
	// In the settings a relative path would start from their folder, not from this one.
	for i, key := range keys {
		isPath := strings.HasSuffix(key.Name, "_file") || key.Name == "key_repository"
		if isPath && key.Value != "" && !strings.HasPrefix(key.Value, "~") {
			if keys[i].Value, err = filepath.Abs(key.Value); err != nil {
				return nil, err
			}
		}
	}
	if args.Bool("read-only-context") {
		keys = append(keys, config.Key{Name: "read_only", Value: "true"})
	}
	if args.Bool("production") {
		keys = append(keys, config.Key{Name: "production", Value: "true"})
	}
	return keys, nil
}
