package queues

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/transfer"
)

func destinationParam(role admin.ParamRole) admin.Param {
	return admin.Param{
		Name: "destination", Flag: "to", Role: role, Type: admin.QueueName, Positional: true, Required: true,
		Help: "the queue to send to",
	}
}

var queueMove = &admin.Action{
	Command: "queue move", Group: admin.Repair, Label: "move", Key: "m", On: onQueueOrMessage, Common: true,
	Summary: "Move messages to another queue, of any context",
	Help: "Each message is removed only after the destination has accepted it. One that does not fit stays, and is named.\n" +
		"With --id and a change, such as --rewrite, the destination may be the queue itself.",
	Examples: []string{
		"queue move orders-dlq orders -c prod --rate 50",
		`queue move orders parked -c prod --to-context local --jq '.customer == 7'`,
	},
	Params: withParams([]admin.Param{queueParam, destinationParam(admin.MoveTo), toContextParam},
		changing(fillerGroupParam, lossyParam, inFlightParam, admin.NoTrashParam)...),
	Streams: true,
	Plan:    planBetweenQueues("move", backend.Write),
}

var queueCopy = &admin.Action{
	Command: "queue copy", Group: admin.Repair, Label: "copy to", Key: "C", On: onQueueOrMessage,
	Summary:  "Copy messages to another queue, of any context",
	Help:     "If some messages could not be seen, the exit code is 7.",
	Examples: []string{"queue copy orders sample -c prod --to-context local --limit 100"},
	Params:   withParams([]admin.Param{queueParam, destinationParam(""), toContextParam}, changing(fillerGroupParam)...),
	Streams:  true,
	Plan:     planBetweenQueues("copy", backend.Read),
}

var queueRedrive = &admin.Action{
	Command: "queue redrive", Group: admin.Repair, Label: "redrive",
	Key: "R", On: onQueueOrMessage, Bulk: true, Common: true,
	Summary: "Send dead letters back to the queues that they came from",
	Help:    "One that does not say where it came from stays, and is named, unless --to is given.",
	Examples: []string{
		"queue redrive orders-dlq -c prod",
		"queue redrive orders-dlq -c prod --grep timeout --canary 3",
		`queue redrive orders-dlq --rewrite '.currency = "EUR"' --dry-run`,
	},
	Params: withParams([]admin.Param{
		queueParam, {Name: "to", Role: admin.RedriveTo, Type: admin.QueueName, Help: "send them all to this queue instead"},
		canaryParam, watchParam,
	}, changing(fillerGroupParam, admin.NoTrashParam, admin.Param{
		Name: "native", Type: admin.Bool, Needs: func(f backend.Features) bool { return f.Redrives },
		Help: "have SQS move them all itself, with no filter",
	})...),
	Streams: true,
	Plan:    planQueueRedrive,
}

func planBetweenQueues(verb string, danger backend.Danger) kit.Planner {
	return func(ctx context.Context, call *admin.Call) (admin.Plan, error) {
		t, err := planFromQueue(ctx, call, danger)
		if err != nil {
			return admin.Plan{}, err
		}
		toContext, to := cmp.Or(call.Args.Text("to-context"), call.Context), call.Args.Text("destination")
		if err := cmp.Or(t.readChange(), t.admitLoss(t.from, t.spec.Remove)); err != nil {
			return admin.Plan{}, err
		}
		if toContext == call.Context {
			t.relocate()
		}
		destination, err := t.addDestination(ctx, toContext, to)
		if err != nil {
			return admin.Plan{}, err
		}
		canonical := call.Core.Settings().Canonical
		inPlace := destination.Info.Name == t.source.Name && canonical(toContext) == canonical(call.Context)
		if inPlace && (!t.spec.Remove || t.change.IsNone() || !call.Args.Has(idsParam.Name)) {
			return admin.Plan{}, backend.Errorf(backend.Invalid, "%s is both the source and the destination", t.source.Name).
				WithHint("only a move that changes messages chosen by --id can put them back")
		}
		t.spec.Destination = destination
		if t.spec.Remove {
			t.plan.Undo = "move them back"
		}
		if err := t.survey(ctx); err != nil {
			return admin.Plan{}, err
		}
		if toContext != call.Context {
			to += " on " + toContext
		}
		changed, err := t.addChange(ctx)
		if inPlace {
			return t.finishInPlace(), err
		}
		return t.finish(fmt.Sprintf("%s %s from %s to %s%s", verb, t.chosen(),
			kit.Where(call, t.source.Name), to, changed)), err
	}
}

func planQueueRedrive(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	if call.Args.Bool("native") {
		for _, param := range changing(kit.GrepParam, kit.JQParam, kit.CauseParam, canaryParam, limitParam,
			idsParam, fillerGroupParam) {
			if call.Args.Has(param.Name) {
				return admin.Plan{}, backend.Errorf(backend.Invalid,
					"--native moves every message, so it cannot take %s", param.Display())
			}
		}
		return planNativeRedrive(ctx, call)
	}
	t, err := planFromQueue(ctx, call, backend.Write)
	if err != nil {
		return admin.Plan{}, err
	}
	if err := t.readChange(); err != nil {
		return admin.Plan{}, err
	}
	t.relocate()
	destination, err := t.addRedrive(ctx)
	if err != nil {
		return admin.Plan{}, err
	}
	t.plan.Undo = "move them back"
	if err := t.survey(ctx); err != nil {
		return admin.Plan{}, err
	}
	destination.OnlyChecked = !t.plan.NeedsConfirmation()
	back := cmp.Or(destination.To, t.census.destinations(), strings.Join(destination.Likely, " or "),
		"the queues that they came from")
	changed, err := t.addChange(ctx)
	t.finish(fmt.Sprintf("redrive %s from %s to %s%s", t.chosen(), kit.Where(call, t.source.Name), back, changed))
	err = cmp.Or(err, t.addCanary(ctx, destination))
	return t.plan, err
}

// addRedrive sends each message to the queue that it came from, or all to the call's `to`.
func (t *transferPlan) addRedrive(ctx context.Context) (*transfer.Redrive, error) {
	system := transfer.DeadLettersOf(t.from)
	if features := backend.FeaturesOf(t.from); features.Loses != "" {
		return nil, t.withWayRound(backend.Errorf(backend.Unsupported,
			"this connection cannot read dead letters whole: it loses %s", features.Loses).
			WithHint("use %s, or queue move --lossy for a queue of plain text messages", features.Lossless))
	}
	destination := &transfer.Redrive{
		Conn: t.from, System: system, Options: t.destinationOptions(), From: t.source.Name, To: t.call.Args.Text("to"),
	}
	if destination.To == "" {
		// A role that may not list the sources can still redrive what names its own.
		destination.Likely, _ = system.DeadLetterSources(ctx, t.source.Name)
	} else if _, err := t.addDestination(ctx, t.call.Context, destination.To); err != nil {
		return nil, err
	}
	t.spec.Destination, t.route = destination, destination.Route
	return destination, nil
}
