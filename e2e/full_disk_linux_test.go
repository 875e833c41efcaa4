package e2e

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/engine"
)

// smallDisk is a home on a file system of 20 MiB, with the messages 1, 2 and 3 on the queue q.
type smallDisk struct {
	*testing.T
	home string
}

func newSmallDisk(t *testing.T) smallDisk {
	t.Parallel()
	d := smallDisk{t, t.TempDir()}
	if err := syscall.Mount("tmpfs", d.home, "tmpfs", 0, "size=20m,mode=0700"); err != nil {
		t.Skipf("this test needs the right to mount a tmpfs: %v", err)
	}
	t.Cleanup(func() {
		d.stopEngine()
		must(t, syscall.Unmount(d.home, syscall.MNT_DETACH))
	})
	d.run(0, "", "queue", "create", "q")
	for _, body := range []string{"1", "2", "3"} {
		d.run(0, "", "queue", "put", "q", body)
	}
	return d
}

func (d smallDisk) engineDir() string { return filepath.Join(d.home, "engine") }
func (d smallDisk) stopEngine()       { must(d.T, engine.Stop(d.engineDir())) }
func (d smallDisk) free()             { must(d.T, os.Remove(filepath.Join(d.home, "filler"))) }

// fill takes all the space but so many bytes.
func (d smallDisk) fill(but int64) {
	file, err := os.OpenFile(filepath.Join(d.home, "filler"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(d.T, err)
	defer file.Close()
	_, _ = file.Write(make([]byte, 20<<20)) // it ends with the disk
	info, err := file.Stat()
	must(d.T, err)
	must(d.T, file.Truncate(info.Size()-but))
}

func (d smallDisk) run(code int, words string, args ...string) {
	d.Helper()
	command := commandIn(d.home, "qdesk", args...)
	output, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != code || !strings.Contains(string(output), words) {
		d.Fatalf("%.60s: exit code %d, want %d and %q in:\n%s", strings.Join(args, " "), got, code, words, output)
	}
}

func (d smallDisk) connect() *nats.Conn {
	conn, err := nats.OpenLocal(d.Context(), engine.Config{Dir: d.engineDir()}, false, slog.New(slog.DiscardHandler))
	must(d.T, err)
	d.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (d smallDisk) wantTrouble(want bool) {
	d.Helper()
	diagnoser, err := backend.As[backend.Diagnoser](d.connect(), "diagnose")
	must(d.T, err)
	troubles, err := diagnoser.Troubles(d.Context())
	must(d.T, err)
	isFull := func(t backend.Trouble) bool { return t.Rule == "disk-full" && t.Critical && !t.Since.IsZero() }
	if slices.ContainsFunc(troubles, isFull) != want {
		d.Errorf("the troubles are %+v", troubles)
	}
}

// drain wants exactly these messages, and then a depth of 0.
func (d smallDisk) drain(bodies ...string) {
	d.Helper()
	for _, body := range bodies {
		d.run(0, `"body":"`+body+`"`, "queue", "get", "q", "-o", "jsonl")
	}
	d.run(0, `"depth":0`, "queue", "inquire", "q", "-o", "jsonl")
}

func TestFullDiskIsSaidAndPasses(t *testing.T) {
	d := newSmallDisk(t)
	d.fill(0)
	d.run(1, "disk full", "queue", "put", "q", strings.Repeat("x", 20_000))
	d.run(1, "disk full", "queue", "get", "q")
	for range 8 { // until the audit's last page is full too
		d.run(1, "disk full", "queue", "create", "other")
	}
	d.run(0, `"depth":3`, "queue", "list", "-o", "jsonl")
	d.run(0, `"body":"3"`, "queue", "browse", "q", "-o", "jsonl")
	d.wantTrouble(true)

	d.free()
	d.wantTrouble(false)
	d.run(0, "", "queue", "put", "q", "4")
	d.drain("1", "2", "3", "4")
	d.run(0, "queue put", "audit")
}

func TestFullDiskRefusesAConfirmation(t *testing.T) {
	d := newSmallDisk(t)
	conn := d.connect()
	held, err := conn.Receive(t.Context(), "q", backend.ReceiveOptions{Max: 1})
	must(t, err)
	receipts := []string{held[0].Receipt}
	d.fill(0)
	if err := conn.Confirm(t.Context(), "q", receipts)[0]; err == nil || !strings.Contains(err.Error(), "disk full") {
		t.Errorf("the confirmation gave %v", err)
	}
	d.free()
	must(t, conn.Confirm(t.Context(), "q", receipts)[0])
	d.drain("2", "3")
}

func TestFullDiskLetsTheOperatorMakeRoom(t *testing.T) {
	d := newSmallDisk(t)
	d.fill(1 << 20)
	d.run(1, "disk full", "queue", "put", "q", "4")
	d.run(0, `"body":"1"`, "queue", "get", "q", "-o", "jsonl")
	d.stopEngine()
	d.fill(0)
	d.run(0, `"depth":2`, "queue", "list", "-o", "jsonl")
	d.fill(0)
	d.run(0, "held 2 messages", "queue", "purge", "q", "--no-trash", "--yes")
	d.run(0, "purged q", "audit")

	// An engine that started on a full disk takes messages again.
	d.free()
	d.run(0, "", "queue", "put", "q", "5")
	d.drain("5")
}

func TestFullDiskInMidWriteRestartsTheEngine(t *testing.T) {
	d := newSmallDisk(t)
	large := filepath.Join(t.TempDir(), "large")
	must(t, os.WriteFile(large, make([]byte, 8<<20), 0o600))
	failing, _ := engine.PID(d.engineDir())
	d.fill(6 << 20)
	d.run(9, "connection was lost", "queue", "put", "q", "--file", large)
	d.free()
	backendtest.Eventually(t, "the engine to end by itself", func() bool {
		pid, _ := engine.PID(d.engineDir())
		return pid != failing
	})
	d.run(0, "", "queue", "put", "q", "4")
	d.drain("1", "2", "3", "4")
}

func TestMessagesThatAFullDiskStrandedAreOfferedAgain(t *testing.T) {
	d := newSmallDisk(t)
	d.stopEngine()
	blocks, _ := filepath.Glob(filepath.Join(d.engineDir(), "jetstream", "*", "streams", "QDESK_QUEUE_*", "msgs"))
	before := t.TempDir()
	must(t, os.CopyFS(before, os.DirFS(blocks[0])))
	d.run(0, "", "queue", "get", "q")
	d.stopEngine()
	// The readers have confirmed a message that the store did not remove.
	must(t, os.RemoveAll(blocks[0]))
	must(t, os.CopyFS(blocks[0], os.DirFS(before)))
	d.drain("1", "2", "3")
}
