package host

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"

	"qdesk/admin/activity"
	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/nodes/node"
)

func (n *Node) answer(encoded []byte) []byte {
	encoded, _ = backend.MarshalJSON(n.dispatch(encoded)) // a reply holds only JSON and text
	return encoded
}

func (n *Node) dispatch(encoded []byte) node.Reply {
	var asked node.Request
	if err := json.Unmarshal(encoded, &asked); err != nil {
		return node.Refusal(invalid("read a request to node %s: %w", n.name, err))
	}
	<-n.ready
	if asked.Command == string(node.StopCommand) && asked.Version <= node.ProtocolVersion {
		// Its answer waits for the worker to close, which waits for every other request.
		return n.handlers[asked.Command](n.life, asked.Args)
	}
	n.serving.RLock()
	defer n.serving.RUnlock()
	handler, known := n.handlers[asked.Command]
	switch {
	case n.life.Err() != nil:
		return node.Reply{Ending: true}
	case !known || asked.Version > node.ProtocolVersion:
		return node.Refusal(backend.Errorf(backend.Unsupported, "node %s has no command %s", n.name, asked.Command).
			WithHint("if its settings or qdesk have changed since it started, stop it and start it again"))
	}
	// A stop lets the work in hand finish, so that its outcome is known.
	ctx, cancel := intake.Lingering(n.life, closeTimeout)
	defer cancel()
	if asked.Within > 0 {
		ctx, cancel = context.WithTimeout(ctx, asked.Within)
		defer cancel()
	}
	if asked.Command != string(node.StatusCommand) {
		n.traceService("COMMAND", "answering %s", asked.Command)
	}
	return handler(ctx, asked.Args)
}

func (n *Node) status(ctx context.Context, _ node.None) (node.Status, error) {
	status := n.settings.Describe()
	status.Name, status.State, status.PID = n.name, node.Running, backend.CountOf(os.Getpid())
	n.trouble.report(&status)
	selection := spelledOut(*n.advisories.Load())
	status.Details.Add("advisory_types", backend.Text(selection.Types))
	status.Details.Add("advisory_level", backend.Text(selection.Level))
	status.Details.Add("started_at", backend.Time(n.since))
	status.Details.Add("trace_user", backend.Bool(n.traces.user.Load()))
	status.Details.Add("trace_service", backend.Bool(n.traces.service.Load()))
	if reporter, is := n.transport.(backend.TransportReporter); is {
		status.Details = append(status.Details, reporter.Transport()...)
	}
	if n.settings.Kind != node.Output && n.settings.Subject != "" {
		status.Details.Add(node.KeepsTrashDetail, backend.Bool(n.openBin(trashStopped) != nil))
	}
	n.worker.report(ctx, &status)
	n.lastResort.report(&status)
	n.reportLosses(&status)
	return status, nil
}

func (n *Node) obeyStop(_ context.Context, by string) (node.Leftovers, error) {
	n.end(stopOrder{by})
	return n.Leftovers(), nil
}

// selectAdvisories changes the parts of the selection that are given.
func (n *Node) selectAdvisories(_ context.Context, change activity.Selection) (activity.Selection, error) {
	if err := change.Validate(); err != nil {
		return change, err
	}
	old := n.advisories.Load()
	selection := spelledOut(activity.Selection{
		Types: cmp.Or(change.Types, old.Types), Level: cmp.Or(change.Level, old.Level),
	})
	n.advisories.Store(&selection)
	return selection, nil
}

func spelledOut(s activity.Selection) activity.Selection {
	return activity.Selection{
		Types: strings.ToLower(cmp.Or(s.Types, "all")), Level: strings.ToLower(cmp.Or(s.Level, "all")),
	}
}
