package views

import (
	"cmp"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
	"qdesk/views/message"
)

// Show implements [admin.Output]. It returns once the result is on the screen,
// except for a stream that only reads, which goes in batches and may drop rows.
func (j *job) Show(result admin.Result) error {
	shell := j.console.shell
	if _, areMessages := admin.Items[backend.Message](result); !areMessages && len(result.Header()) == 0 {
		return shell.Call(j.console.ctx, func() { j.objects = append(j.objects, result) })
	}
	rows := j.rowsOf(result)
	if j.batcher != nil {
		j.batcher.Add(rows, 0)
		return nil
	}
	var full error
	err := shell.Call(j.ctx, func() { full = j.openScreen().add(result, rows) })
	if err == nil && result.Shape() == admin.Stream && !j.changes() {
		j.batcher = ui.NewBatcher(j.ctx, shell, streamLimit, j.screen.Append)
	}
	if err != nil {
		return err
	}
	return full
}

// notesLimit is how many of its notes a job keeps, for the report of a failure.
const notesLimit = 200

// Note implements [admin.Output].
func (j *job) Note(text string) {
	j.console.shell.Post(j.console.ctx, func() {
		j.note, j.progress.Note = text, text
		if len(j.notes) < notesLimit {
			j.notes.Add("Note", themes.Warn, text)
		}
		if j.draft.action.Follows && j.ctx.Err() == nil {
			j.openScreen()
		}
	})
}

// Progress implements [admin.Output].
func (j *job) Progress(progress admin.Progress) {
	j.console.shell.Post(j.ctx, func() {
		j.progress.Done, j.progress.Total = progress.Done, progress.Total.N
		j.progress.Note = cmp.Or(progress.Text, j.progress.Note)
	})
}

// openScreen gives the job a screen of its own. From then on, leaving it stops the job.
func (j *job) openScreen() *resultScreen {
	if j.screen == nil {
		j.closeDialogs()
		j.screen = newResultScreen(j)
		j.console.shell.Push(j.screen)
	}
	return j.screen
}

func (j *job) rowsOf(result admin.Result) []resultRow {
	messages, areMessages := admin.Items[backend.Message](result)
	rows := make([]resultRow, result.Len())
	for i := range rows {
		rows[i] = resultRow{result: result, index: i, rowState: &rowState{}}
		if areMessages {
			rows[i].id, rows[i].message = messages[i].ID, &message.Copy{Message: &messages[i], Queue: j.queue, Own: j.console.core.Reader(), Chosen: &j.rows}
		} else {
			rows[i].cells = result.Cells(i)
		}
	}
	return rows
}
