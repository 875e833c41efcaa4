package engine

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/backend/detach"
	"qdesk/durable"
)

// respawnDelay is how long the holder of the lock gets to answer, or to finish
// leaving, before another engine is started.
const respawnDelay = 250 * time.Millisecond

// Attach connects to dir's engine if it runs, and fails at once if it does not.
func Attach(ctx context.Context, dir string) (net.Conn, error) {
	if err := checkFormat(dir); err != nil {
		return nil, err
	}
	conn, err := dialSocket(ctx, dir)
	if err != nil && backend.KindOf(err) != backend.Denied {
		return nil, backend.Errorf(backend.Unreachable, "the engine in %s is not running", dir).
			WithHint("any command on the local context starts it")
	}
	return conn, err
}

// Dial connects to the engine, and first starts it in the background if nobody answers.
func Dial(ctx context.Context, config Config) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := makeDir(config.Dir); err != nil {
		return nil, backend.Errorf(backend.Failed, "prepare the engine's folder: %w", durable.NameFull(err))
	}
	var child *detach.Process
	var respawnAt time.Time
	for {
		conn, err := Attach(ctx, config.Dir)
		if err == nil {
			awaitLoser(ctx, config.Dir, child)
		}
		if backend.KindOf(err) != backend.Unreachable {
			return conn, err
		}
		switch {
		case child == nil && time.Now().After(respawnAt):
			// The engine checks too, but could not write the reason to its log.
			if err := checkRoomToStart(config.Dir); err != nil {
				return nil, err
			}
			if child, err = spawn(config); err != nil {
				return nil, backend.Errorf(backend.Failed, "start the engine: %w", err)
			}
		case child != nil && child.HasExited():
			// Any end but a failure to start means that the lock was taken, or is free again.
			if child.ExitCode > 0 && child.ExitCode != exitRunning {
				return nil, startFailure(config.Dir)
			}
			child, respawnAt = nil, time.Now().Add(respawnDelay)
		}
		if err := backend.Pause(ctx, pollInterval); err != nil {
			return nil, backend.Errorf(backend.Unreachable, "wait for the engine in %s to start: %w", config.Dir, err).
				WithHint("see %s", filepath.Join(config.Dir, logFile))
		}
	}
}

func spawn(config Config) (_ *detach.Process, err error) {
	if !canSpawn.Load() {
		return nil, backend.Errorf(backend.Failed, "this program does not call engine.MainIfSpawned")
	}
	if config.Dir, err = filepath.Abs(config.Dir); err != nil {
		return nil, err
	}
	encoded, _ := json.Marshal(config) // plain fields always encode
	env := []string{configVariable + "=" + string(encoded)}
	for _, name := range inheritedVariables {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	// The argument only names the process in a process list.
	return detach.Start([]string{"engine"}, env, filepath.Join(config.Dir, logFile))
}

// awaitLoser waits for a child that another engine beat to the lock. Left
// alone, a slow one could take the lock after that engine has been stopped.
func awaitLoser(ctx context.Context, dir string, child *detach.Process) {
	for child != nil && !child.HasExited() {
		if pid, _ := readNumber(filepath.Join(dir, pidFile)); pid == child.PID || backend.Pause(ctx, pollInterval) != nil {
			return
		}
	}
}

// startFailure quotes the last line of the log, where a failing engine says why.
func startFailure(dir string) error {
	path := filepath.Join(dir, logFile)
	content, _ := os.ReadFile(path)
	text := strings.TrimSpace(string(content))
	return backend.Errorf(backend.Failed, "the engine did not start: %s", text[strings.LastIndexByte(text, '\n')+1:]).
		WithHint("see %s", path)
}
