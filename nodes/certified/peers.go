package certified

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/codec/subject"
)

// maxNameLength is the most characters in a correspondent's name, as in Rendezvous.
const maxNameLength = 50

// RosterPrefix starts the name of the ledger in which a distributed queue keeps its members.
const RosterPrefix = "_RV.QUEUE."

// askTimeout is how long a correspondent that is connected gets to answer.
const askTimeout = 2 * time.Second

// ValidateName checks a sender's or a listener's name.
func ValidateName(name string) error {
	switch {
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return backend.Errorf(backend.Invalid, "the name %q holds a character that cannot be printed", name)
	case utf8.RuneCountInString(name) > maxNameLength:
		return backend.Errorf(backend.Invalid, "the name %q is longer than %d characters", name, maxNameLength)
	case strings.HasPrefix(name, RosterPrefix):
		return backend.Errorf(backend.Invalid, "the name %q starts with %s, which is reserved", name, RosterPrefix)
	}
	if err := subject.ValidateLiteral(name); err != nil {
		return backend.Errorf(backend.Invalid, "a correspondent's name is written like a literal subject: %w", err)
	}
	return nil
}

func validateSubject(name string) error { return backend.AsInvalid(subject.ValidateLiteral(name)) }
func validatePattern(pattern string) error {
	return backend.AsInvalid(subject.ValidatePattern(pattern))
}

// newHolder names this opening of a correspondent, for an operator who must find its process.
func newHolder() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("pid %d on %s (%s)", os.Getpid(), host, rand.Text()[:6])
}

func senderAddress(name string) string   { return "sender " + name }
func listenerAddress(name string) string { return "listener " + name }

type verb string

const (
	verbPing     verb = "ping"
	verbClaim    verb = "claim"
	verbRegister verb = "register"
	verbCancel   verb = "cancel"
)

// question is what one correspondent asks another.
type question struct {
	Verb     verb   `json:"verb"`
	Holder   string `json:"holder,omitempty"`
	Listener string `json:"listener,omitempty"`
	Pattern  string `json:"pattern,omitempty"`
}

type answer struct {
	Holder string         `json:"holder"`
	Error  *backend.Error `json:"error,omitempty"`
}

func ask(ctx context.Context, store store.LedgerStore, address string, q question) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	var a answer
	data, err := store.Ask(ctx, address, encode(q))
	if err != nil {
		return a, err
	}
	if err := json.Unmarshal(data, &a); err != nil {
		return a, backend.Errorf(backend.Failed, "read the answer of %s: %w", address, err)
	}
	if a.Error != nil {
		return a, a.Error
	}
	return a, nil
}

// presence is a correspondent's hold on its name. It ends with the process's
// connection, so a successor never waits for a dead holder.
type presence struct {
	adviser
	store   store.LedgerStore
	name    string
	address string
	holder  string
}

// checkFree fails with a collision if another process answers to the name.
func (p *presence) checkFree(ctx context.Context) error {
	claim := question{Verb: verbClaim, Holder: p.holder}
	a, err := ask(ctx, p.store, p.address, claim)
	if kind := backend.KindOf(err); kind == backend.Unknown || kind == backend.Unreachable {
		// Just after an engine restart, the first request can be what finds the connection broken.
		a, err = ask(ctx, p.store, p.address, claim)
	}
	switch {
	case backend.KindOf(err) == backend.NotFound:
		return nil
	case err != nil:
		return fmt.Errorf("find out whether a process still holds the name %s: %w", p.name, err)
	}
	return p.collide(a.Holder)
}

func (p *presence) collide(other string) error {
	p.collision(p.name, other)
	return backend.Errorf(backend.Failed, "%w: %s is held by %s", ErrCollision, p.name, other).
		WithHint("stop that process, or give this node another cm_name")
}

// serve answers pings and rival claims itself, and leaves other questions to handle.
func (p *presence) serve(ctx context.Context, handle func(question) error) (stop func(), err error) {
	return p.store.Answer(ctx, p.address, func(data []byte) []byte {
		var q question
		err := json.Unmarshal(data, &q)
		switch {
		case err != nil, q.Verb == verbPing:
		case q.Verb == verbClaim:
			p.collision(p.name, q.Holder)
		default:
			err = handle(q)
		}
		a := answer{Holder: p.holder}
		if err != nil {
			a.Error = backend.Describe(err)
		}
		return encode(a)
	})
}

func unknownQuestion(q question) error {
	return backend.Errorf(backend.Unsupported, "unknown request %q", q.Verb)
}

// pingTimeout is short because a screen waits for it. Only a frozen process takes that long.
const pingTimeout = 500 * time.Millisecond

func ping(ctx context.Context, store store.LedgerStore, address string) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, err := ask(ctx, store, address, question{Verb: verbPing})
	return err
}

// The causes that callers tell apart, with errors.Is.
var (
	// ErrCollision is the cause when another live process holds the name. It is final.
	ErrCollision error = backend.Errorf(backend.Failed, "name collision")
	// ErrClosed is returned by a sender or a listener after Close.
	ErrClosed error = backend.Errorf(backend.Failed, "the correspondent is closed")
)
