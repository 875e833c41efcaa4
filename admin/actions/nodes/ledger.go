package nodes

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/nodes/certified"
)

var (
	listenerParam = admin.Param{
		Name: "listener", Role: admin.Names(admin.OnListener), Positional: true, Required: true,
		Help: "the listener's correspondent name (its cm_name)",
	}
	subjectParam = admin.Param{
		Name: "subject", Type: admin.TopicName, Role: admin.Names(admin.OnSubject), Positional: true, Required: true,
		Help: "the subject, without wildcards",
	}

	inLedger       = []admin.ObjectKind{admin.OnSubject, admin.OnListener}
	onNodeOrLedger = []admin.ObjectKind{admin.OnNode, admin.OnSubject, admin.OnListener}
)

var ledgerLayout = admin.Layout[certified.LedgerRow]{
	{Title: "SUBJECT", Cell: func(r certified.LedgerRow) string { return r.Subject }},
	{Title: "LAST SENT", Cell: func(r certified.LedgerRow) string { return strconv.FormatUint(r.SeqnoLastSent, 10) }},
	{Title: "HELD", Cell: func(r certified.LedgerRow) string { return strconv.FormatUint(r.TotalMsgs, 10) }},
	{Title: "BYTES", Cell: func(r certified.LedgerRow) string { return strconv.FormatUint(r.TotalSize, 10) }},
	{Title: "LISTENERS", Cell: listenersCell},
}

func listenersCell(row certified.LedgerRow) string {
	listeners := make([]string, len(row.Listeners))
	for i, listener := range row.Listeners {
		presence := "offline"
		if listener.Online {
			presence = "online"
		}
		listeners[i] = fmt.Sprintf("%s (%s, %d unconfirmed)", listener.Name, presence, listener.Unconfirmed)
	}
	return strings.Join(listeners, ", ")
}

// LedgerActions returns the actions on certified ledgers.
func LedgerActions() admin.Table {
	changeable := nodeIs(isOutput, isCertified, running)
	return admin.Table{{
		Command: "ledger review", Group: admin.Inspect, Aliases: []string{"reviewLedger"}, Label: "review",
		Key: "R", On: onNodeOrLedger,
		Summary:   "Sum up a certified sender's ledger by subject",
		Help:      "It works on a stopped node too, and writes one entry for each subject to the activity log.",
		Examples:  []string{"ledger review orders-out", "ledger review orders-out 'ORDERS.>' -o json"},
		Params:    []admin.Param{nodeParam, matchingParam},
		Available: nodeIs(isOutput, isCertified), Plan: planLedgerReview, Global: true,
	}, ledgerMessages, {
		Command: "ledger add-listener", Group: admin.Administer, Aliases: []string{string(certified.OpAddListener)},
		Label: "add listener",
		Key:   "a", On: onNodeOrLedger,
		Summary:   "Hold a subject's messages for a listener from now on",
		Examples:  []string{"ledger add-listener orders-out BILLING ORDERS.NEW"},
		Params:    []admin.Param{nodeParam, listenerParam, subjectParam},
		Available: changeable, Plan: planLedgerChange(certified.OpAddListener, explainAddListener), Global: true,
	}, {
		Command: "ledger remove-listener", Group: admin.Administer, Aliases: []string{string(certified.OpRemoveListener)},
		Label: "remove listener",
		Key:   "r", On: inLedger,
		Summary:   "End a listener's agreement on one subject, and drop its backlog there",
		Help:      "A listener that is running registers again. To keep it out, use disallow-listener.",
		Examples:  []string{"ledger remove-listener orders-out BILLING ORDERS.NEW --dry-run"},
		Params:    []admin.Param{nodeParam, listenerParam, subjectParam, admin.NoTrashParam},
		Available: changeable, Plan: planLedgerChange(certified.OpRemoveListener, explainRemoveListener), Global: true,
	}, {
		Command: "ledger disallow-listener", Group: admin.Administer,
		Aliases: []string{string(certified.OpDisallowListener)}, Label: "disallow",
		Key: "b", On: onNodeOrLedger,
		Summary:   "End all of a listener's agreements, and refuse it new ones",
		Help:      "The ban survives restarts. The listener still gets messages while it runs, uncertified.",
		Examples:  []string{"ledger disallow-listener orders-out BILLING"},
		Params:    []admin.Param{nodeParam, listenerParam, admin.NoTrashParam},
		Available: changeable, Plan: planLedgerChange(certified.OpDisallowListener, explainDisallowListener), Global: true,
	}, {
		Command: "ledger allow-listener", Group: admin.Administer,
		Aliases: []string{string(certified.OpAllowListener)}, Label: "allow",
		Key: "u", On: onNodeOrLedger,
		Summary:   "Let a disallowed listener register again",
		Examples:  []string{"ledger allow-listener orders-out BILLING"},
		Params:    []admin.Param{nodeParam, listenerParam},
		Available: changeable, Plan: planLedgerChange(certified.OpAllowListener, explainAllowListener), Global: true,
	}, {
		Command: "ledger expire-messages", Group: admin.Repair,
		Aliases: []string{string(certified.OpExpireMessages)}, Label: "expire",
		Key: "e", On: inLedger,
		Summary:  "Drop a subject's held messages up to a sequence number, for all listeners",
		Examples: []string{"ledger expire-messages orders-out ORDERS.NEW 1200 --dry-run"},
		Params: []admin.Param{
			nodeParam, subjectParam,
			{
				Name: "seqno", Role: admin.Seqno, Type: admin.Int, Min: 1, Positional: true, Required: true,
				Help: "the last sequence number to expire",
			},
			admin.NoTrashParam,
		},
		Available: changeable, Plan: planLedgerChange(certified.OpExpireMessages, explainExpireMessages), Global: true,
	}, {
		Command: "ledger remove-send-state", Group: admin.Repair, Aliases: []string{string(certified.OpRemoveSendState)},
		Label:    "forget subject",
		Key:      "ctrl+d",
		On:       []admin.ObjectKind{admin.OnSubject},
		Summary:  "Forget a spent subject, so that its numbering restarts at 1",
		Examples: []string{"ledger remove-send-state orders-out ORDERS.OLD"},
		Params: []admin.Param{
			nodeParam, subjectParam,
			{Name: "force", Type: admin.Bool, Help: "drop the messages that are still held"}, admin.NoTrashParam,
		},
		Available: changeable, Plan: planLedgerChange(certified.OpRemoveSendState, explainRemoveSendState), Global: true,
	}, {
		Command: "ledger sweep", Group: admin.Repair, Label: "sweep", Key: "W", On: inLedger, Global: true,
		Summary: "Forget the spent subjects: those with nothing held",
		Help: "Their numbering restarts at 1. A subject stays if it holds messages, is sent on after the effect was shown, " +
			"or has an agreement that would not come back by itself.",
		Examples: []string{"ledger sweep orders-out --dry-run", "ledger sweep orders-out 'REPLY.>' --idle 7d"},
		Params: []admin.Param{
			nodeParam,
			{
				Name: "pattern", Type: admin.TopicName, Positional: true, Default: ">",
				Help: "only the subjects that match; wildcards work",
			},
			{Name: "idle", Type: admin.Duration, Help: "only the subjects with no message for this long"},
		},
		Available: changeable, Plan: planLedgerSweep,
	}}
}

func planLedgerReview(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	client, err := call.Core.Nodes(ctx, call.Caller)
	if err != nil {
		return admin.Plan{}, err
	}
	name, pattern := call.Args.Text("node"), call.Args.Text("subject")
	// Reviewing here keeps a mistyped command out of the activity log.
	ledger, err := client.Review(ctx, name, pattern)
	run := func(context.Context) error {
		for _, row := range ledger.Rows {
			reportLedgerRow(call, row)
		}
		if !ledger.Online {
			call.Notef("%s is stopped: start it to change its ledger", name)
		}
		if len(ledger.Disallowed) > 0 {
			call.Notef("disallowed: %s", strings.Join(ledger.Disallowed, ", "))
		}
		return call.Show(ledgerLayout.List(ledger.Rows))
	}
	return admin.Plan{
		Targets: nodeTarget(name, backend.Read), Node: name, Logged: true, Effect: "review the ledger of " + name, Run: run,
	}, err
}

func reportLedgerRow(call *admin.Call, row certified.LedgerRow) {
	listeners, _ := backend.MarshalJSON(row.Listeners) // names and numbers always encode
	call.Report(
		fmt.Sprintf("%s: last sent %d, %d held; %s", row.Subject, row.SeqnoLastSent, row.TotalMsgs,
			cmp.Or(listenersCell(row), "no listeners")),
		backend.Field{Name: "subject", Value: backend.Text(row.Subject)},
		backend.Field{Name: "seqno_last_sent", Value: backend.Uint(row.SeqnoLastSent)},
		backend.Field{Name: "total_msgs", Value: backend.Uint(row.TotalMsgs)},
		backend.Field{Name: "total_size", Value: backend.Uint(row.TotalSize)},
		backend.Field{Name: "listeners", Value: backend.Document(listeners)},
	)
}
