package views

import (
	"cmp"

	"qdesk/admin"
	"qdesk/admin/actions/find"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
	"qdesk/views/message"
)

// Show implements [admin.Output]. It returns once the result is on the screen,
// except for a stream that only reads, which goes in batches and may drop rows.
func (inv *invocation) Show(result admin.Result) error {
	shell := inv.console.shell
	if skips, are := admin.Items[find.Skips](result); are {
		return shell.Call(inv.ctx, func() { inv.skipped = skips[0] })
	}
	if _, areMessages := admin.Items[backend.Message](result); !areMessages && len(result.Header()) == 0 {
		return shell.Call(inv.console.ctx, func() { inv.objects = append(inv.objects, result) })
	}
	rows := inv.rowsOf(result)
	if inv.batcher != nil {
		inv.batcher.Add(rows, 0)
		return nil
	}
	var full error
	err := shell.Call(inv.ctx, func() { full = inv.openScreen().add(result, rows) })
	if err == nil && result.Shape() == admin.Stream && !inv.changes() && !inv.isSearch() {
		inv.batcher = ui.NewBatcher(inv.ctx, shell, streamLimit, inv.screen.Append)
	}
	if err != nil {
		return err
	}
	return full
}

// notesLimit is how many of its notes an invocation keeps, for the report of a failure.
const notesLimit = 200

// Note implements [admin.Output].
func (inv *invocation) Note(text string) {
	inv.console.shell.Post(inv.console.ctx, func() {
		inv.note, inv.progress.Note = text, text
		if len(inv.notes) < notesLimit {
			inv.notes.Add("Note", themes.Warn, text)
		}
		if inv.request.action.Follows && inv.ctx.Err() == nil {
			inv.openScreen()
		}
	})
}

// Progress implements [admin.Output].
func (inv *invocation) Progress(progress admin.Progress) {
	inv.console.shell.Post(inv.ctx, func() {
		inv.progress.Done, inv.progress.Total = progress.Done, progress.Total.N
		inv.progress.Note = cmp.Or(progress.Text, inv.progress.Note)
	})
}

// openScreen gives the invocation a screen of its own. From then on, leaving it stops the invocation.
// The messages of a triage stay out of sight, behind their causes.
func (inv *invocation) openScreen() *resultScreen {
	if inv.screen == nil {
		inv.screen = newResultScreen(inv)
		inv.screen.SetFilter(inv.request.filter)
		if !inv.request.action.Triages {
			inv.closeDialogs()
			inv.push(inv.screen)
		}
	}
	return inv.screen
}

func (inv *invocation) push(screen ui.Screen) {
	shell := inv.console.shell
	if shell.Top() == inv.replaces {
		shell.Back()
	}
	inv.replaces = nil
	shell.Push(screen)
}

func (inv *invocation) rowsOf(result admin.Result) []resultRow {
	messages, areMessages := admin.Items[backend.Message](result)
	hits, areHits := admin.Items[find.Match](result)
	rows, queue := make([]resultRow, result.Len()), inv.queueListed()
	for i := range rows {
		rows[i] = resultRow{result: result, index: i, rowState: &rowState{}}
		switch {
		case areMessages:
			rows[i].id, rows[i].queue = messages[i].ID, queue
			rows[i].message = &message.Copy{Message: &messages[i], Queue: inv.queue, Own: inv.plan.Reader(), Shelf: inv.shelf}
		case areHits:
			rows[i].id, rows[i].hit = hits[i].Message.ID, &hits[i]
			rows[i].message = &message.Copy{Message: &hits[i].Message, Queue: inv.queue, Own: hits[i].Reader, Shelf: inv.shelf}
		default:
			rows[i].cells = result.Cells(i)
		}
	}
	return rows
}
