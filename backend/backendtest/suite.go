// Package backendtest is the conformance suite that every driver passes, and
// helpers for any test that waits on a messaging system.
//
// A driver's test calls [Run], and names the driver's capabilities. Each case is a
// subtest that can run alone, and runs if the connection has those that it needs.
package backendtest

import (
	"crypto/rand"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"qdesk/backend"
)

// Traits are the ways in which systems rightly differ. The zero Traits ask the least.
type Traits struct {
	// Connect opens a connection that is closed when the test ends. Every call
	// reaches the same system, as separate processes would.
	Connect func(t *testing.T) backend.Conn
	// Settings are of the kind that Connect opens, and must give the same features.
	Settings backend.Settings
	claimed
	// OrderedAttributes come back in the order sent.
	OrderedAttributes bool
	// TextAttributesOnly systems have neither Number nor Binary attributes.
	TextAttributesOnly bool
	// KeepsIDs systems return group and dedup ids on any queue.
	KeepsIDs bool
	// LocalHold systems hold a message only within the connection that received
	// it: it counts in the depth until it is confirmed, and other readers can take it.
	LocalHold bool
	// PlainAttributes are one line of ASCII at most.
	PlainAttributes bool
	// LaggingRemoval systems may still deliver a message just after its removal, as a replica does.
	LaggingRemoval bool
	// NamelessDeadLetters systems do not say which queue a dead letter came from, as moto does not.
	NamelessDeadLetters bool
}

// claimed are the traits that a driver states in its [backend.Features], so that the suite tests its claims.
type claimed struct{ AnyBody, Ordered, TransactionalHold bool }

func claimsOf(t *testing.T, settings backend.Settings, conn backend.Conn) claimed {
	features := backend.FeaturesOf(conn)
	if told := backend.FeaturesOf(settings); told != features {
		t.Errorf("the settings give the features\n%+v\nand the connection\n%+v", told, features)
	}
	return claimed{features.WhyTextOnly == "", !features.Unordered, features.WhyHoldsEnd != ""}
}

// testCase runs on connections for which applies is true.
type testCase struct {
	name    string
	applies func(backend.Conn) bool
	run     func(*fixture)
}

func has[T any](conn backend.Conn) bool {
	_, ok := conn.(T)
	return ok
}

// Run runs every case that applies to the driver. So that no case drops out
// unseen, it holds the connection and its tails to the capabilities named: see [Pin].
func Run(t *testing.T, capabilities string, traits Traits) {
	probe := traits.Connect(t)
	traits.claimed = claimsOf(t, traits.Settings, probe)
	t.Run("Capabilities", func(t *testing.T) {
		f, holders := &fixture{T: t, Traits: traits, conn: probe}, []any{probe}
		if has[backend.Tailer](probe) {
			holders = append(holders, f.tail(f.topic()))
		}
		Pin(t, capabilities, holders...)
	})
	for _, c := range slices.Concat(queueCases, messageCases, claimCases, moveCases, topicCases, logCases, storeCases) {
		if !c.applies(probe) {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			c.run(&fixture{T: t, Traits: traits, conn: traits.Connect(t)})
		})
	}
}

// fixture is one case's test and connection.
type fixture struct {
	*testing.T
	Traits
	conn backend.Conn
}

// as returns a capability that the case's applies function has checked for.
func as[T any](f *fixture) T {
	f.Helper()
	capability, err := backend.As[T](f.conn, "run this case")
	f.must(err)
	return capability
}

// another is the same fixture on a connection of its own.
func (f *fixture) another() *fixture { return &fixture{T: f.T, Traits: f.Traits, conn: f.Connect(f.T)} }

// Must ends the test at the first error.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatalf("unexpected %s error: %v", backend.KindOf(err), err)
		}
	}
}

func (f *fixture) must(errs ...error) {
	f.Helper()
	Must(f, errs...)
}

// mustAll checks the outcome of a call that returns one error for each of n items.
func (f *fixture) mustAll(n int, errs []error) {
	f.Helper()
	if len(errs) != n {
		f.Fatalf("the outcomes of %d items are %v", n, errs)
	}
	f.must(errs...)
}

func (f *fixture) wantKind(what string, err error, want backend.Kind) {
	f.Helper()
	if got := backend.KindOf(err); got != want {
		f.Errorf("%s: error %v of kind %q, want %q", what, err, got, want)
	}
}

func (f *fixture) wantNotFound(what string, err error) {
	f.Helper()
	f.wantKind(what, err, backend.NotFound)
}

func (f *fixture) wantEqual(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// uniqueName is legal for a queue or topic on every system.
func uniqueName() string { return "QT_" + rand.Text()[:12] }

func numbered(n int) []backend.Message {
	messages := make([]backend.Message, n)
	for i := range messages {
		messages[i].Body = fmt.Appendf(nil, "message %04d", i)
	}
	return messages
}

func bodies(messages []backend.Message) []string {
	texts := make([]string, len(messages))
	for i, message := range messages {
		texts[i] = string(message.Body)
	}
	return texts
}

func receipts(messages []backend.Message) []string {
	texts := make([]string, len(messages))
	for i, message := range messages {
		texts[i] = message.Receipt
	}
	return texts
}

// longHold outlasts any case.
const longHold = 5 * time.Minute
