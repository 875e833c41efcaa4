package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/durable"
)

type importRow struct {
	Name     string               `json:"name"`
	Imported bool                 `json:"imported"`
	LeftOut  []string             `json:"left_out"`
	Error    backend.OptionalText `json:"error"`
}

var importLayout = admin.Layout[importRow]{
	{Title: "NAME", Cell: func(r importRow) string { return r.Name }},
	{Title: "OUTCOME", Cell: func(r importRow) string { return cmp.Or(string(r.Error), "imported") }},
	{Title: "KEYS LEFT OUT", Cell: func(r importRow) string { return strings.Join(r.LeftOut, ", ") }},
}

func contextImport(drivers []backend.Driver) *admin.Action {
	return &admin.Action{
		Command: "context import", Summary: "Add the contexts of a system's own tool, such as the nats CLI",
		LocalOnly: true, Global: true,
		Help: "A secret goes into a private file in the folder secrets, beside the settings. Keys that cannot be carried over are named.",
		Examples: []string{
			"context import nats team/staging.json", "context import nats", "context import nats prod --name bus --production",
		},
		Params: []admin.Param{
			{
				Name: "type", Positional: true, Required: true, Help: "the kind of system",
				Choices: backend.TypesWhere(drivers, func(driver backend.Driver) bool { return driver.Import != nil }),
			},
			{Name: "from", Positional: true, Help: "the tool's name for one context, or its .json file; without it, all"},
			{Name: "name", Help: "what to call that one context, if not the same"},
			{Name: "read-only-context", Type: admin.Bool, Help: "refuse every change on these contexts"},
			{Name: "production", Type: admin.Bool, Help: "mark them as production on every screen"},
		},
		Plan: planContextImport,
	}
}

func planContextImport(_ context.Context, call *admin.Call) (admin.Plan, error) {
	found, err := contextsToImport(call)
	if err != nil {
		return admin.Plan{}, err
	}
	plan := admin.Plan{Undo: "remove their lines from the file"}
	var names []string
	var failures []error
	for _, imported := range found {
		addition, _, err := planImport(call, imported)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", imported.Name, err))
			plan.Preview = append(plan.Preview, fmt.Sprintf("# not %s: %v", imported.Name, err))
			continue
		}
		names, plan.Preview = append(names, imported.Name), append(plan.Preview, addition.Lines...)
		if len(imported.LeftOut) > 0 {
			plan.Preview = append(plan.Preview, "  # left out: "+strings.Join(imported.LeftOut, ", "))
		}
		plan.Targets = append(plan.Targets, admin.Target{
			Context: imported.Name, Object: "settings", Danger: backend.Write, Unlisted: true,
		})
	}
	if len(names) == 0 {
		return admin.Plan{}, errors.Join(failures...)
	}
	plan.Effect = "add " + strings.Join(names, ", ") + " to " + call.Core.Settings().Paths.Settings
	plan.Run = func(context.Context) error { return importContexts(call, found) }
	return plan, nil
}

func contextsToImport(call *admin.Call) (found []backend.ImportedContext, err error) {
	if call.Args.Has("name") && !call.Args.Has("from") {
		return nil, backend.Errorf(backend.Invalid, "--name is for one context: say which")
	}
	for _, driver := range call.Core.Settings().Drivers {
		if driver.Type == call.Args.Text("type") && driver.Import != nil {
			found, err = driver.Import(call.Args.Text("from"))
		}
	}
	if len(found) == 0 {
		return nil, cmp.Or(err, error(backend.Errorf(backend.Unsupported, "there are no contexts of that type to import")))
	}
	found[0].Name = cmp.Or(call.Args.Text("name"), found[0].Name)
	return found, nil
}

// planImport also returns the secrets, by the files that the addition names for them.
func planImport(
	call *admin.Call, imported backend.ImportedContext,
) (*config.Addition, map[string]backend.Secret, error) {
	if imported.Err != nil {
		return nil, nil, imported.Err
	}
	settings, secrets := call.Core.Settings(), map[string]backend.Secret{}
	folder, err := filepath.Abs(filepath.Join(filepath.Dir(settings.Paths.Settings), "secrets"))
	if err != nil {
		return nil, nil, err
	}
	var keys []config.Key
	for _, key := range imported.Keys {
		if key.Secret.Given() {
			key.Value = filepath.Join(folder, url.QueryEscape(imported.Name)+"."+strings.TrimSuffix(key.Name, "_file"))
			secrets[key.Value] = key.Secret
		}
		keys = append(keys, config.Key{Name: key.Name, Value: key.Value})
	}
	if keys, err = completeKeys(keys, call.Args, settings.Drivers); err != nil {
		return nil, nil, err
	}
	addition, err := settings.PlanAddition(config.NewContext{
		Name: imported.Name, Type: call.Args.Text("type"), Keys: keys,
	})
	if err != nil {
		return nil, nil, err
	}
	for file, secret := range secrets {
		// A context that has been renamed may still use the file.
		if there, err := os.ReadFile(file); err == nil && string(there) != secret.Literal {
			return nil, nil, backend.Errorf(backend.Invalid, "%s holds another secret", file).
				WithHint("remove it, or choose another name with --name")
		}
	}
	return addition, secrets, nil
}

func importContexts(call *admin.Call, found []backend.ImportedContext) error {
	var rows []importRow
	var short []string
	for _, imported := range found {
		err := importContext(call, imported)
		row := importRow{Name: imported.Name, Imported: err == nil, LeftOut: append([]string{}, imported.LeftOut...)}
		if err != nil {
			row.Error = backend.OptionalText(err.Error())
		}
		rows = append(rows, row)
		if err != nil || imported.Incomplete {
			short = append(short, imported.Name)
		}
	}
	if err := call.Show(importLayout.List(rows)); err != nil || len(short) == 0 {
		return err
	}
	return backend.Errorf(backend.Partial, "not all was carried over of %s", strings.Join(short, ", ")).
		WithHint("finish in %s, and try each with `qdesk context test`", call.Core.Settings().Paths.Settings)
}

// importContext plans anew, since each addition changes the file for the next.
func importContext(call *admin.Call, imported backend.ImportedContext) error {
	addition, secrets, err := planImport(call, imported)
	if err != nil {
		return err
	}
	for file, secret := range secrets {
		if err = os.MkdirAll(filepath.Dir(file), 0o700); err == nil {
			err = durable.Replace(file, []byte(secret.Literal))
		}
		if err != nil {
			return fmt.Errorf("save a secret: %w", err)
		}
	}
	return call.Core.AddContext(addition)
}
