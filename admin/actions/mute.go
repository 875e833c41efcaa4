package actions

import (
	"cmp"
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/config"
	"qdesk/admin/findings"
	"qdesk/admin/watch"
	"qdesk/backend"
)

// longestMuteText bounds a reason or an owner, in characters. Every watcher reads the mutes twice a second.
const longestMuteText = 1000

var muteLayout = admin.Layout[findings.Mute]{
	{Title: "FINDING", Cell: func(m findings.Mute) string { return m.Finding }},
	{Title: "UNTIL", Cell: func(m findings.Mute) string { return kit.TimeCell(m.Until) }},
	{Title: "OWNER", Cell: func(m findings.Mute) string { return admin.TextCell(m.Owner) }},
	{Title: "REASON", Cell: func(m findings.Mute) string { return admin.TextCell(m.Reason) }},
}

func muteActions() admin.Table {
	id := admin.Param{
		Name: "finding", Role: admin.Names(admin.OnFinding), Positional: true, Required: true,
		Help: "an id that check prints",
	}
	return admin.Table{{
		Command: "mute", Group: admin.HandOver, Label: "mute", Key: "M", Global: true,
		On:      []admin.ObjectKind{admin.OnFinding, admin.OnMuted},
		Summary: "Keep a finding from counting, for a time",
		Help:    "An id that matches no finding is refused, unless it is --planned.",
		Examples: []string{
			"mute prod/dead-letters/orders-dlq --reason 'fix ships at 9'",
			"mute qm1/channel-retrying/TO.QM2 --planned --for 2d --owner network --reason 'QM2 is moving'",
		},
		Params: []admin.Param{
			id,
			{Name: "for", Type: admin.Duration, Default: "1h", Help: "how long it stays muted"},
			{Name: "reason", Help: "why, for the next shift"},
			{Name: "owner", Advanced: true, Help: "who answers for it, if not you"},
			{Name: "planned", Type: admin.Bool, Advanced: true, Help: "mute a finding that does not exist yet"},
		},
		Plan: planMute,
	}, {
		Command: "unmute", Group: admin.HandOver, Label: "unmute", Key: "U", Global: true,
		On:       []admin.ObjectKind{admin.OnMuted},
		Summary:  "Let a muted finding count again",
		Examples: []string{"unmute prod/dead-letters/orders-dlq"},
		Params:   []admin.Param{id},
		Plan:     planUnmute,
	}, {
		Command: "mutes", Group: admin.HandOver,
		Global: true, Screen: "mutes", ScreenHelp: "Show what is muted, by whom and why",
		Summary:  "List the mutes, with their owners and reasons",
		Examples: []string{"mutes", "mutes -c prod -o json"},
		Plan:     planMutes,
	}}
}

func planMute(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	id, length := call.Args.Text("finding"), call.Args.Duration("for")
	earlier, err := currentMute(call, id)
	if err != nil {
		return admin.Plan{}, err
	}
	if length == 0 {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "--for must be more than 0").WithHint("unmute ends a mute")
	}
	for _, name := range []string{"reason", "owner"} {
		if utf8.RuneCountInString(call.Args.Text(name)) > longestMuteText {
			return admin.Plan{}, backend.Errorf(backend.Invalid, "--%s is longer than %d characters", name, longestMuteText)
		}
	}
	mute := findings.Mute{
		Finding: id, Until: time.Now().Add(length),
		Owner:  backend.OptionalText(cmp.Or(call.Args.Text("owner"), call.Caller.User)),
		Reason: cmp.Or(backend.OptionalText(call.Args.Text("reason")), earlier.Reason),
	}
	if earlier.Finding == "" && !call.Args.Bool("planned") {
		if err := needFinding(ctx, call, mute); err != nil {
			return admin.Plan{}, err
		}
	}
	return muteChange(call, mute, "muted until "+kit.TimeCell(mute.Until), "unmute"), nil
}

// currentMute checks that the caller may change a finding's mute, and returns it: the zero Mute if it has none.
func currentMute(call *admin.Call, id string) (findings.Mute, error) {
	if err := call.Core.PermitMute(call.Caller, id); err != nil {
		return findings.Mute{}, err
	}
	mutes, err := call.Core.Mutes(call.Caller)
	if i := slices.IndexFunc(mutes, func(m findings.Mute) bool { return m.Finding == id }); i >= 0 {
		return mutes[i], nil
	}
	return findings.Mute{}, err
}

// needFinding refuses a mute that would silence nothing. Growth and stalls show only
// to somebody who has watched for a while, so what they see counts as well as a fresh check.
func needFinding(ctx context.Context, call *admin.Call, mute findings.Mute) error {
	const hint = "qdesk check prints the ids; --planned mutes a finding before it exists"
	monitor := watch.On(call.Core)
	if monitor.IsShown(call.Caller, mute.Context(), mute.Finding) {
		return nil
	}
	name := mute.Context()
	if call.Caller.MayUse(config.Local) { // ids under the engine's second name are then never printed
		name = call.Core.Settings().Canonical(name)
	}
	found, err := checkOnce(ctx, call, []string{name})
	if err != nil || slices.ContainsFunc(found, func(f findings.Finding) bool { return f.ID == mute.Finding }) {
		return err
	}
	if call.Core.Settings().EngineMayBeRunning() {
		past, _ := monitor.PastFindings(ctx, call.Caller) // without the log, the check decides
		if slices.ContainsFunc(past.Episodes, func(e watch.Episode) bool {
			return e.ID == mute.Finding && e.Ended.IsZero()
		}) {
			return nil
		}
	}
	if i := slices.IndexFunc(found, findings.Finding.IsUnreachable); i >= 0 {
		return backend.Errorf(backend.Unreachable, "whether there is a finding %s is not known: %s",
			mute.Finding, found[i].Evidence).WithHint(hint)
	}
	scope := ""
	if slices.ContainsFunc(found, findings.Finding.IsUnread) {
		scope = " in what could be read"
	}
	return backend.Errorf(backend.NotFound, "there is no finding %s%s", mute.Finding, scope).WithHint(hint)
}

func planUnmute(_ context.Context, call *admin.Call) (admin.Plan, error) {
	id := call.Args.Text("finding")
	mute, err := currentMute(call, id)
	if err != nil {
		return admin.Plan{}, err
	}
	if mute.Finding == "" {
		return admin.Plan{}, backend.Errorf(backend.NotFound, "%s is not muted", id).WithHint("qdesk mutes lists what is")
	}
	return muteChange(call, findings.Mute{Finding: id}, "unmuted", "mute"), nil
}

func muteChange(call *admin.Call, mute findings.Mute, outcome, undo string) admin.Plan {
	call.Context = mute.Context()
	return admin.Plan{
		Targets: call.Target(mute.Finding, backend.Read), Audited: true,
		Effect: call.Action.Command + " " + mute.Finding, Undo: admin.JoinWords([]string{undo, mute.Finding}),
		Run: func(ctx context.Context) error {
			if err := findings.SetMute(ctx, call.Core.Settings().Paths.Mutes(), mute); err != nil {
				return err
			}
			return call.Done(mute.Finding, "%s is %s", mute.Finding, outcome)
		},
	}
}

func planMutes(_ context.Context, call *admin.Call) (admin.Plan, error) {
	return admin.Plan{Effect: "list the mutes", Run: func(context.Context) error {
		mutes, err := mutesInScope(call)
		if err != nil {
			return err
		}
		return call.Show(muteLayout.List(mutes))
	}}, nil
}

func mutesInScope(call *admin.Call) ([]findings.Mute, error) {
	mutes, err := call.Core.Mutes(call.Caller)
	return slices.DeleteFunc(mutes, func(m findings.Mute) bool { return !call.Covers(m.Context()) }), err
}
