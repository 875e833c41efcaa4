// Package host runs nodes in this process.
//
// A node has one host process at a time, by a lease in the engine. What every
// kind shares (the lease, status, stop, advisories) is [Node]; what a kind does
// is its worker.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/admin/activity"
	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/messages/content"
	"qdesk/messages/trash"
	"qdesk/nodes/node"
	"qdesk/nodes/sinkdoc"
)

// closeTimeout bounds each step of a node's ending, for when the engine is away.
const closeTimeout = 5 * time.Second

// Contexts opens a context that a node is to change. It applies the guard, and keeps the connection.
type Contexts func(ctx context.Context, name string) (backend.Conn, error)

// Host is what a process lends to the nodes that it hosts.
type Host struct {
	Engine backend.Conn
	// EngineName is the engine's context, which log entries name.
	EngineName string
	Contexts   Contexts
	// Factory opens the connection factory of a sink's document, under the guard. The node closes it.
	Factory func(context.Context, sinkdoc.Resolved) (backend.Conn, error)
	// OpenBin begins a trash entry. It returns nil if the context of the origin, or of the node's subject, keeps no trash.
	OpenBin func(origin trash.Origin, action string) *trash.Bin
	// Reader gives the formats as the settings have them now. Without it there are none.
	Reader func(content.Place) content.Reader
	// LogFolder is private, and gets the standard error of programs. Without one that is discarded.
	LogFolder string
}

// worker is the part of a running node that depends on its kind.
type worker interface {
	// run works until ctx ends, and returns nil then. An error ends the node.
	run(ctx context.Context) error
	// report adds live figures to the status.
	report(ctx context.Context, status *node.Status)
	// close is called after run has returned and every request has been answered.
	close() error
}

// Node is a node that this process hosts.
type Node struct {
	name     string
	settings node.Settings
	host     Host
	since    time.Time

	// transport carries the node's subject: the engine, unless the settings name a context.
	transport  backend.Conn
	events     *eventQueue
	conversion node.Conversion
	converting *narrows
	lastResort *lastResort
	losses     losses
	retries    atomic.Int64

	log        *activity.Writer
	traces     traces
	advisories atomic.Pointer[activity.Selection]
	// trouble is what the node is stuck on, if anything.
	trouble stuck

	worker   worker
	handlers node.Handlers
	// ready is closed when the start has succeeded or failed. Requests wait for it.
	ready chan struct{}
	// life ends when the node is to stop. Its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	// serving is read-locked by each request, so that the worker closes after the last.
	serving sync.RWMutex

	// settled is closed once leftovers is set, and done once the lease is released too.
	settled, done chan struct{}
	leftovers     node.Leftovers
	err           error
}

// stopOrder ends a node's life without an error. An operator's order is remembered.
type stopOrder struct{ by string }

func (stopOrder) Error() string { return "the node is stopping" }

// Start claims the node and returns once it works. It outlives ctx, and runs
// until Stop, an operator's stop, or a failure.
func (h Host) Start(ctx context.Context, name string, settings node.Settings) (*Node, error) {
	if err := cmp.Or(node.ValidateName(name), settings.Validate()); err != nil {
		return nil, err
	}
	logStore, err := backend.As[store.LogStore](h.Engine, "keep the activity log")
	if err != nil {
		return nil, err
	}
	n := &Node{
		name: name, settings: settings, host: h, since: time.Now(),
		handlers: node.Handlers{}, ready: make(chan struct{}), settled: make(chan struct{}), done: make(chan struct{}),
	}
	n.life, n.end = context.WithCancelCause(context.WithoutCancel(ctx))
	n.advisories.Store(&settings.Advisory)
	n.events = &eventQueue{node: n, limit: settings.EventQueue}
	n.converting = &narrows{
		node: n, place: "that the node converts", drops: backend.DescriptorPart, why: "it describes the body as it was",
	}
	n.lastResort = &lastResort{node: n, piles: map[string]*pile{}}
	node.TraceCommand.Handle(n.handlers, n.traces.change)
	node.StatusCommand.Handle(n.handlers, n.status)
	node.StopCommand.Handle(n.handlers, n.obeyStop)
	node.AdvisoryCommand.Handle(n.handlers, n.selectAdvisories)

	lease, err := n.claim(ctx)
	if err != nil {
		n.end(err)
		close(n.ready)
		close(n.settled)
		return nil, err
	}
	n.log = activity.NewWriter(logStore)
	if n.worker, err = n.startWorker(ctx); err != nil {
		n.end(fmt.Errorf("start node %s: %w", name, err))
		close(n.ready)
		n.finish(lease)
		return nil, n.err
	}
	n.announce(backend.ClassInfo, "NODE.START",
		fmt.Sprintf("%s node started on %s", settings.Kind, settings.Describe().Subject), nil)
	close(n.ready)
	go n.run(lease)
	return n, nil
}

// startWorker readies the node's kind of worker, which adds the commands that it answers.
func (n *Node) startWorker(ctx context.Context) (_ worker, err error) {
	if err := n.loadFormats(); err != nil {
		return nil, err
	}
	n.transport = n.host.Engine
	if name := n.settings.ContextName(); name != node.LocalContext {
		if n.transport, err = n.host.Contexts(ctx, name); err != nil {
			return nil, fmt.Errorf("context %s: %w", name, err)
		}
	}
	switch s := n.settings; {
	case s.Kind == node.Output:
		return startOutput(ctx, n)
	case s.Kind == node.Receive:
		return startReceive(ctx, n)
	case s.Kind == node.Sink:
		return startSink(ctx, n)
	case s.Delivery == node.DistributedQueue:
		return startMember(ctx, n)
	}
	return startInput(ctx, n)
}

func (n *Node) claim(ctx context.Context) (store.NodeLease, error) {
	directory, err := backend.As[store.NodeDirectory](n.host.Engine, "host nodes")
	if err != nil {
		return nil, err
	}
	description, err := backend.MarshalJSON(n.settings.Describe())
	if err != nil {
		return nil, err
	}
	machine, _ := os.Hostname() // only shown
	return directory.ClaimNode(ctx, store.NodeClaim{
		Name: n.name, Host: store.NodeHost{Machine: machine, PID: os.Getpid()}, Description: description, Answer: n.answer,
	})
}

func (n *Node) run(lease store.NodeLease) {
	go func() {
		select {
		case <-lease.Lost():
			n.end(backend.Errorf(backend.Failed,
				"node %s has lost its lease: another process took over, or the engine's store was replaced", n.name))
		case <-n.life.Done():
		}
	}()
	stopWatching := n.watchLoss()
	if err := n.worker.run(n.life); err != nil {
		n.end(fmt.Errorf("node %s: %w", n.name, err))
	}
	n.serving.Lock()
	if err := n.worker.close(); err != nil {
		n.announce(backend.ClassWarn, "NODE.UNCLEAN", "the node did not close cleanly: "+err.Error(), nil)
	}
	n.serving.Unlock()
	stopWatching()
	n.finish(lease)
}

// finish logs and records why the node ended, and lets go of it.
func (n *Node) finish(lease store.NodeLease) {
	defer close(n.done)
	n.leftovers = n.lastResort.close()
	close(n.settled)
	var ending store.NodeEnding
	if order, ordered := errors.AsType[stopOrder](context.Cause(n.life)); ordered {
		ending.StoppedBy = order.by
		n.announce(backend.ClassInfo, "NODE.STOP", "node stopped", nil)
	} else {
		n.err = context.Cause(n.life)
		ending.LastError = backend.Describe(n.err)
		n.announce(backend.ClassError, "NODE.FAILED", n.err.Error(), nil)
	}
	// With the engine away neither can be stored, and the next host takes over as from a dead one.
	_ = n.log.Close()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = lease.Release(ctx, ending)
}

// Done is closed when the node has ended.
func (n *Node) Done() <-chan struct{} { return n.done }

// Wait returns when the node has ended: nil after a stop, otherwise why it failed.
func (n *Node) Wait() error {
	<-n.done
	return n.err
}

// Leftovers waits for the node to end, and says what became of its backlog.
func (n *Node) Leftovers() node.Leftovers {
	<-n.settled
	return n.leftovers
}

// Stop ends the node because its host is leaving, which is not remembered as an operator's stop.
func (n *Node) Stop() error {
	n.end(stopOrder{})
	return n.Wait()
}

// advise logs an advisory, if the node's selection allows it.
func (n *Node) advise(entry backend.Entry) {
	if n.advisories.Load().Allows(entry) {
		entry.Context = backend.OptionalText(n.host.EngineName)
		entry.Node = backend.OptionalText(n.name)
		entry.Task = "AdvisoryMessage"
		n.log.Add(entry)
	}
}

// announce logs an advisory of the node's own, as against the certified protocol's.
func (n *Node) announce(class backend.Class, name, summary string, fields backend.Fields) {
	n.advise(backend.Entry{Class: class, Source: backend.SourceSystem, Name: name, Summary: summary, Fields: fields})
}

func invalid(format string, args ...any) error {
	return backend.Errorf(backend.Invalid, format, args...)
}
