package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/messages/trash"
)

const (
	estateMessages = 600
	operatorTurns  = 6
	// mostInHand is what one killed operator can repeat: three SQS receives, or a batch at the operators' rate.
	mostInHand = 100
)

var estateQueues = []string{"a", "b", "dead"}

// estate is three queues that several operators work on at once, each in a process of its own.
type estate struct {
	t       *testing.T
	home    string
	context string
	conn    backend.Conn
	// server is nil on the engine.
	server *awstest.Server
	kills  atomic.Int64
}

// TestOperatorsAtOnce has two to four operators move, redrive, delete, restore and purge beside a live
// reader. Each message ends in exactly one place, and more only after a kill. QDESK_OPERATOR_SEED varies it.
func TestOperatorsAtOnce(t *testing.T) {
	seed := envNumber(t, "QDESK_OPERATOR_SEED", 1)
	for i, system := range []string{"local", "aws"} {
		for j, kill := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, kills %t", system, kill), func(t *testing.T) {
				t.Parallel()
				e := newEstate(t, system)
				stopReading := e.read("a", rand.New(rand.NewPCG(seed, 0)))
				var operators sync.WaitGroup
				for n := range 2 + (seed+uint64(i+j)+1)%3 {
					operators.Go(func() { e.operate(rand.New(rand.NewPCG(seed, n+1)), kill) })
				}
				operators.Wait()
				e.audit(stopReading())
			})
		}
	}
}

func newEstate(t *testing.T, system string) *estate {
	e := &estate{t: t, home: natstest.Dir(t), context: system}
	settings := "embedded_engine: {fsync: false}\n"
	if system == "aws" {
		e.server = awstest.Start(t)
		e.server.SetMaxWait(20 * time.Millisecond)
		settings += "contexts:\n  aws: " + e.server.SettingsYAML()
	}
	paths := config.InHome(e.home)
	must(t, os.WriteFile(paths.Settings, []byte(settings), 0o600))
	t.Cleanup(func() { _ = engine.Stop(paths.Engine()) })
	var dumps [3]bytes.Buffer
	for i := range estateMessages {
		fmt.Fprintf(&dumps[i%3], "{\"body\":\"%d\"}\n", i)
	}
	for _, queue := range append([]string{"restored"}, estateQueues...) {
		e.must("queue", "create", queue)
	}
	for i, queue := range estateQueues {
		if queue == "dead" && e.server != nil {
			e.server.SeedFunc(queue, estateMessages/3, func(n int) awstest.Message {
				return awstest.Message{Body: strconv.Itoa(3*n + i), DeadLetterSource: awstest.QueueARN(estateQueues[n%2])}
			})
			continue
		}
		file := filepath.Join(e.home, queue)
		must(t, os.WriteFile(file, dumps[i].Bytes(), 0o600))
		e.must("queue", "load", queue, file)
	}
	loaded, err := config.Load(paths, all.Drivers())
	must(t, err)
	core := admin.New(admin.Options{Settings: loaded})
	t.Cleanup(func() { _ = core.Close() })
	e.conn, err = core.Conn(t.Context(), admin.LocalCaller(), system)
	must(t, err)
	return e
}

// run returns the exit code and all that was printed. It kills the command after that long, unless that is 0.
func (e *estate) run(killAfter time.Duration, args ...string) (int, []byte) {
	var output bytes.Buffer
	cmd := commandIn(e.home, "qdesk", append(args, "-c", e.context)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		e.t.Error(err)
		return 1, nil
	}
	if killAfter > 0 {
		defer time.AfterFunc(killAfter, func() { _ = cmd.Process.Kill() }).Stop() // chooses the point of death
	}
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode(), output.Bytes()
}

func (e *estate) must(args ...string) []byte {
	e.t.Helper()
	code, output := e.run(0, args...)
	if code != 0 {
		e.t.Fatalf("%q: exit %d\n%s", args, code, output)
	}
	return output
}

func (e *estate) entries() []trash.Entry {
	entries, err := trash.New(config.InHome(e.home).Trash(), trash.Limits{}).List()
	if err != nil {
		e.t.Error(err)
	}
	return entries
}

func (e *estate) operate(random *rand.Rand, kill bool) {
	for range operatorTurns {
		args, killAfter := e.command(random), time.Duration(0)
		if kill && random.IntN(2) == 0 {
			killAfter = 30*time.Millisecond + time.Duration(random.Int64N(int64(400*time.Millisecond)))
		}
		if kill && args[0] == "queue" && args[1] != "purge" {
			args = append(args, "--hold", "1s")
		} else if args[1] == "purge" {
			killAfter = 0 // it has no --hold, and the others would wait for its own
		}
		code, output := e.run(killAfter, args...)
		e.t.Logf("%q: exit %d\n%s", args, code, output)
		// Others may take what the plan counted (7), or restore an entry first (4).
		switch {
		case code == -1:
			e.kills.Add(1)
		case code != 0 && code != 7 && (code != 4 || args[0] != "trash"):
			e.t.Errorf("%q: exit %d\n%s", args, code, output)
		}
	}
}

func (e *estate) command(random *rand.Rand) []string {
	i := random.IntN(3)
	from, to := estateQueues[i], estateQueues[(i+1+random.IntN(2))%3]
	choice := []string{"--limit", strconv.Itoa(20 + random.IntN(100)), "--rate", "300"}
	// On SQS two filters hide each other's messages until a hold ends.
	if digit := random.IntN(20); digit < 10 && e.server == nil {
		choice = append(choice, "--grep", strconv.Itoa(digit))
	}
	entries, entry := e.entries(), random.Uint64()
	switch kind := random.IntN(10); {
	case kind < 2:
		return slices.Concat([]string{"queue", "delete-messages", from, "--yes"}, choice)
	case kind < 4 && len(entries) > 0:
		return []string{"trash", "restore", entries[entry%uint64(len(entries))].ID, "--rate", "300"}
	case kind == 4 && e.server == nil:
		return []string{"queue", "purge", from, "--yes"}
	case kind == 4:
		return []string{"queue", "purge", from, "--drain", "--yes"}
	case kind < 7 && e.server != nil:
		return slices.Concat([]string{"queue", "redrive", "dead"}, choice)
	}
	return slices.Concat([]string{"queue", "move", from, to}, choice)
}

// read consumes a queue as an application would, and gives some messages back. Its result returns what it kept.
func (e *estate) read(queue string, random *rand.Rand) (stop func() []string) {
	receiver, ctx := e.conn.(backend.Receiver), context.WithoutCancel(e.t.Context())
	var kept []string
	var stopping atomic.Bool
	var reader sync.WaitGroup
	reader.Go(func() {
		for !stopping.Load() {
			messages, err := receiver.Receive(ctx, queue, backend.ReceiveOptions{Max: 1, Wait: 50 * time.Millisecond})
			for _, message := range messages {
				time.Sleep(20 * time.Millisecond) // the application's work
				if random.IntN(3) == 0 {
					err = receiver.Release(ctx, queue, []string{message.Receipt})[0]
				} else if err = receiver.Confirm(ctx, queue, []string{message.Receipt})[0]; err == nil {
					kept = append(kept, string(message.Body))
				}
			}
			if err != nil {
				e.t.Errorf("the reader: %v", err)
				return
			}
		}
	})
	return func() []string {
		stopping.Store(true)
		reader.Wait()
		return kept
	}
}

// audit finds every message. What is still in the trash is restored to a queue of its own, with no consent to repeat.
func (e *estate) audit(consumed []string) {
	for _, entry := range e.entries() {
		if code, output := e.run(0, "trash", "restore", entry.ID, "--to", "restored"); code != 0 && code != 4 {
			e.t.Errorf("restore %s: exit %d\n%s", entry.ID, code, output)
		}
	}
	places := map[string][]string{}
	for _, body := range consumed {
		places[body] = append(places[body], "the reader")
	}
	for _, queue := range append([]string{"restored"}, estateQueues...) {
		for _, body := range e.bodies(queue) {
			places[body] = append(places[body], queue)
		}
	}
	repeats := 0
	for i := range estateMessages {
		found := places[strconv.Itoa(i)]
		repeats += max(0, len(found)-1)
		if len(found) == 0 || len(found) > 1 && e.kills.Load() == 0 {
			e.t.Errorf("message %d ended in %q", i, found)
		}
	}
	e.t.Logf("%d consumed, %d kills, %d repeats", len(consumed), e.kills.Load(), repeats)
	if int64(repeats) > e.kills.Load()*mostInHand || len(consumed) == 0 {
		e.t.Errorf("%d repeats after %d kills; the reader got %d", repeats, e.kills.Load(), len(consumed))
	}
}

func (e *estate) bodies(queue string) (bodies []string) {
	if e.server != nil {
		return e.server.Bodies(queue)
	}
	var messages []backend.Message
	must(e.t, json.Unmarshal(e.must("queue", "browse", queue, "--limit", "10000", "-o", "json"), &messages))
	for _, message := range messages {
		bodies = append(bodies, string(message.Body))
	}
	return bodies
}
