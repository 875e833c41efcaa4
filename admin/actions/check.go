package actions

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/config"
	"qdesk/admin/findings"
	"qdesk/admin/metrics"
	"qdesk/admin/watch"
	"qdesk/backend"
)

var findingLayout = admin.Layout[findings.Finding]{
	{Title: "SEVERITY", Cell: func(f findings.Finding) string { return f.Severity.String() }},
	{Title: "ID", Cell: func(f findings.Finding) string { return f.ID }},
	{Title: "MUTED UNTIL", Has: findings.Finding.Muted, Cell: func(f findings.Finding) string {
		if !f.Muted() {
			return ""
		}
		return kit.TimeCell(f.MutedUntil)
	}},
	{Title: "FINDING", Cell: func(f findings.Finding) string { return f.Summary + ": " + f.Evidence }},
	{Title: "NEXT", Cell: watch.CommandFor},
}

func findingActions() admin.Table {
	return admin.Table{{
		Command: "check", Group: admin.Inspect, Connects: true, Streams: true, Global: true, Measures: true,
		Summary:  "Say what is wrong in every context, and exit 8 if anything is",
		Help:     "It only reads, and receives no message. Muted findings and those of severity info are shown and do not count.",
		Examples: []string{"check", "check -c prod --severity warning", "check --sample 30s -o json"},
		Params: []admin.Param{
			{
				Name: "sample", Type: admin.Duration,
				Help: "read twice, this far apart, to find what grows or is not confirmed with no earlier check",
			},
			{
				Name: "severity", Choices: findings.SeverityNames, Default: findings.Info.String(),
				Help: "leave out the findings below this",
			},
		},
		Plan: planCheck,
	}}
}

func planCheck(_ context.Context, call *admin.Call) (admin.Plan, error) {
	return admin.Plan{Effect: "check for findings", Run: func(ctx context.Context) error {
		mutes, err := findings.ReadMutes(call.Core.Settings().Paths.Mutes())
		if err != nil {
			call.Notef("nothing counts as muted: %v", err)
		}
		check := watch.Check{Contexts: contextsToCheck(call), Sample: call.Args.Duration("sample"), Mutes: mutes}
		check.Trash = trashNeedsItsOwnCheck(call, check.Contexts)
		var once sync.Once
		check.NotKept = func(name string, why error) {
			once.Do(func() { call.Notef("the next check cannot compare with this reading of %s: %v", name, why) })
		}
		if call.Timeout > 0 {
			if call.Timeout <= check.Sample {
				return backend.Errorf(backend.Invalid, "--timeout must be longer than --sample")
			}
			check.Patience = (call.Timeout - check.Sample) * 2 / 5 // two readings that hang still end in time
		}
		found, coverage, err := watch.On(call.Core).Check(ctx, call.Caller, check)
		if err != nil {
			return err
		}
		least := findings.SeverityNamed(call.Args.Text("severity"))
		shown := slices.DeleteFunc(slices.Clone(found), func(f findings.Finding) bool { return f.Severity < least })
		switch {
		case len(found) == 0:
			call.Notef("nothing is wrong: %s", coverage)
		case !slices.ContainsFunc(shown, findings.Finding.Counts):
			call.Notef("nothing counts, since every finding is muted or below %s: %s", max(least, findings.Warning), coverage)
		}
		return showFindings(call, coverage, shown)
	}}, nil
}

// trashNeedsItsOwnCheck holds where the engine, with which the trash is checked, is left out.
func trashNeedsItsOwnCheck(call *admin.Call, contexts []string) bool {
	return call.AllContexts && call.Caller.MayUse(config.Local) && !slices.Contains(contexts, config.Local)
}

// contextsToCheck leaves out an engine that would have to be created only because other contexts are checked.
func contextsToCheck(call *admin.Call) (names []string) {
	if !call.AllContexts {
		if call.Caller.MayUse(config.Local) {
			return []string{call.Core.Settings().Canonical(call.Context)}
		}
		return []string{call.Context}
	}
	contexts := call.Core.DistinctContexts(call.Caller)
	for _, settings := range contexts {
		if settings.Name == config.Local && len(contexts) > 1 && !call.Core.Settings().EngineIsInUse() {
			call.Notef("local is left out, because it has no store and no nodes; -c local starts its engine")
			continue
		}
		names = append(names, settings.Name)
	}
	return names
}

func showFindings(call *admin.Call, coverage findings.Coverage, found []findings.Finding) error {
	result := findingLayout.List(append([]findings.Finding{}, found...))
	if call.Prometheus {
		result = admin.Object(admin.Page{Format: "prometheus", Text: metrics.Text(coverage.States, found)})
	}
	if err := call.Show(result); err != nil {
		return err
	}
	if n := len(slices.DeleteFunc(slices.Clone(found), func(f findings.Finding) bool { return !f.Counts() })); n > 0 {
		return backend.Errorf(backend.HasFindings, "%s", admin.Plural(n, "finding"))
	}
	return nil
}

// readingPatience leaves a call time to go on after two readings that hang.
func readingPatience(call *admin.Call) time.Duration {
	return cmp.Or(call.Timeout, admin.DefaultTimeout) * 2 / 5
}

// checkOnce is the check that a report or a mute makes on its way.
func checkOnce(ctx context.Context, call *admin.Call, contexts []string) ([]findings.Finding, error) {
	mutes, _ := findings.ReadMutes(call.Core.Settings().Paths.Mutes()) // whoever lists the mutes says what is wrong
	check := watch.Check{Contexts: contexts, Patience: readingPatience(call), Mutes: mutes}
	check.Trash = trashNeedsItsOwnCheck(call, contexts)
	found, _, err := watch.On(call.Core).Check(ctx, call.Caller, check)
	return found, err
}
