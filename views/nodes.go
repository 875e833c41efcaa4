package views

import (
	"context"
	"strings"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/nodes/node"
	"qdesk/themes"
	"qdesk/ui"
)

func newNodes(c *console) *liveTable[node.Status, node.Status] {
	type status = node.Status
	counter := func(name string) func(*status) backend.Count {
		return func(s *status) backend.Count { return s.Counter(name) }
	}
	held := countColumn("HELD", 0, counter(node.CounterHeld), ui.Grouped)
	held.Shortcut = sortsBy(admin.ByDepth)
	held.Tone = func(s *status) themes.Tone { return backlogTone(s.Counter(node.CounterHeld).N > 0) }
	return newLiveTable(c, liveSpec[status, status]{
		title: "Nodes", kind: admin.OnNode, rows: asRows[status],
		watch: func(ctx context.Context) *feed.Watch[status] { return c.monitor.WatchNodes(ctx, c.caller) },
		columns: []ui.Column[status]{
			{Title: "NAME", Pinned: true, Shortcut: sortsBy(admin.ByName), Text: func(s *status) string { return s.Name }},
			{Title: "KIND", Priority: 1, Text: func(s *status) string { return string(s.Kind) }},
			tonedColumn("STATE", nodeState),
			{Title: "SUBJECT", Priority: 4, Shrink: 16, Text: func(s *status) string { return s.Subject }},
			{Title: "DELIVERY", Priority: 5, Text: func(s *status) string { return string(s.Delivery) }},
			{Title: "CM NAME", Priority: 7, Text: func(s *status) string { return string(s.CMName) }},
			countColumn("PID", 8, func(s *status) backend.Count { return s.PID }, func(n int64) string {
				return backend.Int(n).String()
			}),
			countColumn("SENT", 3, counter(node.CounterSent), ui.Grouped),
			countColumn("RECEIVED", 3, counter(node.CounterReceived), ui.Grouped),
			countColumn("FAILED", 6, counter(node.CounterFailed), ui.Grouped),
			held,
			trendColumn(2, counter(node.CounterHeld), func(s *status) []findings.Sample {
				return c.monitor.HeldHistory(c.caller, s.Name)
			}),
		},
		note: nodeNote,
		node: func(s *status) string { return s.Name },
		key:  func(s *status) rowKey { return rowKey{config.Local, s.Name} },
		extra: func(s *status) []ui.Binding {
			open := ui.Binding{
				Keys: []string{enterKey}, Hint: "ledger", Help: "Open the node's ledger",
				Do: func() { c.shell.Push(newLedger(c, s.Name)) },
			}
			if !s.HasLedger() {
				open.Unavailable = s.Name + " has no ledger to open; only a certified output node has one"
			}
			return []ui.Binding{open}
		},
		empty: func() ui.Document {
			return c.advice("No nodes yet.",
				ui.Paragraph{
					Text: "A node sends or listens on a subject, or works through a queue. Declare one under nodes: in the settings, and it can be started from here.",
				},
				ui.Paragraph{})
		},
	})
}

// nodeNote is what a node is stuck on, and a sink's metrics, which no other kind has a column for.
func nodeNote(status *node.Status) (string, themes.Tone) {
	var parts []string
	for _, name := range []string{
		node.CounterConnectionAttempts, node.CounterFailedInserts, node.CounterTruncatedInserts,
	} {
		if count := status.Counter(name); count.Known {
			parts = append(parts, name+" "+ui.Grouped(count.N))
		}
	}
	if status.Error != "" {
		return strings.Join(append([]string{string(status.Error)}, parts...), " · "), themes.Bad
	}
	return strings.Join(parts, " · "), themes.Muted
}

func nodeState(status *node.Status) (string, themes.Tone) {
	switch {
	case status.Reconnecting:
		return "reconnecting", themes.Warn
	case status.State == node.Running:
		return string(status.State), themes.Good
	case status.State == node.Failed:
		return string(status.State), themes.Bad
	}
	return string(status.State), themes.Warn
}
