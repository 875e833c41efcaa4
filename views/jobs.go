package views

import (
	"cmp"
	"context"
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/feed"
	"qdesk/themes"
	"qdesk/ui"
)

var jobTones = map[admin.JobState]themes.Tone{
	admin.JobRunning: themes.Accent, admin.JobCancelling: themes.Warn,
	admin.JobDone: themes.Good, admin.JobCancelled: themes.Warn, admin.JobFailed: themes.Bad,
}

func (c commands) showJobs([]string) {
	if !c.core.KeepsJobs() {
		c.shell.Say(themes.Warn, capitalised(admin.ErrNoJobs.Error()))
		return
	}
	columns := slices.Insert(columnsOf(actions.JobLayout, func(j *admin.JobInfo) themes.Tone { return jobTones[j.State] }),
		2, ui.Column[admin.JobInfo]{Title: "ACTION", Priority: 1, Text: func(j *admin.JobInfo) string { return j.Action }})
	c.shell.Push(newLiveTable(c.console, liveSpec[admin.JobInfo, admin.JobInfo]{
		title: "Jobs", kind: admin.OnJob, columns: columns, rows: asRows[admin.JobInfo],
		watch: func(ctx context.Context) *feed.Watch[admin.JobInfo] { return c.core.WatchJobs(ctx, c.caller, c.scope) },
		key:   func(j *admin.JobInfo) rowKey { return rowKey{j.Context, j.ID} },
		note:  func(j *admin.JobInfo) (string, themes.Tone) { return string(cmp.Or(j.Error, j.Counts)), themes.Muted },
		object: func(j *admin.JobInfo) object {
			return object{kind: admin.OnJob, context: j.Context, name: j.ID, args: roleArgs{admin.RowID: {j.ID}}}
		},
		extra: func(j *admin.JobInfo) []ui.Binding {
			describe := func() { c.showPage("Job "+j.ID, describeResults([]admin.Result{admin.Object(*j)})) }
			return []ui.Binding{{
				Keys: []string{enterKey}, Hint: "details", Help: "Show the job's command, counts and error", Do: describe,
			}}
		},
		empty: func() ui.Document {
			return ui.Document{
				{Text: "No jobs"}, {Text: "A move, copy, redrive, delete or restore is listed here.", Tone: themes.Muted},
			}
		},
	}))
}
