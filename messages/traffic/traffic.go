// Package traffic counts messages in a tree of their subjects, in bounded memory.
package traffic

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"qdesk/backend"
)

const (
	// A tree has at most maxNodes elements, and maxChildren under one, so that a branch of ids leaves room for the rest.
	maxNodes, maxChildren = 2000, 200
	// keptBytes is how much of a last message is kept.
	keptBytes = 8 << 10
	// quietAfter is how long a subject must be silent to give way to new ones.
	quietAfter = time.Minute
)

// Kind is what a row counts.
type Kind string

// The kinds of row.
const (
	Subject Kind = "subject"
	// Branch sums up the rows under it.
	Branch Kind = "branch"
	// Folded counts the subjects under a branch for which there was no room.
	Folded Kind = "folded"
)

// Row is one line of the tree. Its rates are those since the previous reading.
type Row struct {
	Subject           string    `json:"subject"`
	Kind              Kind      `json:"kind"`
	Depth             int       `json:"depth"`
	Messages          int64     `json:"messages"`
	Bytes             int64     `json:"bytes"`
	MessagesPerSecond float64   `json:"messages_per_second"`
	BytesPerSecond    float64   `json:"bytes_per_second"`
	LastAt            time.Time `json:"last_at"`
	LastBytes         int64     `json:"last_bytes"`
	// Last has a subject and at most keptBytes of a body. It is never changed.
	Last *backend.Message `json:"-"`
}

type tally struct {
	messages, bytes       int64
	newMessages, newBytes int64
	lastAt                time.Time
	lastBytes             int64
	last                  *backend.Message
}

func (t *tally) add(other tally) {
	t.messages, t.bytes = t.messages+other.messages, t.bytes+other.bytes
	t.newMessages, t.newBytes = t.newMessages+other.newMessages, t.newBytes+other.newBytes
	if other.last != nil && !other.lastAt.Before(t.lastAt) {
		t.lastAt, t.lastBytes, t.last = other.lastAt, other.lastBytes, other.last
	}
}

type node struct {
	own, folded tally
	children    map[string]*node
}

// Tree is safe for concurrent use.
type Tree struct {
	mu     sync.Mutex
	root   node
	nodes  int
	readAt time.Time
	// isCrowded says that a subject has found no room since the last reading.
	isCrowded bool
}

// New is a tree that starts counting at a time.
func New(now time.Time) *Tree { return &Tree{readAt: now} }

// Add counts a message.
func (t *Tree) Add(subject string, body []byte, now time.Time) {
	size := int64(len(body))
	last := &backend.Message{Body: bytes.Clone(body[:min(size, keptBytes)])}
	last.Details.Add(backend.TopicDetail, backend.Text(subject))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tallyOf(subject).add(tally{1, size, 1, size, now, size, last})
}

func (t *Tree) tallyOf(subject string) *tally {
	at, missing := &t.root, strings.Count(subject, ".")+1
	for element := range strings.SplitSeq(subject, ".") {
		if at.children[element] == nil {
			if t.nodes+missing > maxNodes || len(at.children) >= maxChildren {
				t.isCrowded = true
				return &at.folded
			}
			if at.children == nil {
				at.children = map[string]*node{}
			}
			at.children[strings.Clone(element)] = &node{}
			t.nodes++
		}
		at, missing = at.children[element], missing-1
	}
	return &at.own
}

// Read gives the rows by name, each branch before its parts, and starts the next interval.
// A branch with only one part has no row.
func (t *Tree) Read(now time.Time) []Row {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isCrowded {
		t.foldQuiet(&t.root, now.Add(-quietAfter))
	}
	r := reading{seconds: max(now.Sub(t.readAt), time.Millisecond).Seconds()}
	r.addUnder(&t.root, "", 0)
	t.readAt, t.isCrowded = now, false
	return r.rows
}

func (t *Tree) foldQuiet(parent *node, before time.Time) {
	for element, child := range parent.children {
		t.foldQuiet(child, before)
		if len(child.children) == 0 && child.own.lastAt.Before(before) && child.folded.lastAt.Before(before) {
			parent.folded.add(child.own)
			parent.folded.add(child.folded)
			delete(parent.children, element)
			t.nodes--
		}
	}
}

type reading struct {
	seconds float64
	rows    []Row
}

func (r *reading) row(subject string, kind Kind, depth int, t tally) Row {
	return Row{
		Subject: subject, Kind: kind, Depth: depth, Messages: t.messages, Bytes: t.bytes,
		MessagesPerSecond: r.rate(t.newMessages), BytesPerSecond: r.rate(t.newBytes),
		LastAt: t.lastAt.UTC(), LastBytes: t.lastBytes, Last: t.last,
	}
}

func (r *reading) rate(count int64) float64 { return math.Round(1000*float64(count)/r.seconds) / 1000 }

// addUnder adds the rows of the subjects that start with a prefix, and returns their sum.
func (r *reading) addUnder(parent *node, prefix string, depth int) (sum tally) {
	branchAt, isBranch := len(r.rows), parent.parts() > 1
	if isBranch {
		r.rows, depth = append(r.rows, Row{}), depth+1
	}
	take := func(subject string, kind Kind, t *tally) {
		if t.messages > 0 {
			r.rows = append(r.rows, r.row(subject, kind, depth, *t))
			sum.add(*t)
			t.newMessages, t.newBytes = 0, 0
		}
	}
	take(prefix+">", Folded, &parent.folded)
	for _, element := range slices.Sorted(maps.Keys(parent.children)) {
		child := parent.children[element]
		take(prefix+element, Subject, &child.own)
		sum.add(r.addUnder(child, prefix+element+".", depth))
	}
	if isBranch {
		r.rows[branchAt] = r.row(prefix+">", Branch, depth-1, sum)
	}
	return sum
}

// parts counts the rows right under a node.
func (n *node) parts() int {
	parts := min(n.folded.messages, 1)
	for _, child := range n.children {
		parts += min(child.own.messages, 1)
		if len(child.children) > 0 || child.folded.messages > 0 {
			parts++
		}
	}
	return int(parts)
}
