package admin

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"qdesk/admin/activity"
	"qdesk/admin/audit"
	"qdesk/backend"
)

const (
	loginAction = "login"
	// refusalsAMinute bounds what strangers can write, so that they cannot rotate real records away.
	refusalsAMinute = 20
)

// refusedLogins counts the refusals of the current minute.
type refusedLogins struct {
	mu                   sync.Mutex
	since                time.Time
	recorded, unrecorded int
}

// admit reports whether a refusal gets a record, and how many before it got none.
func (r *refusedLogins) admit(now time.Time) (admitted bool, missed int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.since) >= time.Minute {
		r.since, r.recorded = now, 0
	}
	if r.recorded >= refusalsAMinute {
		r.unrecorded++
		return false, 0
	}
	missed, r.unrecorded = r.unrecorded, 0
	r.recorded++
	return true, missed
}

// RecordLogin audits a remote login. Refusal is nil for one that was accepted.
func (c *Core) RecordLogin(user, origin string, refusal error) {
	user = fmt.Sprintf("%.64s", cmp.Or(user, "somebody"))
	record := audit.Record{
		ID: newRecordID(), Phase: audit.Result, User: user, Origin: origin, Action: loginAction, Command: loginAction,
		Danger: backend.Read.String(), Targets: []audit.Target{}, Outcome: activity.OutcomeDone,
	}
	entry := backend.Entry{
		Class: backend.ClassInfo, Source: backend.SourceAdmin, Name: loginAction, Summary: user + " logged in from " + origin,
	}
	if refusal != nil {
		admitted, missed := c.refusedLogins.admit(time.Now())
		if !admitted {
			return
		}
		record.Phase, record.Outcome, record.Detail = audit.Refused, string(backend.Denied), fmt.Sprintf("%.500s", refusal)
		if missed > 0 {
			record.Detail += fmt.Sprintf("; %s before this one came too fast to record", Plural(missed, "refusal"))
		}
		entry.Class, entry.Summary = backend.ClassWarn, fmt.Sprintf("%s from %s was refused: %s", user, origin, record.Detail)
	}
	if err := c.audit.Append(record); err != nil {
		c.Logger("admin").Error("a login could not be audited", "user", user, "origin", origin, "error", err)
	}
	entry.Fields = backend.Fields{
		{Name: activity.UserField, Value: backend.Text(user)}, {Name: "origin", Value: backend.Text(origin)},
	}
	c.mirror.open(context.Background())(entry)
}
