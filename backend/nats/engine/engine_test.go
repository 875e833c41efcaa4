//go:build unix

package engine_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
)

func TestMain(m *testing.M) {
	engine.MainIfSpawned()
	os.Exit(m.Run())
}

var quiet = slog.New(slog.DiscardHandler)

// open starts a background engine if none runs.
func open(t *testing.T, config engine.Config) *nats.Conn {
	t.Helper()
	conn, err := nats.OpenLocal(t.Context(), config, true, quiet)
	backendtest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func put(t *testing.T, conn *nats.Conn, body string) error {
	sent, err := conn.Send(t.Context(), "q", []backend.Message{{Body: []byte(body)}})
	if err != nil {
		return err
	}
	return sent[0].Err
}

func stored(t *testing.T, conn *nats.Conn) (bodies []string) {
	t.Helper()
	for message, err := range conn.Browse(t.Context(), "q") {
		backendtest.Must(t, err)
		bodies = append(bodies, string(message.Body))
	}
	return bodies
}

func pidOf(t *testing.T, dir string) int {
	t.Helper()
	pid, running := engine.PID(dir)
	if !running {
		t.Fatal("no engine runs")
	}
	return pid
}

func waitForExit(t *testing.T, pid int) {
	t.Helper()
	backendtest.Eventually(t, "the engine to exit", func() bool { return syscall.Kill(pid, 0) != nil })
}

func TestRacingColdStartsShareOneEngine(t *testing.T) {
	config := engine.Config{Dir: natstest.Dir(t)}
	pids := make([]int, 20)
	var racers sync.WaitGroup
	for i := range pids {
		racers.Go(func() {
			conn, err := nats.OpenLocal(t.Context(), config, true, quiet)
			if err != nil {
				t.Error(err)
				return
			}
			defer conn.Close()
			pids[i], _ = engine.PID(config.Dir)
			_, err = conn.CreateQueue(t.Context(), "q", nil)
			if err := errors.Join(err, put(t, conn, fmt.Sprint(i))); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	for _, pid := range pids {
		if pid != pidOf(t, config.Dir) {
			t.Fatalf("the racers saw engines %v", pids)
		}
	}
	// After a restart the count comes from the disk, where a second engine would have done harm.
	backendtest.Must(t, engine.Stop(config.Dir))
	if got := stored(t, open(t, config)); len(got) != len(pids) {
		t.Errorf("stored %q, want %d messages", got, len(pids))
	}
}

func TestFolderAndSocketArePrivate(t *testing.T) {
	t.Parallel()
	dir := natstest.Dir(t)
	backendtest.Must(t, os.Chmod(dir, 0o755))
	open(t, engine.Config{Dir: dir})
	for path, want := range map[string]os.FileMode{dir: os.ModeDir | 0o700, filepath.Join(dir, "engine.sock"): os.ModeSocket | 0o600} {
		info, err := os.Stat(path)
		backendtest.Must(t, err)
		if info.Mode() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}

	backendtest.Must(t, os.Chmod(dir, 0o777))
	_, err := engine.Attach(t.Context(), dir)
	backendtest.Must(t, os.Chmod(dir, 0o700))
	if backend.KindOf(err) != backend.Denied {
		t.Errorf("attaching through an open folder: %v, want a refusal", err)
	}
}

func TestBackgroundEngineHasNoPortAndNoSecrets(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	t.Setenv("QDESK_TEST_PASSWORD", "swordfish")
	dir := natstest.Dir(t)
	open(t, engine.Config{Dir: dir})
	proc := fmt.Sprintf("/proc/%d/", pidOf(t, dir))

	environment, err := os.ReadFile(proc + "environ")
	backendtest.Must(t, err)
	if strings.Contains(string(environment), "swordfish") {
		t.Error("the engine inherited its client's environment")
	}

	tcp4, err := os.ReadFile(proc + "net/tcp")
	backendtest.Must(t, err)
	tcp6, _ := os.ReadFile(proc + "net/tcp6") // missing without IPv6
	descriptors, _ := filepath.Glob(proc + "fd/*")
	sockets := 0
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		if inode, ok := strings.CutPrefix(strings.TrimSuffix(target, "]"), "socket:["); ok {
			sockets++
			if strings.Contains(string(tcp4)+string(tcp6), " "+inode+" ") {
				t.Errorf("%s is a TCP socket", descriptor)
			}
		}
	}
	if sockets == 0 {
		t.Error("found none of the engine's sockets")
	}
}

func TestExitsOnlyWhenIdle(t *testing.T) {
	t.Parallel()
	used := engine.Config{Dir: natstest.Dir(t), Idle: 500 * time.Millisecond}
	open(t, used)
	usedPID := pidOf(t, used.Dir)

	// The second engine is younger and waits longer, so when it has gone the first has had its chance.
	left := engine.Config{Dir: natstest.Dir(t), Idle: time.Second}
	conn := open(t, left)
	leftPID := pidOf(t, left.Dir)
	backendtest.Must(t, conn.Close())
	waitForExit(t, leftPID)
	if pid := pidOf(t, used.Dir); pid != usedPID {
		t.Error("an engine with a client was replaced")
	}
}

func TestExitsWhenItsSocketIsDeleted(t *testing.T) {
	t.Parallel()
	config := engine.Config{Dir: natstest.Dir(t)}
	backendtest.Must(t, open(t, config).Close())
	pid := pidOf(t, config.Dir)
	backendtest.Must(t, os.Remove(filepath.Join(config.Dir, "engine.sock")))
	open(t, config)
	waitForExit(t, pid)
}

func TestKillLosesNoAcknowledgedPut(t *testing.T) {
	t.Parallel()
	config := engine.Config{Dir: natstest.Dir(t)}
	conn := open(t, config)
	_, err := conn.CreateQueue(t.Context(), "q", nil)
	backendtest.Must(t, err)

	var acknowledged []string
	var count atomic.Int64
	var stop atomic.Bool
	var sender sync.WaitGroup
	sender.Go(func() {
		for i := 0; !stop.Load(); i++ {
			if body := fmt.Sprintf("%08d", i); put(t, conn, body) == nil {
				acknowledged = append(acknowledged, body)
				count.Add(1)
			}
		}
	})
	finish := func() { stop.Store(true); sender.Wait() }
	defer finish()
	waitForPuts := func(n int64) {
		goal := count.Load() + n
		backendtest.Eventually(t, "more puts", func() bool { return count.Load() >= goal })
	}
	for round := range int64(5) {
		waitForPuts(5 + 7*round)
		pid := pidOf(t, config.Dir)
		backendtest.Must(t, syscall.Kill(pid, syscall.SIGKILL))
		waitForExit(t, pid)
	}
	waitForPuts(5)
	finish()

	// A put without an answer may be stored too, but nothing twice or out of order.
	previous := ""
	for _, body := range stored(t, conn) {
		if body <= previous {
			t.Fatalf("%s is stored after %s", body, previous)
		}
		previous = body
		if len(acknowledged) > 0 && body == acknowledged[0] {
			acknowledged = acknowledged[1:]
		}
	}
	if len(acknowledged) > 0 {
		t.Errorf("acknowledged put %s was lost", acknowledged[0])
	}
}

func TestLongPath(t *testing.T) {
	t.Parallel()
	config := engine.Config{Dir: filepath.Join(natstest.Dir(t), strings.Repeat("long name ", 15))}
	t.Cleanup(func() { backendtest.Must(t, engine.Stop(config.Dir)) })
	_, err := open(t, config).CreateQueue(t.Context(), "q", nil)
	backendtest.Must(t, err)

	link := filepath.Join(natstest.Dir(t), "link")
	backendtest.Must(t, os.Symlink(config.Dir, link))
	if pidOf(t, link) != pidOf(t, config.Dir) {
		t.Error("a short link to the folder reaches another engine")
	}
}

func TestNewerStoreIsRefused(t *testing.T) {
	t.Parallel()
	config := engine.Config{Dir: natstest.Dir(t)}
	format := filepath.Join(config.Dir, "format")
	backendtest.Must(t, os.WriteFile(format, []byte("99\n"), 0o600))
	_, openErr := nats.OpenLocal(t.Context(), config, true, quiet)
	_, startErr := engine.Start(config)
	for _, err := range []error{openErr, startErr} {
		if err == nil || !strings.Contains(err.Error(), "format 99") || !strings.Contains(backend.Describe(err).Hint, "upgrade") {
			t.Errorf("got %v, want a refusal that names the format", err)
		}
	}
	content, _ := os.ReadFile(format)
	if _, err := os.Stat(filepath.Join(config.Dir, "jetstream")); err == nil || string(content) != "99\n" {
		t.Error("the store was touched")
	}
}

func TestFailedStartSaysWhy(t *testing.T) {
	t.Parallel()
	config := engine.Config{Dir: natstest.Dir(t)}
	backendtest.Must(t, os.WriteFile(filepath.Join(config.Dir, "jetstream"), nil, 0o600))
	if _, err := nats.OpenLocal(t.Context(), config, true, quiet); err == nil || !strings.Contains(err.Error(), "not a directory") {
		t.Errorf("got %v, want the engine's own reason", err)
	}
}

func TestAttachStartsNothing(t *testing.T) {
	t.Parallel()
	config := engine.Config{Dir: filepath.Join(natstest.Dir(t), "unused")}
	if _, err := nats.OpenLocal(t.Context(), config, false, quiet); backend.KindOf(err) != backend.Unreachable {
		t.Errorf("got %v, want unreachable", err)
	}
	if _, err := os.Stat(config.Dir); err == nil {
		t.Error("the engine's folder was created")
	}
}

func TestHostedEngineHoldsTheStoreUntilStopped(t *testing.T) {
	t.Parallel()
	config := natstest.NewEngine(t).Config
	if _, err := engine.Start(config); !errors.Is(err, engine.ErrRunning) {
		t.Fatalf("a second engine: %v, want ErrRunning", err)
	}
	if pid := pidOf(t, config.Dir); pid != os.Getpid() {
		t.Errorf("hosted by %d, want this process", pid)
	}
	backendtest.Must(t, engine.Stop(config.Dir))
	if _, running := engine.PID(config.Dir); running {
		t.Error("it still runs")
	}
}
