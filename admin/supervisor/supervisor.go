// Package supervisor keeps the engine and the configured nodes running, in the process of a core.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/retry"
	"qdesk/backend/store"
	"qdesk/nodes/node"
)

const (
	// lookInterval is how soon a node without a host is noticed.
	lookInterval = 500 * time.Millisecond
	startTimeout = time.Minute
)

// restartBackOff paces a failing node. One that has run for longer than Most has its failures forgotten.
var restartBackOff = backend.BackOff{First: time.Second, Most: time.Minute}

type supervisor struct {
	core   *admin.Core
	caller admin.Caller
	log    *slog.Logger
}

// Run hosts nodes as the caller until ctx ends, following the core's settings
// as they change. The nodes run on until the core is closed.
func Run(ctx context.Context, core *admin.Core, caller admin.Caller) {
	s := supervisor{core: core, caller: caller, log: core.Logger("serve")}
	var keepers sync.WaitGroup
	defer keepers.Wait()
	// Each node has a keeper of its own, so that a slow start delays no other.
	kept := map[string]context.CancelFunc{}
	for {
		configured := core.Settings().Nodes
		for name := range configured {
			if kept[name] == nil {
				keeping, stop := context.WithCancel(ctx)
				kept[name] = stop
				keepers.Go(func() { s.keep(keeping, name) })
			}
		}
		for name, stop := range kept {
			if _, still := configured[name]; !still {
				stop()
				delete(kept, name)
			}
		}
		// An open connection keeps the embedded engine from idling out, and starts it again if it dies.
		if _, err := core.Nodes(ctx, caller); err != nil {
			s.log.Debug("the engine is away", "error", err)
		}
		if backend.Pause(ctx, lookInterval) != nil {
			return
		}
	}
}

func (s supervisor) keep(ctx context.Context, name string) {
	failures := 0
	for ctx.Err() == nil {
		if !s.needsHost(ctx, name) {
			_ = backend.Pause(ctx, lookInterval)
			continue
		}
		began := time.Now()
		err := s.host(ctx, name)
		if _, taken := errors.AsType[*store.NodeTakenError](err); taken || err == nil || ctx.Err() != nil {
			failures = 0
			_ = backend.Pause(ctx, lookInterval)
			continue
		}
		if errors.Is(err, retry.ErrLoginRefused) {
			// A sink makes its own connection at each start, so each would be another try, and lock the account.
			s.log.Error("a node has failed, and waits for a reload or node start", "node", name, "error", err)
			s.awaitOperator(ctx, name)
			continue
		}
		failures = countFailure(failures, time.Since(began))
		delay := restartBackOff.After(failures)
		s.log.Error("a node has failed", "node", name, "retry_in", delay, "error", err)
		s.core.Announce(ctx, backend.Entry{
			Class: backend.ClassWarn, Name: "NODE.RESTART", Node: backend.OptionalText(name),
			Summary: fmt.Sprintf("starting again in %s: %v", delay, err),
		})
		s.backOff(ctx, delay)
	}
}

// needsHost is false while the engine is away, since an operator's stop cannot be ruled out.
func (s supervisor) needsHost(ctx context.Context, name string) bool {
	if _, err := s.core.NodeSettings(name); err != nil {
		return false
	}
	status, err := s.status(ctx, name)
	return err == nil && status.State != node.Running && !status.Details.Get("stopped_by").Known()
}

func (s supervisor) status(ctx context.Context, name string) (node.Status, error) {
	nodes, err := s.core.Nodes(ctx, s.caller)
	if err != nil {
		return node.Status{}, err
	}
	return nodes.Status(ctx, name)
}

// host runs a node until it ends, and returns why it failed, if it did.
func (s supervisor) host(ctx context.Context, name string) error {
	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	hosted, err := s.core.HostNode(starting, s.caller, name)
	if err != nil {
		return err
	}
	select {
	case <-hosted.Done():
		return hosted.Wait()
	case <-ctx.Done():
		return nil
	}
}

// awaitOperator returns after a reload, or once somebody has started the node.
func (s supervisor) awaitOperator(ctx context.Context, name string) {
	for settings := s.core.Settings(); s.core.Settings() == settings && backend.Pause(ctx, lookInterval) == nil; {
		if status, err := s.status(ctx, name); err == nil && status.State == node.Running {
			return
		}
	}
}

// backOff ends early on a reload, which may have brought the cure.
func (s supervisor) backOff(ctx context.Context, delay time.Duration) {
	settings, until := s.core.Settings(), time.Now().Add(delay)
	for time.Now().Before(until) && s.core.Settings() == settings {
		if backend.Pause(ctx, lookInterval) != nil {
			return
		}
	}
}

func countFailure(failures int, ran time.Duration) int {
	if ran > restartBackOff.Most {
		return 1
	}
	return failures + 1
}
