package actions

import (
	"context"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/findings"
	"qdesk/backend"
)

func muteActions() admin.Table {
	onFinding := []admin.ObjectKind{admin.OnFinding}
	id := admin.Param{Name: "finding", Role: admin.Names(admin.OnFinding), Positional: true, Required: true, Help: "an id that check prints"}
	return admin.Table{{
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
