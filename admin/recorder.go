package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"qdesk/admin/activity"
	"qdesk/admin/audit"
	"qdesk/backend"
)

// recorder writes one call into the audit file and mirrors it in the activity log.
type recorder struct {
	call    *Call
	plan    Plan
	record  audit.Record
	mirror  func(backend.Entry)
	started time.Time
	// summary is the last thing that the action reported.
	summary string
}

func newRecorder(call *Call, plan Plan) *recorder {
	record := audit.Record{
		ID: newRecordID(), User: call.Caller.User, Origin: call.Caller.Origin, Role: string(call.Caller.Role),
		Action: call.Action.Command, Command: call.commandLine(mostIDsRecorded), Danger: plan.Danger().String(),
		Effect: plan.Effect, Node: plan.Node,
	}
	for _, target := range plan.Targets {
		record.Targets = append(record.Targets, audit.Target{Context: target.Context, Object: target.Object})
	}
	if len(record.Targets) == 0 {
		record.Targets = []audit.Target{{Context: call.Context}}
	}
	return &recorder{call: call, plan: plan, record: record}
}

func (r *recorder) isAudited() bool { return r.plan.Audited || r.plan.Danger() > backend.Read }

func (r *recorder) refuse(reason error) {
	r.appendOrWarn(audit.Refused, string(backend.Denied), reason.Error())
	r.mirror = r.call.Core.mirror.open(context.Background())
	r.log("refused", backend.Entry{Class: backend.ClassWarn, Summary: r.record.User + " was refused: " + reason.Error()})
	r.call.Core.mirror.flush()
}

// begin records the intent. If that cannot be written, the action must not run.
func (r *recorder) begin(ctx context.Context) error {
	if r.plan.Danger() == backend.Destroy {
		r.call.Core.Settings().DrawReserve() // this may be how the operator makes room on a full disk
	}
	if r.isAudited() {
		if err := r.append(audit.Intent, "", ""); err != nil {
			return backend.Errorf(backend.Failed, "the audit record could not be written, so nothing was done: %w", err)
		}
	} else if !r.plan.Logged {
		return nil
	}
	r.started = time.Now()
	r.mirror = r.call.Core.mirror.open(ctx)
	started := activity.Started(r.record.User, cmp.Or(r.plan.Effect, r.record.Command))
	r.log(activity.PhaseStart, backend.Entry{Class: backend.ClassInfo, Summary: started})
	r.call.mirror = r.mirror
	r.call.report = func(entry backend.Entry) {
		r.summary = entry.Summary
		r.log(activity.PhaseResult, entry)
	}
	return nil
}

func (r *recorder) end(err error) {
	if r.started.IsZero() {
		return
	}
	outcome, detail := activity.OutcomeDone, r.summary
	entry := backend.Entry{
		Class: backend.ClassInfo, Summary: "done in " + time.Since(r.started).Round(time.Millisecond).String(),
	}
	if err != nil {
		outcome, detail = string(backend.KindOf(err)), err.Error()
		if r.plan.Source != nil && r.summary != "" {
			detail += " (" + r.summary + ")" // nobody may have been there to see a transfer's counts
		}
		entry = backend.Entry{Class: backend.ClassError, Summary: outcome + ": " + detail}
		if backend.KindOf(err) == backend.NoMessage {
			entry = backend.Entry{Class: backend.ClassInfo, Summary: detail}
		}
	}
	if r.isAudited() {
		r.appendOrWarn(audit.Result, outcome, detail)
	}
	entry.Fields.Add(activity.OutcomeField, backend.Text(outcome))
	r.log(activity.PhaseEnd, entry)
	r.call.Core.mirror.flush()
}

func (r *recorder) append(phase audit.Phase, outcome, detail string) error {
	record := r.record
	record.Phase, record.Outcome, record.Detail = phase, outcome, detail
	if phase != audit.Result {
		record.Steps = auditedSteps(r.plan.Steps)
	}
	return r.call.Core.audit.Append(record)
}

// maxAuditedSteps keeps a record, however JSON escapes it, below the longest that can be read back.
const maxAuditedSteps = 2 << 20

func auditedSteps(steps []string) []string {
	size := 0
	for i, step := range steps {
		if size += len(step); size > maxAuditedSteps {
			return append(steps[:i:i], "and "+Plural(len(steps)-i, "more step"))
		}
	}
	return steps
}

func (r *recorder) appendOrWarn(phase audit.Phase, outcome, detail string) {
	if err := r.append(phase, outcome, detail); err != nil {
		r.call.Notef("warning: the audit record could not be written: %v", err)
	}
}

func (r *recorder) log(phase string, entry backend.Entry) {
	entry.Time, entry.Source, entry.Name = time.Now(), backend.SourceAdmin, r.call.Action.Name()
	entry.Context, entry.Node = backend.OptionalText(r.record.Targets[0].Context), backend.OptionalText(r.plan.Node)
	entry.Task = backend.OptionalText(r.call.Action.Command)
	entry.Fields = slices.Concat(entry.Fields, backend.Fields{
		{Name: activity.PhaseField, Value: backend.Text(phase)},
		{Name: activity.UserField, Value: backend.Text(r.record.User)},
		{Name: "origin", Value: backend.Text(r.record.Origin)},
		{Name: "command", Value: backend.Text(r.record.Command)},
		{Name: activity.CommandField, Value: backend.Text(r.record.ID)},
	})
	if contexts := slices.Compact(r.plan.Contexts()); len(contexts) > 1 {
		entry.Fields.Add(contextsField, backend.Text(strings.Join(contexts, " ")))
	}
	r.mirror(entry)
}

func newRecordID() string { return rand.Text()[:12] }
