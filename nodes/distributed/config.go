// Package distributed shares the messages of one certified listener among the
// members of a group.
//
// Members find each other, and elect a scheduler, through records in the engine.
// The scheduler is the group's one [certified.Listener]. It hands each message,
// as a task, to a free [Slot] of a member, and confirms to the sender only what
// is finished. The sender's ledger is thus the only store of tasks.
package distributed

import (
	"time"

	"qdesk/backend"
	"qdesk/nodes/certified"
)

// Limits of a member's settings.
const (
	maxWorkerTasks = 256
	// minHeartbeat bounds the writes that a member costs the engine.
	minHeartbeat = 50 * time.Millisecond
)

// Profile is what a member tells the others about itself. It is stored.
type Profile struct {
	// Name must be held by one process at a time.
	Name            string        `json:"name"`
	Subject         string        `json:"subject"`
	WorkerWeight    int           `json:"worker_weight"`
	WorkerTasks     int           `json:"worker_tasks"`
	SchedulerWeight int           `json:"scheduler_weight"`
	Heartbeat       time.Duration `json:"heartbeat_ns"`
	Activation      time.Duration `json:"activation_ns"`
	// CompleteTime is how long this member may take over a task before another gets it too. Zero is for ever.
	CompleteTime time.Duration `json:"complete_time_ns"`
}

// Config describes a member.
type Config struct {
	// Group is the correspondent name that the members share.
	Group string
	Profile
	// Advise takes the advisories, from any goroutine. It must not block.
	Advise func(backend.Entry)
	// Overflow takes the uncertified tasks for which a scheduler has no room, and
	// Unassigned those that it still has when it ends. Both are required, and are called from any goroutine.
	Overflow, Unassigned func([]certified.Delivery)
}

// Validate checks the settings without any I/O.
func (c Config) Validate() error {
	invalid := func(format string, args ...any) error { return backend.Errorf(backend.Invalid, format, args...) }
	switch {
	case c.WorkerWeight < 0 || c.SchedulerWeight < 0:
		return invalid("worker_weight and scheduler_weight cannot be negative")
	case c.WorkerTasks < 0 || c.WorkerTasks > maxWorkerTasks:
		return invalid("worker_tasks is %d, and must be from 0 to %d", c.WorkerTasks, maxWorkerTasks)
	case c.WorkerTasks == 0 && c.SchedulerWeight == 0:
		return invalid("with worker_tasks and scheduler_weight both 0, the member would do nothing")
	case c.Heartbeat < minHeartbeat:
		return invalid("scheduler_heartbeat is %s, and must be at least %s", c.Heartbeat, minHeartbeat)
	case c.Activation <= c.Heartbeat:
		return invalid("scheduler_activation (%s) must be longer than scheduler_heartbeat (%s)", c.Activation, c.Heartbeat)
	case c.CompleteTime < 0:
		return invalid("complete_time cannot be negative")
	}
	return c.listener().Validate()
}

// listener always requests old messages: they are the tasks that the last scheduler left.
func (c Config) listener() certified.ListenerConfig {
	return certified.ListenerConfig{
		Name: c.Group, Pattern: c.Subject, RequestOld: true, Leased: true, Advise: c.Advise, Overflow: c.Overflow,
	}
}

// raise makes an advisory whose name ends in the group's.
func (c Config) raise(class backend.Class, name, summary string) {
	c.Advise(backend.Entry{
		Time: time.Now(), Class: class, Source: backend.SourceRVCM, Name: "QUEUE." + name + "." + c.Group, Summary: summary,
		Fields: backend.Fields{{Name: "name", Value: backend.Text(c.Group)}},
	})
}
