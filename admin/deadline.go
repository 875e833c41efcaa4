package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"qdesk/backend"
)

// errAbandoned ends a call that did not come back when it was told to stop.
var errAbandoned = errors.New("a request is still unanswered, so how far it came is unknown")

// within runs work under the core's grace, and stops waiting for it soon after that has run out. Most
// calls end with their context; this is for those that cannot, such as one inside a vendor's library.
func (c *Call) within(ctx context.Context, work func(context.Context) error) error {
	if c.Action.Hosts {
		return work(ctx)
	}
	length := cmp.Or(c.Core.grace, backend.DefaultGrace)
	ctx, end := backend.WithGrace(ctx, length)
	var err error
	var panicked any
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer end()
		defer func() { panicked = recover() }()
		err = work(ctx)
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(length + length/6):
			c.gate.closed.Store(true)
			return backend.Errorf(backend.Unknown, "%w: %w", ctx.Err(), errAbandoned).WithHint("look before trying again")
		}
	}
	if panicked != nil {
		panic(panicked) // the front end's goroutine is the one that recovers
	}
	return err
}

// gate keeps an abandoned call from the front end. Above all, its Show must fail, or a get would remove what nobody saw.
type gate struct {
	Output
	closed atomic.Bool
}

func (g *gate) Show(result Result) error {
	if g.closed.Load() {
		return errAbandoned
	}
	return g.Output.Show(result)
}

func (g *gate) Note(text string) {
	if !g.closed.Load() {
		g.Output.Note(text)
	}
}

func (g *gate) Progress(progress Progress) {
	if !g.closed.Load() {
		g.Output.Progress(progress)
	}
}

// plainly has the operator's words for those of Go and of the clients' libraries.
var plainly = strings.NewReplacer(
	"context deadline exceeded", "no answer in time", "context canceled", "interrupted", "nats: timeout", "no answer in time", "nats: ", "",
)

// failure says which command an error belongs to and, where a system was silent or away, which one that is.
func (c *Call) failure(err error, reached []string) error {
	if err == nil {
		return nil
	}
	described := backend.Describe(fmt.Errorf("%s: %w", c.Action.Command, err))
	if coder, ok := c.Core.CurrentConn(c.Context).(backend.ErrorCoder); ok {
		described.Code = coder.ErrorCode(c.Action.Command, described)
	}
	if described.Kind == backend.NotFound {
		described.Hint = c.hintAtMissing(described)
	}
	timedOut := errors.Is(err, context.DeadlineExceeded)
	if described.Hint == "" && timedOut {
		described.Hint = "check the connection, or raise --timeout"
	}
	described.Message = plainly.Replace(described.Message)
	if timedOut || wentUnanswered(err) {
		described.Message += c.addresses(reached)
	}
	return described
}

// wentUnanswered looks under a kind such as Partial, which says how far a call came and not why.
func wentUnanswered(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if kind := backend.KindOf(err); kind == backend.Unreachable || kind == backend.Unknown {
			return true
		}
	}
	return false
}

// addresses is such as " (prod is at eu-west-1)".
func (c *Call) addresses(contexts []string) string {
	if len(contexts) == 0 {
		contexts = append([]string{c.Context}, c.Args[toContext]...)
	}
	var places []string
	for _, name := range contexts {
		if settings, err := c.Core.Context(c.Caller, name); err == nil {
			if place := name + ": " + settings.Connection.Address(); !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	if len(places) == 0 {
		return ""
	}
	return " (" + strings.Join(places, "; ") + ")"
}
