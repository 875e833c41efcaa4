package actions

import (
	"context"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/config"
	"qdesk/admin/findings"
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
	{Title: "NEXT", Cell: func(f findings.Finding) string {
		if len(f.Fix) == 0 {
			return ""
		}
		return admin.JoinWords(slices.Concat([]string{"qdesk"}, f.Fix, []string{"-c", f.Context}))
	}},
}

func findingActions() admin.Table {
	onFinding := []admin.ObjectKind{admin.OnFinding}
	id := admin.Param{Name: "finding", Role: admin.Names(admin.OnFinding), Positional: true, Required: true, Help: "an id that check prints"}
	return admin.Table{{
		Command: "check", Streams: true, Global: true,
		Summary:  "Say what is wrong in every context, and exit 8 if anything is",
		Help:     "It only reads, and receives no message. Muted findings are shown and do not count.",
		Examples: []string{"check", "check -c prod --severity warning", "check --sample 30s -o json"},
		Params: []admin.Param{
			{Name: "sample", Type: admin.Duration, Help: "read twice, this far apart, to find what grows or is not confirmed"},
			{Name: "severity", Choices: findings.SeverityNames, Default: findings.Info.String(), Help: "leave out the findings below this"},
		},
		Plan: planCheck,
	}, {
		Command: "mute", Label: "mute", Key: "M", On: onFinding, Global: true,
		Summary:  "Keep a finding from counting, for a time",
		Help:     "The finding need not exist yet, so planned work can be muted beforehand.",
		Examples: []string{"mute prod/dead-letters/orders-dlq", "mute qm1/channel-retrying/TO.QM2 --for 2d"},
		Params:   []admin.Param{id, {Name: "for", Type: admin.Duration, Default: "1h", Help: "how long it stays muted"}},
		Plan:     planMute,
	}, {
		Command: "unmute", Label: "unmute", Key: "U", On: onFinding, Global: true,
		Summary:  "Let a muted finding count again",
		Examples: []string{"unmute prod/dead-letters/orders-dlq"},
		Params:   []admin.Param{id},
		Plan:     planUnmute,
	}}
}

func planCheck(_ context.Context, call *admin.Call) (admin.Plan, error) {
	return admin.Plan{Effect: "check for findings", Run: func(ctx context.Context) error {
		mutes, err := findings.ReadMutes(call.Core.Settings().Paths.Mutes())
		if err != nil {
			call.Notef("nothing counts as muted: %v", err)
		}
		check := watch.Check{Contexts: contextsToCheck(call), Sample: call.Args.Duration("sample"), Mutes: mutes}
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
		if len(found) == 0 {
			call.Notef("nothing is wrong: %s", coverage)
		}
		least := findings.Severity(slices.Index(findings.SeverityNames, call.Args.Text("severity")))
		return showFindings(call, slices.DeleteFunc(found, func(f findings.Finding) bool { return f.Severity < least }))
	}}, nil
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

func showFindings(call *admin.Call, found []findings.Finding) error {
	if err := call.Show(findingLayout.List(append([]findings.Finding{}, found...))); err != nil {
		return err
	}
	if n := len(slices.DeleteFunc(slices.Clone(found), findings.Finding.Muted)); n > 0 {
		return backend.Errorf(backend.HasFindings, "%s", admin.Plural(n, "finding"))
	}
	return nil
}

func planMute(_ context.Context, call *admin.Call) (admin.Plan, error) {
	id, length := call.Args.Text("finding"), call.Args.Duration("for")
	name, err := call.Core.PermitMute(call.Caller, id)
	if err != nil {
		return admin.Plan{}, err
	}
	if length == 0 {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "--for must be more than 0").WithHint("unmute ends a mute")
	}
	until := time.Now().Add(length)
	return muteChange(call, name, until, "muted until "+kit.TimeCell(until), "unmute"), nil
}

func planUnmute(_ context.Context, call *admin.Call) (admin.Plan, error) {
	id := call.Args.Text("finding")
	name, err := call.Core.PermitMute(call.Caller, id)
	if err != nil {
		return admin.Plan{}, err
	}
	mutes, err := findings.ReadMutes(call.Core.Settings().Paths.Mutes())
	if err != nil {
		return admin.Plan{}, err
	}
	if !mutes[id].After(time.Now()) {
		return admin.Plan{}, backend.Errorf(backend.NotFound, "%s is not muted", id)
	}
	return muteChange(call, name, time.Time{}, "unmuted", "mute"), nil
}

func muteChange(call *admin.Call, contextName string, until time.Time, outcome, undo string) admin.Plan {
	id := call.Args.Text("finding")
	call.Context = contextName
	return admin.Plan{
		Targets: call.Target(id, backend.Read), Logged: true,
		Effect: call.Action.Command + " " + id, Undo: admin.JoinWords([]string{undo, id}),
		Run: func(ctx context.Context) error {
			if err := findings.SetMute(ctx, call.Core.Settings().Paths.Mutes(), id, until); err != nil {
				return err
			}
			return call.Done(id, "%s is %s", id, outcome)
		},
	}
}
