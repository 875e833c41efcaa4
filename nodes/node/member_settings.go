package node

import (
	"cmp"
	"time"

	"qdesk/nodes/distributed"
)

const (
	defaultHeartbeat  = time.Second
	defaultActivation = 3500 * time.Millisecond
)

// MemberConfig is that of a member of a distributed queue.
func (s Settings) MemberConfig() distributed.Config {
	one := new(1)
	return distributed.Config{Group: s.CMName, Profile: distributed.Profile{
		Subject: s.Subject, CompleteTime: s.CompleteTime,
		WorkerWeight: *cmp.Or(s.WorkerWeight, one), WorkerTasks: *cmp.Or(s.WorkerTasks, one),
		SchedulerWeight: *cmp.Or(s.SchedulerWeight, one),
		Heartbeat:       cmp.Or(s.SchedulerHeartbeat, defaultHeartbeat),
		Activation:      cmp.Or(s.SchedulerActivation, defaultActivation),
	}}
}

func (s Settings) validateMember() error {
	given := cmp.Or(s.WorkerWeight, s.WorkerTasks, s.SchedulerWeight) != nil ||
		cmp.Or(s.SchedulerHeartbeat, s.SchedulerActivation, s.CompleteTime) != 0
	switch {
	case s.Delivery != DistributedQueue && given:
		return invalid("the worker_ and scheduler_ keys and complete_time need delivery: %s", DistributedQueue)
	case s.Delivery != DistributedQueue:
		return nil
	case s.Kind != Input:
		return invalid("only an input node can be a member of a distributed queue")
	case s.CMName == "":
		return invalid("a distributed queue needs a cm_name, which its members share")
	case s.EventQueue != QueueLimit{}:
		return invalid("a member of a distributed queue has no event_queue: worker_tasks bounds what it holds")
	case s.Subject == "":
		return nil // refused as for any node
	}
	return s.MemberConfig().Validate()
}
