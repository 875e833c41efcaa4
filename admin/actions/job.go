package actions

import (
	"context"
	"fmt"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

// JobLayout is the columns of a list of jobs.
var JobLayout = admin.Layout[admin.JobInfo]{
	{Title: "ID", Place: 1, Cell: func(j admin.JobInfo) string { return j.ID }},
	{Title: "OWNER", Place: 2, Shrink: 8, Cell: func(j admin.JobInfo) string { return j.Owner }},
	{Title: "SOURCE", Place: 3, Shrink: 16, Cell: func(j admin.JobInfo) string { return j.Context + "/" + j.Source }},
	{Title: "STATE", Place: 4, State: true, Cell: func(j admin.JobInfo) string { return string(j.State) }},
	{Title: "PROGRESS", Place: 5, Cell: admin.JobInfo.Progress},
	{Title: "STARTED", Place: 6, Priority: 2, Cell: func(j admin.JobInfo) string { return kit.TimeCell(j.Started) }},
	{Title: "COMMAND", Cell: func(j admin.JobInfo) string { return j.Command }},
}

func jobActions() admin.Table {
	return admin.Table{{
		Command: "job list", Global: true,
		Summary:  "List the transfers that run on this server, and those that ended lately",
		Examples: []string{"job list", "job list -c prod -o json"},
		Plan:     planJobList,
	}, {
		Command: "job cancel", Label: "cancel job", Key: "ctrl+d", On: []admin.ObjectKind{admin.OnJob}, Global: true,
		Summary:  "Stop a job, and release the messages that it holds",
		Help:     "Only its owner or an admin may. What the job has already done stays done.",
		Examples: []string{"job cancel k3xq7m2a"},
		Params: []admin.Param{{
			Name: "id", Role: admin.RowID, Positional: true, Required: true, Help: "a job from job list",
		}},
		Plan: planJobCancel,
	}}
}

func planJobList(_ context.Context, call *admin.Call) (admin.Plan, error) {
	if !call.Core.KeepsJobs() {
		return admin.Plan{}, admin.ErrNoJobs
	}
	scope := call.Context
	if call.AllContexts {
		scope = ""
	}
	return admin.Plan{Effect: "list the jobs", Run: func(context.Context) error {
		return call.Show(JobLayout.List(call.Core.Jobs(call.Caller, scope)))
	}}, nil
}

func planJobCancel(_ context.Context, call *admin.Call) (admin.Plan, error) {
	job, err := call.Core.Job(call.Caller, call.Args.Text("id"))
	if err != nil {
		return admin.Plan{}, err
	}
	info := job.Info()
	switch {
	case call.Caller.User != info.Owner && call.Caller.Role != admin.Admin:
		return admin.Plan{}, backend.Errorf(backend.Denied,
			"job %s belongs to %s; only its owner or an admin may cancel it", info.ID, info.Owner)
	case info.Ended != nil:
		return admin.Plan{}, backend.Errorf(backend.Invalid, "job %s has ended already: %s", info.ID, info.State)
	}
	return admin.Plan{
		Targets: job.Changes(),
		Effect:  fmt.Sprintf("cancel job %s of %s: %s", info.ID, info.Owner, info.Command),
		Undo:    "start it again; what it has done stays done",
		Run: func(ctx context.Context) error {
			job.Cancel(call.Caller.User)
			select {
			case <-job.Done():
			case <-ctx.Done():
				return backend.Errorf(backend.Unknown, "job %s was told to stop, and has not ended yet", info.ID).
					WithHint("job list shows when it has")
			}
			ended := job.Info()
			return call.DoneOn(ended.Context, ended.Source, "job %s ended as %s, having read %s", ended.ID,
				ended.State, ended.Progress())
		},
	}, nil
}
