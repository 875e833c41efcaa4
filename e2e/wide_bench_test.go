//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/backend/backendtest"
	"qdesk/ui/sshd/sshtest"
)

// chore is one row of the wide table. Its line may hold $N for the count, $FILE for a new file and $ENTRY for the last in the trash.
type chore struct {
	name, line string
	// input names the file that it reads. A console does not take those over SSH, nor write any.
	input string
	// shown is what the console shows at its end, or empty if no console is timed.
	shown string
	// listens says that the bodies are published once it says so.
	listens bool
	// most is the command's own limit of messages, if it has one.
	most int
}

var chores = []chore{
	{name: "load", line: "queue load a $INPUT", input: "dump.jsonl", shown: "Done: "},
	{name: "browse", line: "queue browse a --limit $N -o jsonl", shown: `Messages of local/a \(10*,000\)`},
	{name: "find", line: "find order-77- --queues a", shown: `"n":78`},
	{name: "triage", line: "queue triage a", shown: "timed out"},
	{name: "dump", line: "queue dump a $FILE", shown: "Done: "},
	{name: "copy", line: "queue copy a b", shown: "Done: "},
	{name: "move", line: "queue move b c", shown: "Done: "},
	{name: "rewrite", line: "queue move c d --rewrite .n=0", shown: "Done: "},
	{name: "delete", line: "queue delete-messages d --grep order", shown: "Done: "},
	{name: "restore", line: "trash restore $ENTRY", shown: "Done: "},
	{name: "put", line: "queue put b --lines --file $INPUT", input: "bodies.txt"},
	{name: "get", line: "queue get b --max $N -o jsonl", most: 10_000},
	{name: "publish", line: "topic publish S.WIDE --lines --file $INPUT", input: "bodies.txt"},
	{name: "tail", line: "topic tail S.WIDE --count $N -o jsonl", listens: true},
	{name: "record", line: "topic record S.WIDE - --count $N", listens: true},
	{name: "sink", line: "sink run $INPUT --connection-document c.xml --queue c --format jsonl", input: "rows.jsonl"},
	{name: "certified", line: "node send out --lines --file $INPUT", input: "bodies.txt"},
}

const wideSettings = "trash: {max_size: 8GiB}\n" +
	"nodes:\n  out: {kind: output, subject: S.OUT, delivery: certified, cm_name: OUT, add_listeners: [AWAY], ledger_max_bytes: 8000000000}\n"

// wideDesk is a desk under `qdesk serve`, with the files that the chores read.
type wideDesk struct {
	desk
	count int
	body  func(int) []byte
	ssh   *sshtest.Client
	files int
}

func newWideDesk(b *testing.B, count, size int) *wideDesk {
	key := sshtest.NewKey(b)
	w := &wideDesk{desk: newDesk(b, "qdesk", wideSettings+sshSettings(key.Line), "a", "b", "c", "d"), count: count}
	w.body = func(n int) []byte {
		head := fmt.Sprintf(`{"n":%d,"id":"order-%d-","error":"call %d timed out","pad":"`, n+1, n, n)
		return []byte(head + strings.Repeat("x", size-len(head)-2) + `"}`)
	}
	row := func(n int) []byte { return fmt.Appendf(nil, `{"id":%q}`, w.body(n)) }
	must(b, os.Rename(writeDump(b, count, w.body), w.path("dump.jsonl")), os.Rename(writeLines(b, count, w.body), w.path("bodies.txt")),
		os.Rename(writeLines(b, count, row), w.path("rows.jsonl")),
		os.WriteFile(w.path("c.xml"), []byte(strings.Replace(numbersDocument, `"Int"`, `"String"`, 1)), 0o600))
	_, said := w.background("serving as process", "serve")
	backendtest.Eventually(b, "the node", func() bool { return w.command("node", "send", "out", "first").Run() == nil })
	w.ssh = sshtest.Dial(b, regexp.MustCompile(`listening for SSH on (\S+)`).FindStringSubmatch(said())[1], key)
	return w
}

func (w *wideDesk) path(name string) string { return filepath.Join(w.paths.State, name) }

func (w *wideDesk) fill(text, input, file string) string {
	if strings.Contains(text, "$ENTRY") {
		listing, err := w.command("trash", "list", "-o", "jsonl").Output()
		must(w, err)
		for line := range bytes.Lines(listing) {
			if bytes.Contains(line, []byte("delete-messages")) {
				text = strings.ReplaceAll(text, "$ENTRY", regexp.MustCompile(`"id":"(.*?)"`).FindStringSubmatch(string(line))[1])
			}
		}
	}
	return strings.NewReplacer("$N", strconv.Itoa(w.count), "$INPUT", input, "$FILE", file).Replace(text)
}

func (w *wideDesk) newFile() string {
	w.files++
	return w.path(fmt.Sprint("out", w.files))
}

// lineCounter is the output of a chore that listens.
type lineCounter struct{ lines atomic.Int64 }

func (c *lineCounter) Write(data []byte) (int, error) {
	c.lines.Add(int64(bytes.Count(data, []byte("\n"))))
	return len(data), nil
}

// feed waits for a listener's first word, and then publishes as fast as it prints. It returns when that began.
func (w *wideDesk) feed(said io.Reader, printed *lineCounter) time.Time {
	_, err := said.Read(make([]byte, 1))
	must(w, err)
	client, began, ahead := w.bareClient(), time.Now(), int64(min(4000, (8<<20)/len(w.body(0))))
	for n := range int64(w.count) {
		for n-printed.lines.Load() > ahead && time.Since(began) < time.Minute {
			time.Sleep(time.Millisecond)
		}
		must(w, client.Publish("rv.S.WIDE", w.body(int(n))))
	}
	return began
}

// follow times a chore that has just been started.
func (w *wideDesk) follow(c chore, said io.Reader, printed *lineCounter, wait func() error) time.Duration {
	began := time.Now()
	if c.listens {
		began = w.feed(said, printed)
	}
	words, _ := io.ReadAll(said) // wait tells of any failure
	if err := wait(); err != nil {
		w.Fatalf("%s: %v: %s", c.name, err, words)
	}
	return time.Since(began)
}

func (w *wideDesk) onCommandLine(c chore) time.Duration {
	command, printed := w.command(strings.Fields(w.fill(c.line, c.input, w.newFile())+" --yes")...), &lineCounter{}
	command.Stdout = printed
	said, err := command.StderrPipe()
	must(w, err, command.Start())
	// The usage that wait gives would include this process's own peak, which the child inherits.
	var peak atomic.Int64
	go func() {
		for status := fmt.Sprintf("/proc/%d/status", command.Process.Pid); ; time.Sleep(10 * time.Millisecond) {
			text, _ := os.ReadFile(status) // it is gone with the process
			kiB := highWater.FindSubmatch(text)
			if kiB == nil {
				return
			}
			n, _ := strconv.ParseInt(string(kiB[1]), 10, 64)
			peak.Store(n)
		}
	}()
	took := w.follow(c, said, printed, command.Wait)
	w.ReportMetric(float64(peak.Load())/1024, c.name+"-MiB")
	return took
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+)`)

func (w *wideDesk) overSSH(c chore) time.Duration {
	if c.name == "sink" {
		return 0 // it reads a document on the server, which no remote user may name
	}
	session := w.ssh.Session()
	defer session.Close()
	if c.input != "" {
		input, err := os.Open(w.path(c.input))
		must(w, err)
		defer input.Close()
		session.Stdin = input
	}
	said, err := session.StderrPipe()
	printed := &lineCounter{}
	session.Stdout = printed
	must(w, err, session.Start(w.fill(c.line, "-", "-")+" --yes"))
	return w.follow(c, said, printed, session.Wait)
}

// inConsole types the line at the prompt, and agrees to the dialog as soon as there is one.
func (w *wideDesk) inConsole(c chore) (took time.Duration) {
	if c.shown == "" {
		return 0
	}
	console, quit := consoleIn(w, w.paths)
	defer quit()
	line, done := w.fill(strings.TrimSuffix(c.line, " -o jsonl"), w.path(c.input), w.newFile()), regexp.MustCompile(c.shown)
	console.Type(":" + line)
	console.WaitFor(line[len(line)-10:])
	began := time.Now()
	console.Press("enter")
	for agreed := false; took == 0; time.Sleep(20 * time.Millisecond) {
		switch screen := console.Screen(); {
		case time.Since(began) > 5*time.Second+time.Duration(w.count)*5*time.Millisecond:
			w.Fatalf("%s never ended:\n%s", c.name, screen)
		case strings.Contains(screen, "Cancel"):
			if !agreed {
				console.Press("tab", "enter")
			}
			agreed = true
		case done.MatchString(screen):
			took = time.Since(began)
		}
	}
	return took
}

// BenchmarkEveryChore gives each chore's seconds, on the engine with fsync. It needs 15 GB of disk.
func BenchmarkEveryChore(b *testing.B) {
	ways := []struct {
		name string
		time func(*wideDesk, chore) time.Duration
	}{{"cli", (*wideDesk).onCommandLine}, {"ssh", (*wideDesk).overSSH}, {"console", (*wideDesk).inConsole}}
	for _, load := range []struct{ count, size int }{{1000, 100}, {10_000, 100}, {100_000, 100}, {1000, 100 << 10}, {10_000, 100 << 10}} {
		for _, way := range ways {
			if load.count*load.size > 512<<20 && way.name != "cli" {
				continue // that load is there to show growth
			}
			b.Run(fmt.Sprintf("%dx%d/%s", load.count, load.size, way.name), func(b *testing.B) {
				w := newWideDesk(b, load.count, load.size)
				for _, c := range chores {
					if c.most > 0 && load.count > c.most {
						continue
					}
					if took := way.time(w, c); took > 0 {
						b.ReportMetric(took.Seconds(), c.name+"-s")
					}
				}
			})
		}
	}
}
