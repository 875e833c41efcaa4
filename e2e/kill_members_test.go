package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/nodes/certified"
)

const killMember = `  %[1]s: {kind: input, subject: K.>, delivery: distributed_queue, cm_name: LISTENER, to: {file: %[1]s.jsonl},
    worker_tasks: 4, scheduler_weight: %[2]d, scheduler_heartbeat: 100ms, scheduler_activation: 1s}
`

// TestKillNineMembers kills a worker and then the scheduler of a distributed
// queue, as real processes in the middle of traffic, and restarts neither.
func TestKillNineMembers(t *testing.T) {
	t.Parallel()
	rig := newKillRig(t)
	rig.check(rig.nodes.Stop(t.Context(), "listener", "the test"))
	members, settings := []string{"worker", "heir", "first"}, killSettings
	for weight, name := range members {
		settings += fmt.Sprintf(killMember, name, weight)
	}
	rig.check(os.WriteFile(rig.paths.Settings, []byte(settings), 0o600))
	for _, name := range members {
		rig.run(name)
		rig.awaitRunning(name)
	}
	rig.awaitScheduler("first")

	feeder := &feeder{nodes: rig.nodes, random: rand.New(rand.NewPCG(1, 1))}
	stopFeeding := feeder.start(t)
	for _, victim := range []string{"worker", "first"} {
		rig.awaitWork(victim)
		rig.check(rig.processes[victim].Process.Kill())
	}
	rig.awaitScheduler("heir")
	rig.awaitWork("heir")
	stopFeeding()

	backendtest.Eventually(t, "the group to confirm everything", func() bool {
		ledger, err := rig.nodes.Review(t.Context(), "sender", "")
		return err == nil && !slices.ContainsFunc(ledger.Rows, func(row certified.LedgerRow) bool { return row.TotalMsgs > 0 })
	})
	var bodies []string
	for _, name := range members {
		bodies = append(bodies, rig.workedOn(name)...)
	}
	slices.Sort(bodies)
	for i, sent := range feeder.sends {
		if _, found := slices.BinarySearch(bodies, strconv.Itoa(i)); sent.seqno != 0 && !found {
			t.Errorf("%s %d was lost", sent.subject, sent.seqno)
		}
	}
	t.Logf("%d acknowledged, %d done again", feeder.acknowledged.Load(), len(bodies)-len(slices.Compact(bodies)))
}

func (r *killRig) awaitScheduler(name string) {
	backendtest.Eventually(r.t, name+" to be the scheduler", func() bool {
		status, _ := r.nodes.Status(r.t.Context(), name)
		return status.Details.Get("role").String() == "scheduler"
	})
}

func (r *killRig) awaitWork(name string) {
	before := len(r.workedOn(name))
	backendtest.Eventually(r.t, name+" to work", func() bool { return len(r.workedOn(name)) > before+20 })
}

// workedOn returns the bodies that a member has written, without a line that is cut short.
func (r *killRig) workedOn(name string) (bodies []string) {
	content, err := os.ReadFile(filepath.Join(r.paths.State, name+".jsonl"))
	r.check(err)
	for line := range bytes.Lines(content) {
		var message backend.Message
		if json.Unmarshal(line, &message) == nil {
			bodies = append(bodies, string(message.Body))
		}
	}
	return bodies
}
