package host

import (
	"fmt"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/messages/trash"
	"qdesk/nodes/node"
)

// The actions of a node's trash entries.
const (
	trashStopped   = "node stop"
	trashFailed    = "node failed"
	trashRefused   = "node refused"
	trashMalformed = "node malformed"
	trashResigned  = "node resigned"
	trashOverflow  = "node overflow"
)

const (
	// Messages are gathered for this long, or up to this size, so that a flood does not cost a sync each.
	gatherTime  = 100 * time.Millisecond
	gatherBytes = 1 << 20
	// lineBytes is about what the trash adds to a message.
	lineBytes = 256
	// entryTime is how long an entry takes messages. One that is open cannot expire.
	entryTime = time.Minute
)

// lastResort puts in the trash what a node cannot deliver and nobody else holds. It is safe for concurrent use.
type lastResort struct {
	node *Node

	mu sync.Mutex
	// piles are by action.
	piles     map[string]*pile
	trashed   int64
	leftovers node.Leftovers
}

// pile is one trash entry in the making.
type pile struct {
	action string
	// bin is nil where the context keeps no trash.
	bin      *trash.Bin
	gathered []backend.Message
	bytes    int
	// cause is that of the first gathered message.
	cause error
}

// trashOrigin names the queue to restore to, if there is one that takes the messages as they are.
// A sink's does not, nor one that is to get only what a converter has passed.
func (n *Node) trashOrigin() trash.Origin {
	s := n.settings
	origin := trash.Origin{Context: s.ContextName(), Node: backend.OptionalText(n.name)}
	switch {
	case s.To != nil && !s.To.OnMachine():
		origin.Context = s.To.ContextName()
		if s.Kind != node.Sink && !n.conversion.RunsConverter() {
			origin.Queue = backend.OptionalText(s.To.Queue)
		}
	case s.Context != "":
		origin.Context = s.Context
	}
	return origin
}

// openBin touches no file. It returns nil if no trash is kept.
func (n *Node) openBin(action string) *trash.Bin {
	if n.host.OpenBin == nil {
		return nil
	}
	return n.host.OpenBin(n.trashOrigin(), action)
}

// keep has the message on disk within gatherTime, and makes a caller wait who is faster than the disk.
func (l *lastResort) keep(action string, message backend.Message, cause error) {
	message.Details.Set(node.ErrorAttribute, backend.Text(reason(cause)))
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.piles[action]
	if p == nil {
		p = &pile{action: action, bin: l.node.openBin(action)}
		l.piles[action] = p
		l.after(entryTime, p, l.seal)
	}
	if len(p.gathered) == 0 {
		p.cause = cause
		l.after(gatherTime, p, l.write)
	}
	p.gathered = append(p.gathered, message)
	if p.bytes += message.Size() + lineBytes; p.bytes >= gatherBytes {
		l.write(p)
	}
}

// after takes a step later, under the lock, unless the pile is sealed by then.
func (l *lastResort) after(wait time.Duration, p *pile, step func(*pile)) {
	time.AfterFunc(wait, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.piles[p.action] == p {
			step(p)
		}
	})
}

func (l *lastResort) write(p *pile) {
	count := int64(len(p.gathered))
	if count == 0 {
		return
	}
	err := p.bin.Keep(p.gathered)
	p.gathered, p.bytes = nil, 0
	outcome := node.Leftovers{Lost: count}
	class, name := backend.ClassError, "DESTINATION.LOST"
	switch {
	case err != nil:
		outcome.Refusal = err.Error()
	case p.bin != nil:
		outcome = node.Leftovers{Trashed: count, Entries: []string{p.bin.ID()}}
		class = backend.ClassWarn
		name = "DESTINATION.TRASH"
	}
	l.node.announce(class, name, fmt.Sprintf("%s; %s", p.cause, outcome), outcome.Fields())
	l.trashed += outcome.Trashed
	l.node.losses.lost.Add(outcome.Lost)
	if p.action == trashOverflow {
		l.node.losses.overflowed.Add(outcome.Trashed)
	}
	if p.action == trashOverflow || p.action == trashRefused || p.action == trashMalformed || outcome.Lost > 0 {
		l.node.losses.noteNow()
	}
	if l.node.life.Err() != nil || p.action == trashFailed {
		l.leftovers.Add(outcome)
	}
}

func (l *lastResort) seal(p *pile) {
	l.write(p)
	_ = p.bin.Close() // what was kept is safe all the same
	delete(l.piles, p.action)
}

// close is called once nothing more can come.
func (l *lastResort) close() node.Leftovers {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.piles {
		l.seal(p)
	}
	return l.leftovers
}

func (l *lastResort) report(status *node.Status) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.trashed > 0 {
		status.Counters.Add(node.CounterTrashed, backend.Int(l.trashed))
	}
}
