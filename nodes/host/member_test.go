package host_test

import (
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/nodes/node"
)

func queueMember(mode node.ConfirmMode, failure string) node.Settings {
	settings := listener(mode, failure)
	settings.Delivery, settings.SchedulerHeartbeat = node.DistributedQueue, 100*time.Millisecond
	return settings
}

func TestMemberConfirmsOnReceipt(t *testing.T) {
	r := newRig(t)
	r.down.Store(true)
	r.start("out", sender())
	r.start("in", queueMember(node.ConfirmAuto, ""))
	r.send("one")
	r.awaitRetries(1)
	r.awaitHeld(0)
	r.down.Store(false)
	r.awaitQueue("to", "one")
}

func TestMemberConfirmsOnSuccess(t *testing.T) {
	r := newRig(t)
	r.start("out", sender())
	r.start("in", queueMember(node.ConfirmOnSuccess, "failed"))
	r.send("one", "poison", "two")
	r.awaitQueue("to", "one", "two")
	r.awaitRetries(5) // in its second turn
	r.awaitQueue("failed", "poison")
	r.awaitHeld(2)
}

func TestMemberConfirmsOnSuccessAndFailure(t *testing.T) {
	r := newRig(t)
	r.start("out", sender())
	r.start("in", queueMember(node.ConfirmOnSuccessAndFailure, "failed"))
	r.send("one", "poison", "two")
	r.awaitQueue("to", "one", "two")
	r.awaitQueue("failed", "poison")
	r.awaitHeld(0)
}

func TestReliableTasksAreSpread(t *testing.T) {
	r := newRig(t)
	r.start("out", node.Settings{Kind: node.Output, Subject: "A.X"})
	worker := queueMember("", "")
	worker.SchedulerWeight = new(0)
	r.start("worker", worker)
	r.start("in", queueMember("", ""))
	r.send("one", "two", "three", "four")
	backendtest.Eventually(t, "both members to deliver", func() bool {
		a, b := r.status("in").Counter(node.CounterDelivered).N, r.status("worker").Counter(node.CounterDelivered).N
		return a > 0 && b > 0 && a+b == 4
	})
}

func TestMemberSettingsAreChecked(t *testing.T) {
	for want, change := range map[string]func(*node.Settings){
		"needs a cm_name":       func(s *node.Settings) { s.CMName = "" },
		"must be longer":        func(s *node.Settings) { s.SchedulerActivation = s.SchedulerHeartbeat },
		"at least 50ms":         func(s *node.Settings) { s.SchedulerHeartbeat = time.Millisecond },
		"from 0 to 256":         func(s *node.Settings) { s.WorkerTasks = new(257) },
		"would do nothing":      func(s *node.Settings) { s.WorkerTasks, s.SchedulerWeight = new(0), new(0) },
		"cannot be negative":    func(s *node.Settings) { s.WorkerWeight = new(-1) },
		"request_old needs":     func(s *node.Settings) { s.RequestOld = new(false) },
		"only an input node":    func(s *node.Settings) { s.Kind, s.To = node.Output, nil },
		"need delivery: distri": func(s *node.Settings) { s.Delivery = node.Certified },
	} {
		settings := queueMember("", "")
		change(&settings)
		if err := settings.Validate(); backend.KindOf(err) != backend.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
