package nodes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/messages/trash"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// maxLossesShown keeps an effect to one sentence when a listener has many subjects.
const maxLossesShown = 4

// ledgerChange is a ledger command with its effect: foreseen in a plan, and then as it happened.
type ledgerChange struct {
	node string
	// settings are zero for a node that is configured on another machine.
	settings node.Settings
	bin      *trash.Bin
	certified.Command
	certified.Effect
}

// explanation is a ledgerChange in the operator's words.
type explanation struct {
	admin.Plan
	danger backend.Danger
	// done says what happened, and idle why there is nothing to do.
	done, idle string
}

// ledgerChanged is the result of a ledger command.
type ledgerChanged struct {
	Node    string `json:"node"`
	Summary string `json:"summary"`
	// Messages and Bytes left the ledger.
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
	// Trash is the entry that has a copy of them.
	Trash backend.OptionalText `json:"trash"`
}

func planLedgerChange(op certified.Op, explain func(ledgerChange) explanation) kit.Planner {
	return func(ctx context.Context, call *admin.Call) (admin.Plan, error) {
		args := call.Args
		change := ledgerChange{node: args.Text("node"), Command: certified.Command{
			Op: op, Listener: args.Text("listener"), Subject: args.Text("subject"), Seqno: uint64(args.Int("seqno")),
			Force: args.Bool("force"),
		}}
		change.settings = call.Core.Settings().Nodes[change.node]
		client, err := call.Core.Nodes(ctx, call.Caller)
		if err == nil {
			change.Effect, err = client.Preview(ctx, change.node, change.Command)
		}
		if err == nil {
			change.bin, err = call.OpenBin(trash.Origin{Context: config.Local, Node: backend.OptionalText(change.node)})
		}
		if err == nil {
			err = change.bin.Fits(trashSize(change.Effect))
		}
		if err != nil {
			return admin.Plan{}, err
		}
		explained := explain(change)
		plan := explained.Plan
		if change.Messages > 0 && change.bin != nil {
			plan.Undo = strings.TrimSuffix(change.bin.Undo()+", to a queue or a file only; "+plan.Undo, "; ")
		} else if change.Messages > 0 {
			plan.Warnings = append(plan.Warnings, kit.NoUndo)
		}
		if change.Messages > 0 {
			plan.Inspect = selectionWords(change.node, change.dropping())
		}
		if !change.Changes {
			plan, explained.danger = admin.Plan{Effect: "change nothing: " + explained.idle}, backend.Write
		}
		plan.Targets, plan.Node = nodeTarget(change.node, explained.danger), change.node
		plan.Run = func(ctx context.Context) error { return change.apply(ctx, call, client, explain) }
		return plan, nil
	}
}

func (c ledgerChange) apply(
	ctx context.Context, call *admin.Call, client *node.Client, explain func(ledgerChange) explanation,
) (err error) {
	defer kit.CloseBin(call, c.bin)
	if c.Changes {
		if c.Effect, err = c.applyKeeping(ctx, client); err != nil {
			return err
		}
	}
	explained := explain(c)
	summary := explained.done
	if !c.Changes {
		summary = "nothing changed: " + explained.idle
	}
	call.Report(summary, backend.Field{Name: "messages", Value: backend.Uint(c.Messages)}, backend.Field{
		Name: "bytes", Value: backend.Uint(c.Bytes),
	})
	return call.Show(admin.Object(ledgerChanged{
		Node: c.node, Summary: summary, Messages: c.Messages, Bytes: c.Bytes, Trash: backend.OptionalText(c.bin.ID()),
	}))
}

// asPreviewed keeps an expiry from reaching messages sent after the operator saw its effect.
func (c ledgerChange) asPreviewed() certified.Command {
	command := c.Command
	if c.Op == certified.OpExpireMessages {
		command.Seqno = c.Dropped[0].Last
	}
	return command
}

// dropping chooses the messages that the command drops.
func (c ledgerChange) dropping() certified.Selection {
	return certified.Selection{
		Subject: c.Subject, Listener: c.Listener, Alone: c.Listener != "", Last: c.asPreviewed().Seqno,
	}
}

// losses says who will never get what, and how much of it leaves the ledger.
func (c ledgerChange) losses() string {
	if len(c.Unconfirmed) == 0 {
		return "no message is lost"
	}
	var parts []string
	for _, loss := range c.Unconfirmed[:min(len(c.Unconfirmed), maxLossesShown)] {
		parts = append(parts,
			fmt.Sprintf("%s unconfirmed by %s (%s)", admin.Plural(loss.Messages, "message"), loss.Listener, loss.Range))
	}
	if more := len(c.Unconfirmed) - len(parts); more > 0 {
		var messages uint64
		for _, loss := range c.Unconfirmed[len(parts):] {
			messages += loss.Messages
		}
		parts = append(parts, fmt.Sprintf("%d more under %s", messages, admin.Plural(more, "other agreement")))
	}
	return strings.Join(parts, ", ")
}

// freed adds to losses how many messages leave the ledger: others may still wait for some.
func (c ledgerChange) freed() string {
	if len(c.Unconfirmed) == 0 {
		return c.losses()
	}
	return fmt.Sprintf("%s; %d freed from the ledger", c.losses(), c.Messages)
}

func explainAddListener(c ledgerChange) explanation {
	return explanation{
		Plan: admin.Plan{
			Effect: fmt.Sprintf("have %s hold every new message on %s until %s confirms it", c.node, c.Subject, c.Listener),
			Undo:   "ledger remove-listener",
		},
		danger: backend.Write,
		done:   fmt.Sprintf("added %s on %s", c.Listener, c.Subject),
		idle:   fmt.Sprintf("%s is a listener on %s already", c.Listener, c.Subject),
	}
}

func explainRemoveListener(c ledgerChange) explanation {
	plan := admin.Plan{Effect: fmt.Sprintf("remove %s from %s of %s: %s", c.Listener, c.Subject, c.node, c.freed())}
	if c.Online {
		plan.Warnings = []string{c.Listener + " is running and will register again; disallowListener keeps it out"}
		plan.Instead = []string{"ledger", "disallow-listener", c.node, c.Listener}
	}
	if c.settings.SendsOn(c.Subject) && slices.Contains(c.settings.AddListeners, c.Listener) {
		plan.Warnings = append(plan.Warnings, c.Listener+" is in the node's add_listeners, so its next start adds it again")
	}
	return explanation{
		Plan: plan, danger: backend.Destroy, done: fmt.Sprintf("removed %s from %s: %s", c.Listener, c.Subject, c.freed()),
	}
}

func explainDisallowListener(c ledgerChange) explanation {
	plan := admin.Plan{
		Effect: fmt.Sprintf("disallow %s on %s and end %s: %s", c.Listener, c.node,
			admin.Plural(len(c.Closed), "agreement"), c.freed()),
		Undo: "ledger allow-listener lifts the ban, but gives the listener no message back",
	}
	if len(c.Closed) == 0 {
		plan.Warnings = []string{fmt.Sprintf("%s is not a listener of %s now; check the spelling", c.Listener, c.node)}
	}
	return explanation{
		Plan: plan, danger: backend.Destroy,
		done: fmt.Sprintf("disallowed %s: %s", c.Listener, c.freed()), idle: c.Listener + " is disallowed already",
	}
}

func explainAllowListener(c ledgerChange) explanation {
	plan := admin.Plan{
		Effect: fmt.Sprintf("let %s register with %s again", c.Listener, c.node), Undo: "ledger disallow-listener",
	}
	if slices.Contains(c.settings.DisallowListeners, c.Listener) {
		plan.Warnings = []string{c.Listener + " is in the node's disallow_listeners, so its next start bans it again"}
	}
	return explanation{
		Plan: plan, danger: backend.Write, done: "allowed " + c.Listener, idle: c.Listener + " is not disallowed",
	}
}

func explainExpireMessages(c ledgerChange) explanation {
	scope := fmt.Sprintf("%s ≤ %d", c.Subject, c.Seqno)
	return explanation{
		Plan: admin.Plan{
			Effect: fmt.Sprintf("expire %s of %s (%s): %s", admin.Plural(c.Messages, "message"),
				c.node, scope, c.losses()),
			TypeToConfirm: c.Subject,
		},
		danger: backend.Destroy,
		done:   fmt.Sprintf("%s: %d expired", scope, c.Messages),
		idle:   "the ledger holds no message of " + scope,
	}
}

func explainRemoveSendState(c ledgerChange) explanation {
	return explanation{
		Plan: admin.Plan{
			Effect: fmt.Sprintf("forget %s of %s and end %s: %s", c.Subject, c.node,
				admin.Plural(len(c.Closed), "agreement"), c.losses()),
			Warnings:      []string{"the subject's numbering restarts at 1"},
			TypeToConfirm: c.Subject,
		},
		danger: backend.Destroy,
		done:   fmt.Sprintf("forgot %s, which held %s", c.Subject, admin.Plural(c.Messages, "message")),
	}
}
