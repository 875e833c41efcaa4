package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// configVariable carries the Config to a background engine, and marks the process as one.
	configVariable = "QDESK_SPAWNED_ENGINE"

	exitFailed = 1
	// exitRunning is how an engine that lost the race for the lock ends.
	exitRunning = 75
)

// canSpawn keeps a program that would not act as the engine from starting copies of itself.
var canSpawn atomic.Bool

// MainIfSpawned runs the engine and exits, if this process was started as one.
// It is the first call of main, and of any TestMain whose tests start an engine on demand.
func MainIfSpawned() {
	encoded := os.Getenv(configVariable)
	if encoded == "" {
		canSpawn.Store(true)
		return
	}
	switch err := runInBackground(encoded); {
	case errors.Is(err, ErrRunning):
		os.Exit(exitRunning)
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitFailed)
	}
	os.Exit(0)
}

func runInBackground(encoded string) error {
	var config Config
	if err := json.Unmarshal([]byte(encoded), &config); err != nil {
		return fmt.Errorf("read %s: %w", configVariable, err)
	}
	// The folder that the first client ran in must stay free to be unmounted.
	if err := os.Chdir(config.Dir); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s, err := start(config, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if err != nil {
		return err
	}
	s.waitUntilUnneeded(ctx, cmp.Or(config.Idle, defaultIdle))
	return s.Close()
}

// waitUntilUnneeded also returns when the socket is deleted: nobody could
// reach this engine again, and its lock would keep out the next one.
func (s *Server) waitUntilUnneeded(ctx context.Context, idle time.Duration) {
	ticker := time.NewTicker(min(max(idle/4, pollInterval), time.Second))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.closed:
			return
		case <-ticker.C:
			if _, err := os.Lstat(s.listener.Addr().String()); err != nil || s.idleFor() >= idle {
				return
			}
		}
	}
}
