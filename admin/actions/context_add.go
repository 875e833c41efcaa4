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

var keyTypes = map[config.KeyKind]admin.ParamType{config.PathKey: admin.InputFile, config.VariableKey: admin.Variable}

// commonKeys are the drivers' common keys, each once and in its drivers' order, with the advanced ones last.
func commonKeys(drivers []backend.Driver) []admin.Param {
	var params []admin.Param
	for _, driver := range drivers {
		next := len(params)
		for _, key := range slices.Backward(driver.CommonKeys) {
			if listed := slices.IndexFunc(params, func(p admin.Param) bool { return keyOf(p) == key.Name }); listed >= 0 {
				next = listed
			} else {
				params = slices.Insert(params, next, keyParam(drivers, key))
			}
		}
	}
	plain := slices.DeleteFunc(slices.Clone(params), func(p admin.Param) bool { return p.Advanced })
	return append(plain, slices.DeleteFunc(params, func(p admin.Param) bool { return !p.Advanced })...)
}

// keyParam is named as the key is but with dashes, and asked of every type that has the key.
func keyParam(drivers []backend.Driver, key backend.CommonKey) admin.Param {
	var types, helps []string
	alike := true
	for _, driver := range drivers {
		for _, own := range driver.CommonKeys {
			if own.Name == key.Name {
				types, helps = append(types, driver.Type), append(helps, driver.Type+": "+own.Help)
				alike = alike && own.Help == key.Help
			}
		}
	}
	if alike {
		helps = []string{strings.Join(types, ", ") + ": " + key.Help}
	}
	return admin.Param{
		Name: strings.ReplaceAll(key.Name, "_", "-"), Type: keyTypes[config.KindOfKey(drivers, types[0], key.Name)],
		Help: strings.Join(helps, "; "), Advanced: key.Advanced, Suggest: key.Suggest,
		When: func(args admin.Args) bool { return slices.Contains(types, args.Text("type")) },
	}
}

func keyOf(param admin.Param) string { return strings.ReplaceAll(param.Name, "-", "_") }

func contextAdd(drivers []backend.Driver) *admin.Action {
	types := backend.TypesWhere(drivers, func(backend.Driver) bool { return true })
	return &admin.Action{
		Command: "context add", Summary: "Add a context to the settings", LocalOnly: true, Global: true,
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
		}, commonKeys(drivers), []admin.Param{
			{Name: "read-only-context", Type: admin.Bool, Help: "refuse every change on this context"},
			{Name: "production", Type: admin.Bool, Help: "mark it as production on every screen"},
			// As Content, a secret that is typed here by mistake is not audited.
			{Name: "set", Type: admin.Content, Repeated: true, Advanced: true, Help: "any other key, as KEY=VALUE"},
		}),
		Plan: planContextAdd,
	}
}

func planContextAdd(_ context.Context, call *admin.Call) (admin.Plan, error) {
	keys, err := contextKeys(call.Args, call.Core.Settings().Drivers)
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

func contextKeys(args admin.Args, drivers []backend.Driver) (keys []config.Key, err error) {
	for _, param := range commonKeys(drivers) {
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
	return completeKeys(keys, args, drivers)
}

// completeKeys makes paths absolute, and adds the keys that every type of context has.
func completeKeys(keys []config.Key, args admin.Args, drivers []backend.Driver) (_ []config.Key, err error) {
	// In the settings a relative path would start from their folder, not from this one.
	for i, key := range keys {
		isPath := config.KindOfKey(drivers, args.Text("type"), key.Name) == config.PathKey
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
