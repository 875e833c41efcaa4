package views

import (
	"context"
	"strconv"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
	"qdesk/themes"
	"qdesk/ui"
)

// ledgerLine is a subject, one of the listeners under it, or a disallowed listener.
type ledgerLine struct {
	*watch.LedgerItem
	// listener is nil on the subject's own line.
	listener *certified.ListenerRow
	last     bool
}

func ledgerLines(rows []watch.LedgerItem) []ledgerLine {
	var lines []ledgerLine
	for i := range rows {
		row := &rows[i]
		lines = append(lines, ledgerLine{LedgerItem: row})
		for j := range row.Listeners {
			lines = append(lines, ledgerLine{row, &row.Listeners[j], j == len(row.Listeners)-1})
		}
	}
	return lines
}

func (l *ledgerLine) label() string {
	switch {
	case l.Disallowed != "":
		return "✗ " + l.Disallowed
	case l.listener == nil:
		return l.Subject
	case l.last:
		return "└ " + l.listener.Name
	}
	return "├ " + l.listener.Name
}

// path tells a line from all others. Neither part can hold a space.
func (l *ledgerLine) path() string {
	if l.Disallowed != "" {
		return " " + l.Disallowed
	}
	if l.listener == nil {
		return l.Subject
	}
	return l.Subject + " " + l.listener.Name
}

func (l *ledgerLine) held() uint64 {
	if l.listener == nil {
		return l.TotalMsgs
	}
	return l.listener.Unconfirmed
}

func (l *ledgerLine) note() (string, themes.Tone) {
	switch {
	case l.Disallowed != "":
		return "disallowed", themes.Warn
	case l.listener == nil && len(l.Listeners) == 0:
		return "no listeners", themes.Muted
	case l.listener == nil:
		return "", themes.Plain
	case l.listener.Online:
		return "online", themes.Good
	case l.listener.Unconfirmed > 0:
		return "offline", themes.Bad
	}
	return "offline", themes.Warn
}

func (l *ledgerLine) object(nodeName string) object {
	if l.Disallowed != "" {
		target := named(admin.OnListener, config.Local, l.Disallowed)
		target.args[admin.Names(admin.OnNode)] = []string{nodeName}
		return target
	}
	target := named(admin.OnSubject, config.Local, l.Subject)
	if l.listener != nil {
		target = named(admin.OnListener, config.Local, l.listener.Name)
	}
	target.args[admin.Names(admin.OnNode)] = []string{nodeName}
	target.args[admin.Names(admin.OnSubject)] = []string{l.Subject}
	target.suggested = roleArgs{admin.Seqno: {strconv.FormatUint(l.SeqnoLastSent, 10)}}
	return target
}

// ledgerFigure is a column that is blank on the lines that it does not apply to.
func ledgerFigure(
	title string, priority int, ofListener bool, figure func(*ledgerLine) uint64, format func(int64) string,
) ui.Column[ledgerLine] {
	applies := func(l *ledgerLine) bool { return l.Disallowed == "" && (l.listener != nil) == ofListener }
	count := func(l *ledgerLine) backend.Count {
		if !applies(l) {
			return backend.Count{}
		}
		return backend.CountOf(figure(l))
	}
	column := countColumn(title, priority, count, format)
	column.Text = func(l *ledgerLine) string {
		if !applies(l) {
			return ""
		}
		return format(count(l).N)
	}
	return column
}

func newLedger(c *console, nodeName string) ui.Screen {
	held := countColumn("HELD", 0, func(l *ledgerLine) backend.Count { return backend.CountOf(l.held()) }, ui.Grouped)
	held.Tone = func(l *ledgerLine) themes.Tone { return backlogTone(l.held() > 0) }
	return newLiveTable(c, liveSpec[watch.LedgerItem, ledgerLine]{
		title: "Ledger of " + nodeName, kind: admin.OnSubject, rows: ledgerLines,
		parent: roleArgs{admin.Names(admin.OnNode): {nodeName}},
		watch: func(ctx context.Context) *feed.Watch[watch.LedgerItem] {
			return c.monitor.WatchLedger(ctx, c.caller, nodeName)
		},
		columns: []ui.Column[ledgerLine]{
			{Title: "SUBJECT / LISTENER", Pinned: true, Text: (*ledgerLine).label, Search: (*ledgerLine).path},
			ledgerFigure("LAST SENT", 1, false, func(l *ledgerLine) uint64 { return l.SeqnoLastSent }, ui.Grouped),
			ledgerFigure("CONFIRMED", 2, true, func(l *ledgerLine) uint64 { return l.listener.LastConfirmed }, ui.Grouped),
			held,
			ledgerFigure("SIZE", 3, false, func(l *ledgerLine) uint64 { return l.TotalSize }, ui.Bytes),
		},
		keepOrder: true,
		note:      (*ledgerLine).note,
		node:      func(*ledgerLine) string { return nodeName },
		key:       func(l *ledgerLine) rowKey { return rowKey{config.Local, l.path()} },
		object:    func(l *ledgerLine) object { return l.object(nodeName) },
		notice: func() string {
			if status, _ := c.core.KnownNode(nodeName); status.State == node.Stopped || status.State == node.Failed {
				return nodeName + " is not running: its ledger can be read, but not changed"
			}
			return ""
		},
		empty: func() ui.Document {
			return ui.Document{
				{Text: "The ledger has no subjects yet.", Tone: themes.Strong}, {},
				ui.Offer(":node send "+nodeName+" hello", "sends a first message"),
			}
		},
	})
}
