package e2e

import (
	"bytes"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	natsclient "github.com/nats-io/nats.go"

	"qdesk/admin/config"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
)

const (
	speedMessages = 20_000
	speedRuns     = 3
)

func speedBody(n int) []byte { return orderJSON(n, 8) }

// desk is a home with the default settings, so with fsync, and the program that works in it.
type desk struct {
	*testing.B
	program string
	paths   config.Paths
}

func newDesk(b *testing.B, program, settings string, queues ...string) desk {
	d := desk{b, program, config.InHome(natstest.Dir(b))}
	must(b, os.WriteFile(d.paths.Settings, []byte(settings), 0o600))
	b.Cleanup(d.close)
	for _, queue := range queues {
		d.run("queue", "create", queue)
	}
	return d
}

func (d desk) close() { must(d, engine.Stop(d.paths.Engine()), os.RemoveAll(d.paths.State)) }

func (d desk) command(args ...string) *exec.Cmd {
	command := commandIn(d.paths.State, d.program, args...)
	command.Dir = d.paths.State
	return command
}

func (d desk) run(args ...string) time.Duration { return timeOf(d.B, d.command(args...)) }

// timeOf runs a command to its exit.
func timeOf(b *testing.B, command *exec.Cmd) time.Duration {
	var said bytes.Buffer
	command.Stderr = &said
	began := time.Now()
	if err := command.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", command.Args, err, &said)
	}
	return time.Since(began)
}

// background returns once the command has said that it is ready.
func (d desk) background(ready string, args ...string) (command *exec.Cmd, said func() string) {
	output, err := os.CreateTemp(d.paths.State, "said")
	must(d, err)
	defer output.Close()
	command = d.command(args...)
	command.Stdout, command.Stderr = output, output
	must(d, command.Start())
	d.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	said = func() string {
		content, _ := os.ReadFile(output.Name()) // what is missing matches nothing
		return string(content)
	}
	if !backendtest.Within(time.Minute, func() bool { return bytes.Contains([]byte(said()), []byte(ready)) }) {
		d.Fatalf("%s said only: %s", args, said())
	}
	return command, said
}

func (d desk) connect() *nats.Conn {
	conn, err := nats.OpenLocal(d.Context(), engine.Config{Dir: d.paths.Engine()}, false, slog.New(slog.DiscardHandler))
	must(d, err)
	d.Cleanup(func() { _ = conn.Close() })
	return conn
}

// throughInputNode is the time from the first publication until the last message is on the node's queue.
func (d desk) throughInputNode(count int, body func(int) []byte) time.Duration {
	node, _ := d.background("running", "node", "run", "in")
	defer func() { _, _ = node.Process.Kill(), node.Wait() }()
	conn, client, began := d.connect(), d.bareClient(), time.Now()
	for n := range count {
		must(d, client.Publish("rv.S.IN", body(n)))
	}
	for depth := int64(0); depth < int64(count); time.Sleep(10 * time.Millisecond) {
		queue, err := conn.InquireQueue(d.Context(), "heard")
		if depth = queue.Depth.N; err != nil || time.Since(began) > 2*time.Minute {
			d.Fatalf("%d of %d came: %v", depth, count, err)
		}
	}
	return time.Since(began)
}

const inputNodeSettings = "nodes:\n  in: {kind: input, subject: S.IN, to: {queue: heard}}\n"

// Dial makes a desk a dialer for the client library.
func (d desk) Dial(_, _ string) (net.Conn, error) {
	return engine.Attach(d.Context(), d.paths.Engine())
}

func (d desk) bareClient() *natsclient.Conn {
	client, err := natsclient.Connect("nats://engine", natsclient.SkipHostLookup(), natsclient.NoReconnect(), natsclient.SetCustomDialer(d))
	must(d, err)
	d.Cleanup(client.Close)
	return client
}

// bareBatches stores the messages with nothing but the client library, in atomic batches of that size.
func (d desk) bareBatches(size int) time.Duration {
	nc := d.bareClient()
	puts := make([]*natsclient.Msg, speedMessages)
	for n := range puts {
		puts[n] = &natsclient.Msg{Subject: "qdesk.queue.a", Data: speedBody(n), Header: natsclient.Header{
			"shop": {"north"}, "Nats-Batch-Id": {strconv.Itoa(n / size)}, "Nats-Batch-Sequence": {strconv.Itoa(n%size + 1)},
		}}
	}
	began := time.Now()
	for batch := range slices.Chunk(puts, size) {
		for _, put := range batch[:size-1] {
			must(d, nc.PublishMsg(put))
		}
		batch[size-1].Header.Set("Nats-Batch-Commit", "1")
		answer, err := nc.RequestMsg(batch[size-1], time.Minute)
		if err != nil || !bytes.Contains(answer.Data, fmt.Appendf(nil, `"count":%d`, size)) {
			d.Fatalf("a batch got %v: %v", answer, err)
		}
	}
	return time.Since(began)
}

// medians takes turns among the measurements, so that a busy moment of the machine hits them alike.
func medians(measure map[string]func() time.Duration) map[string]float64 {
	times, seconds := map[string][]time.Duration{}, map[string]float64{}
	for range speedRuns {
		for name, once := range measure {
			times[name] = append(times[name], once())
		}
	}
	for name := range times {
		slices.Sort(times[name])
		seconds[name] = times[name][speedRuns/2].Seconds()
	}
	return seconds
}

// compareSpeed reports the speed of the program over that of each limit, and of the one that QDESK_BASELINE names.
func compareSpeed(b *testing.B, name string, work func(b *testing.B, program string) time.Duration, limits func(*testing.B) map[string]func() time.Duration) {
	b.Run(name, func(b *testing.B) {
		measure := limits(b)
		measure["ours"] = func() time.Duration { return work(b, "qdesk") }
		if baseline := os.Getenv("QDESK_BASELINE"); baseline != "" {
			measure["baseline"] = func() time.Duration { return work(b, baseline) }
		}
		seconds := medians(measure)
		for other, taken := range seconds {
			if other != "ours" {
				b.ReportMetric(taken/seconds["ours"], "over-"+other)
			}
		}
		b.ReportMetric(seconds["ours"], "s")
	})
}

func BenchmarkEngineSpeed(b *testing.B) {
	dump := writeDump(b, speedMessages, speedBody)
	onDesk := func(work func(desk) time.Duration) func(*testing.B, string) time.Duration {
		return func(b *testing.B, program string) time.Duration {
			d := newDesk(b, program, inputNodeSettings, "a", "b")
			defer d.close()
			return work(d)
		}
	}
	bare := func(b *testing.B) map[string]func() time.Duration {
		limits := map[string]func() time.Duration{}
		for _, size := range []int{100, 1000} {
			limits[fmt.Sprint("batches-of-", size)] = func() time.Duration {
				return onDesk(func(d desk) time.Duration { return d.bareBatches(size) })(b, "qdesk")
			}
		}
		return limits
	}
	compareSpeed(b, "load", onDesk(func(d desk) time.Duration { return d.run("queue", "load", "a", dump) }), bare)
	compareSpeed(b, "move", onDesk(func(d desk) time.Duration {
		d.run("queue", "load", "a", dump)
		return d.run("queue", "move", "a", "b")
	}), bare)
	compareSpeed(b, "input-node", onDesk(func(d desk) time.Duration { return d.throughInputNode(speedMessages, speedBody) }), bare)
	compareSpeed(b, "browse-jq", onDesk(func(d desk) time.Duration {
		d.run("queue", "load", "a", dump)
		return d.run("queue", "browse", "a", "--jq", ".id == 19999")
	}), func(b *testing.B) map[string]func() time.Duration {
		if _, err := exec.LookPath("jq"); err != nil {
			b.Skip("jq is not installed")
		}
		bodies := writeLines(b, speedMessages, speedBody)
		return map[string]func() time.Duration{"jq": func() time.Duration { return timeOf(b, exec.Command("jq", "-c", "select(.id == 19999)", bodies)) }}
	})
}

func writeLines(b *testing.B, count int, body func(int) []byte) string {
	var lines []byte
	for n := range count {
		lines = append(append(lines, body(n)...), '\n')
	}
	path := filepath.Join(b.TempDir(), "bodies.txt")
	must(b, os.WriteFile(path, lines, 0o600))
	return path
}
