package distributed

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/nodes/certified"
)

const (
	formatVersion = 1
	leaseKey      = "scheduler"
	memberPrefix  = "member."
)

// Role is what a member does for its group.
type Role string

// The roles.
const (
	// Scheduler hands out the tasks, and may work on them too.
	Scheduler Role = "scheduler"
	Worker    Role = "worker"
	// Standby takes no tasks, and waits to become the scheduler.
	Standby Role = "standby"
	// Silent members have missed their heartbeats without leaving.
	Silent Role = "silent"
)

// Report is a member's heartbeat.
type Report struct {
	Profile
	Host string `json:"host"`
	PID  int    `json:"pid"`
	Held int    `json:"held"`
	Done int64  `json:"done"`
	Role Role   `json:"role"`
	// Heard is by the member's own clock, and is only shown.
	Heard time.Time `json:"heard"`
}

// record is a member's record, or the lease.
type record struct {
	Version int     `json:"version"`
	Report  *Report `json:"report,omitempty"`
	// Holder names the scheduler. It is empty in a lease that was given up.
	Holder string `json:"holder,omitempty"`

	revision uint64
	// seen is when this process first read the revision, so that no two clocks are ever compared.
	seen time.Time
}

func (r record) stored(key string) store.LedgerRecord {
	r.Version = formatVersion
	value, _ := json.Marshal(r) // holds only text, numbers and the present time
	return store.LedgerRecord{Key: key, Value: value}
}

// roster is one reader's copy of a group's records.
type roster struct {
	ledger   store.Ledger
	revision uint64
	lease    record
	members  map[string]record
}

func newRoster(store store.LedgerStore, group string) *roster {
	return &roster{ledger: store.Ledger(certified.RosterPrefix + group), members: map[string]record{}}
}

func (r *roster) read(ctx context.Context) error {
	changes, err := r.ledger.Records(ctx, r.revision)
	if err != nil {
		return err
	}
	for _, change := range changes {
		read := record{revision: change.Revision, seen: time.Now()}
		if len(change.Value) > 0 {
			if err := json.Unmarshal(change.Value, &read); err != nil {
				return backend.Errorf(backend.Failed, "read the group's record %s: %w", change.Key, err)
			}
		}
		switch name := strings.TrimPrefix(change.Key, memberPrefix); {
		case read.Version > formatVersion:
			return backend.Errorf(backend.Unsupported, "a newer qdesk wrote the group's record %s", change.Key)
		case change.Key == leaseKey:
			if read.revision > r.lease.revision {
				r.lease = read
			}
		case read.Report == nil:
			delete(r.members, name)
		default:
			r.members[name] = read
		}
		r.revision = change.Revision
	}
	return nil
}

// setHolder writes the lease, provided that nobody has since it was read.
func (r *roster) setHolder(ctx context.Context, holder string) error {
	lease := record{Holder: holder, seen: time.Now()}
	change := []store.LedgerRecord{lease.stored(leaseKey)}
	change[0].Guarded, change[0].Revision = true, r.lease.revision
	if err := r.ledger.Write(ctx, change); err != nil {
		return err
	}
	lease.revision = change[0].Revision
	r.lease = lease
	return nil
}

// live returns, by name, the members heard within their own activation time.
func (r *roster) live() []Profile {
	var live []Profile
	for _, name := range slices.Sorted(maps.Keys(r.members)) {
		if member := r.members[name]; time.Since(member.seen) < member.Report.Activation {
			live = append(live, member.Report.Profile)
		}
	}
	return live
}

// Members returns each member's last heartbeat, by name. It needs no member to be running.
func Members(ctx context.Context, store store.LedgerStore, group string) ([]Report, error) {
	r := newRoster(store, group)
	if err := r.read(ctx); err != nil {
		return nil, err
	}
	var reports []Report
	for _, name := range slices.Sorted(maps.Keys(r.members)) {
		report := *r.members[name].Report
		if time.Since(report.Heard) > report.Activation {
			report.Role = Silent
		}
		reports = append(reports, report)
	}
	return reports, nil
}
