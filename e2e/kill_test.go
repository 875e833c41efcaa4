package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

const killSettings = `
nodes:
  sender: {kind: output, subject: K.A, delivery: certified, cm_name: SENDER, add_listeners: [LISTENER]}
  listener: {kind: input, subject: K.>, delivery: certified, cm_name: LISTENER, to: {file: received.jsonl}}
`

var killSubjects = []string{"K.A", "K.B"}

// TestKillNine kills the sender, the listener and the engine, as real processes,
// in the middle of certified traffic. QDESK_KILL_ROUNDS and QDESK_KILL_SEED vary it.
func TestKillNine(t *testing.T) {
	t.Parallel()
	rounds, seed := envNumber(t, "QDESK_KILL_ROUNDS", 12), envNumber(t, "QDESK_KILL_SEED", 1)
	random := rand.New(rand.NewPCG(seed, 0))
	rig := newKillRig(t)

	feeder := &feeder{nodes: rig.nodes, random: rand.New(rand.NewPCG(seed, 1))}
	stopFeeding := feeder.start(t)
	victims := []string{"sender", "listener", "engine"}
	for round := range int(rounds) {
		if round%len(victims) == 0 {
			random.Shuffle(len(victims), func(i, j int) { victims[i], victims[j] = victims[j], victims[i] })
		}
		acknowledged, received := feeder.acknowledged.Load(), rig.receivedBytes()
		backendtest.Eventually(t, "traffic to flow", func() bool {
			return feeder.acknowledged.Load() > acknowledged && rig.receivedBytes() > received
		})
		time.Sleep(time.Duration(random.Int64N(int64(100 * time.Millisecond)))) // chooses the point of death
		rig.kill(victims[round%len(victims)])
	}
	stopFeeding()

	var ledger certified.Ledger
	backendtest.Eventually(t, "the listener to confirm everything", func() bool {
		var err error
		ledger, err = rig.nodes.Review(t.Context(), "sender", "")
		return err == nil && ledger.Online && !slices.ContainsFunc(ledger.Rows, func(row certified.LedgerRow) bool { return row.TotalMsgs > 0 })
	})
	if len(ledger.Rows) != len(killSubjects) {
		t.Fatalf("the ledger has the rows %+v", ledger.Rows)
	}
	for _, row := range ledger.Rows {
		checkSubject(t, row, feeder.sends, rig.received(row.Subject))
	}
}

// receipt is one line that the listener wrote.
type receipt struct {
	seqno uint64
	// send is the index of the send, which is the message's body.
	send int
}

func checkSubject(t *testing.T, row certified.LedgerRow, sends []send, receipts []receipt) {
	t.Helper()
	var bodies []int // by number, from 1
	seqnoOf := map[int]uint64{}
	for _, got := range receipts {
		next := uint64(len(bodies)) + 1
		switch {
		case got.seqno > next:
			t.Fatalf("%s: number %d came where %d was due", row.Subject, got.seqno, next)
		case got.seqno < next && bodies[got.seqno-1] != got.send:
			t.Fatalf("%s: number %d was used for the sends %d and %d", row.Subject, got.seqno, bodies[got.seqno-1], got.send)
		case got.seqno == next && seqnoOf[got.send] != 0:
			t.Fatalf("%s: send %d was stored twice, as %d and %d", row.Subject, got.send, seqnoOf[got.send], got.seqno)
		case got.seqno == next:
			bodies, seqnoOf[got.send] = append(bodies, got.send), got.seqno
		}
	}
	if uint64(len(bodies)) != row.SeqnoLastSent {
		t.Errorf("%s: %d messages came, and the last one sent is %d", row.Subject, len(bodies), row.SeqnoLastSent)
	}
	var last uint64
	var acknowledged, unknown int
	for i, sent := range sends {
		switch {
		case sent.subject != row.Subject:
		case sent.unknown:
			unknown++
		case seqnoOf[i] != sent.seqno:
			t.Fatalf("%s: send %d was given the number %d (0 is refused), and came as %d (0 is never)", row.Subject, i, sent.seqno, seqnoOf[i])
		case sent.seqno != 0 && sent.seqno <= last:
			t.Fatalf("%s: send %d has the number %d, after %d", row.Subject, i, sent.seqno, last)
		case sent.seqno != 0:
			last = sent.seqno
			acknowledged++
		}
	}
	t.Logf("%s: %d acknowledged, %d unknown of which %d were stored, %d delivered again",
		row.Subject, acknowledged, unknown, len(bodies)-acknowledged, len(receipts)-len(bodies))
}

// send is what the caller was told of one message. A refused one has number 0.
type send struct {
	subject string
	seqno   uint64
	unknown bool
}

type feeder struct {
	nodes        *node.Client
	random       *rand.Rand
	sends        []send
	acknowledged atomic.Int64
}

func (f *feeder) start(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			f.sendSome()
		}
	}()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return stop
}

func (f *feeder) sendSome() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	subject := killSubjects[f.random.IntN(len(killSubjects))]
	most := []int{3, 60}[f.random.IntN(2)] // the larger sends go as atomic batches
	messages := make([]backend.Message, 1+f.random.IntN(most))
	for i := range messages {
		messages[i].Body = []byte(strconv.Itoa(len(f.sends) + i))
	}
	outcomes := f.nodes.Send(ctx, "sender", subject, messages)
	failure := outcomes[len(outcomes)-1].Err
	for i := range messages {
		sent := send{subject: subject, unknown: backend.KindOf(failure) == backend.Unknown}
		if i < len(outcomes) && outcomes[i].Err == nil {
			sent.seqno, _ = strconv.ParseUint(outcomes[i].Sequence, 10, 64)
			sent.unknown = false
			f.acknowledged.Add(1)
		}
		f.sends = append(f.sends, sent)
	}
	if failure != nil {
		time.Sleep(10 * time.Millisecond) // leaves the processor to the node that is starting
	}
}

// killRig is a home with a sender and a listener, each in a process of its own. They start the engine.
type killRig struct {
	t         *testing.T
	paths     config.Paths
	nodes     *node.Client
	processes map[string]*exec.Cmd
}

func newKillRig(t *testing.T) *killRig {
	r := &killRig{t: t, paths: config.InHome(natstest.Dir(t)), processes: map[string]*exec.Cmd{}}
	r.check(os.WriteFile(r.paths.Settings, []byte(killSettings), 0o600))
	t.Cleanup(func() {
		for _, process := range r.processes {
			_, _ = process.Process.Kill(), process.Wait()
		}
		r.check(engine.Stop(r.paths.Engine()))
	})
	r.run("sender")
	backendtest.Eventually(t, "the engine", func() (running bool) {
		r.nodes, running = attachToNodes(t.Context(), r.paths)
		return running
	})
	r.awaitRunning("sender")
	_, err := r.nodes.Apply(t.Context(), "sender", certified.AddListener("LISTENER", killSubjects[1]))
	r.check(err)
	r.run("listener")
	r.awaitRunning("listener")
	return r
}

func (r *killRig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *killRig) run(name string) {
	process := commandIn(r.paths.State, "qdesk", "node", "run", name)
	process.Stderr = r.t.Output()
	r.check(process.Start())
	r.processes[name] = process
}

func (r *killRig) awaitRunning(name string) {
	backendtest.Eventually(r.t, name+" to run", func() bool {
		status, _ := r.nodes.Status(r.t.Context(), name)
		return status.State == node.Running && int(status.PID.N) == r.processes[name].Process.Pid
	})
}

// kill restarts a node as a supervisor would. The engine is left to the nodes, which must outlive it.
func (r *killRig) kill(victim string) {
	if process, isNode := r.processes[victim]; isNode {
		r.check(process.Process.Kill())
		_ = process.Wait() // says that it was killed
		r.run(victim)
		r.awaitRunning(victim)
		return
	}
	pid, running := engine.PID(r.paths.Engine())
	if !running {
		r.t.Fatal("no engine is running")
	}
	process, err := os.FindProcess(pid)
	r.check(err)
	r.check(process.Kill())
	backendtest.Eventually(r.t, "a new engine", func() bool {
		next, running := engine.PID(r.paths.Engine())
		return running && next != pid
	})
	r.awaitRunning("sender")
	r.awaitRunning("listener")
}

func (r *killRig) receivedFile() string { return filepath.Join(r.paths.State, "received.jsonl") }

func (r *killRig) receivedBytes() int64 {
	info, err := os.Stat(r.receivedFile())
	r.check(err)
	return info.Size()
}

func (r *killRig) received(subject string) []receipt {
	content, err := os.ReadFile(r.receivedFile())
	r.check(err)
	var receipts []receipt
	for line := range bytes.Lines(content) {
		var message backend.Message
		if err := json.Unmarshal(line, &message); err != nil {
			r.t.Logf("a kill cut a line short, so its message has to come again: %q", line)
			continue
		}
		if on, _ := message.Attribute(node.SubjectAttribute); on == subject {
			seqno, seqnoErr := strconv.ParseUint(message.Sequence, 10, 64)
			send, bodyErr := strconv.Atoi(string(message.Body))
			r.check(cmp.Or(seqnoErr, bodyErr))
			receipts = append(receipts, receipt{seqno, send})
		}
	}
	return receipts
}
