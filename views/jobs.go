package views

import (
	"cmp"
	"context"
	"time"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/themes"
	"qdesk/ui"
)

var jobTones = map[admin.JobState]themes.Tone{
	admin.JobRunning: themes.Accent, admin.JobCancelling: themes.Warn,
	admin.JobDone: themes.Good, admin.JobCancelled: themes.Warn, admin.JobFailed: themes.Bad,
}

func jobColumns() []ui.Column[admin.JobInfo] {
	return []ui.Column[admin.JobInfo]{
		{Title: "ID", Text: func(j *admin.JobInfo) string { return j.ID }},
		{Title: "OWNER", Shrink: 8, Text: func(j *admin.JobInfo) string { return j.Owner }},
		{Title: "ACTION", Priority: 1, Text: func(j *admin.JobInfo) string { return j.Action }},
		{Title: "SOURCE", Shrink: 16, Text: func(j *admin.JobInfo) string { return j.Context + "/" + j.Source }},
		{
			Title: "STATE", Text: func(j *admin.JobInfo) string { return string(j.State) },
			Tone: func(j *admin.JobInfo) themes.Tone { return jobTones[j.State] },
		},
		{Title: "PROGRESS", Text: (*admin.JobInfo).Progress},
		{Title: "STARTED", Priority: 2, Text: func(j *admin.JobInfo) string { return j.Started.Local().Format(time.DateTime) }},
	}
}

func (c commands) showJobs([]string) {
	if !c.core.KeepsJobs() {
		c.shell.Say(themes.Warn, capitalised(admin.ErrNoJobs.Error()))
		return
	}
	c.shell.Push(newWatched(c.console, listing[admin.JobInfo, admin.JobInfo]{
		title: "Jobs", kind: admin.OnJob, columns: jobColumns(), rows: asRows[admin.JobInfo],
		watch: func(ctx context.Context) *feed.Watch[admin.JobInfo] { return c.core.WatchJobs(ctx, c.caller, c.scope) },
		key:   func(j *admin.JobInfo) (string, string) { return j.Context, j.ID },
		note:  func(j *admin.JobInfo) (string, themes.Tone) { return string(cmp.Or(j.Error, j.Counts)), themes.Muted },
		object: func(j *admin.JobInfo) object {
			return object{kind: admin.OnJob, context: j.Context, name: j.ID, args: admin.Args{"id": {j.ID}}}
		},
		extra: func(j *admin.JobInfo) []ui.Binding {
			describe := func() { c.showPage("Job "+j.ID, describeResults([]admin.Result{admin.Object(*j)})) }
			return []ui.Binding{{Keys: []string{enterKey}, Hint: "details", Help: "Show the job's command, counts and error", Do: describe}}
		},
		empty: func() ui.Document {
			return ui.Document{{Text: "No jobs"}, {Text: "A move, copy, redrive, delete or restore is listed here.", Tone: themes.Muted}}
		},
	}))
}
