package nats

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

const (
	// maxRefusals bounds the subjects that are remembered. Each matters only to the calls under way.
	maxRefusals = 1024
	// refusalLead is how long before a round trip the subscription that it confirms may have been refused.
	refusalLead = time.Second
	// inboxSubscription stands for any reply subject, since each call has its own.
	inboxSubscription = "Subscription to an inbox"
)

var (
	refusedOperation = regexp.MustCompile(`(Publish|Subscription) to (".*?")(?: |$)`)
	domainPrefix     = regexp.MustCompile(`^"\$JS\.[^.]+\.API\.`)
)

// refusals are what the server has forbidden. It says so out of band, and never answers the request itself.
type refusals struct {
	mu sync.Mutex
	// operations are keyed in the server's words, such as: Publish to "a.b".
	operations map[string]refusal
	// newest is the client's own error for the last of them.
	newest error
	login  refusal
}

type refusal struct {
	at  time.Time
	err error
}

func publishTo(subject string) string { return publishToQuoted(strconv.Quote(subject)) }

// publishToQuoted leaves out a domain, as the domain's own servers do before they check a subject.
func publishToQuoted(subject string) string {
	return "Publish to " +
		strings.Replace(domainPrefix.ReplaceAllLiteralString(subject, `"$JS.API.`), `"$JS.API.$KV.`, `"$KV.`, 1)
}

func subscriptionTo(subject string) string { return "Subscription to " + strconv.Quote(subject) }

// note takes any error that the client reports out of band.
func (r *refusals) note(err error, inbox string) {
	if !errors.Is(err, nats.ErrPermissionViolation) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.newest = err
	match := refusedOperation.FindStringSubmatch(err.Error())
	if match == nil {
		return
	}
	operation, words := match[1]+" to "+match[2], "subscribe to "+match[2]
	hint := "allow that subject in the user's permissions on the server"
	if match[1] == "Publish" {
		operation, words = publishToQuoted(match[2]), "publish to "+match[2]
	} else if strings.HasPrefix(match[2], `"`+inbox+".") {
		operation, words = inboxSubscription, `subscribe to "`+inbox+`.>", so it cannot hear what became of a request`
		hint = "set inbox_prefix in the context to the prefix that this login has for replies, or " + hint
	}
	if r.operations == nil || len(r.operations) >= maxRefusals {
		r.operations = map[string]refusal{}
	}
	r.operations[operation] = refusal{
		time.Now(), backend.Errorf(backend.Denied, "%w: this login may not %s", nats.ErrPermissionViolation, words).
			WithHint("%s", hint),
	}
}

// since returns the refusal of any of the operations, if one has come since then.
func (r *refusals) since(then time.Time, operations ...string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, operation := range operations {
		if refused := r.operations[operation]; refused.err != nil && !refused.at.Before(then) {
			return refused.err
		}
	}
	return nil
}

// hasNoted reports whether the client's last error, of which it tells in its own time, needs no waiting for.
func (r *refusals) hasNoted(last error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !errors.Is(last, nats.ErrPermissionViolation) || errors.Is(last, r.newest)
}

// noteLogin takes the reason why a reconnection failed, and keeps it unless it is a mere outage.
func (r *refusals) noteLogin(err error) {
	failure := backend.Describe(translate(err, "log in again"))
	if failure.Kind == backend.Invalid || errors.Is(err, nats.ErrAccountAuthExpired) {
		failure.Kind = backend.Denied
	}
	if failure.Kind == backend.Denied {
		r.setLogin(failure)
	}
}

func (r *refusals) setLogin(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.login = refusal{time.Now(), err}
}

// ofLogin is why the last round of logins failed, or nil if no server refused one.
func (r *refusals) ofLogin() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.login.at) > longestLoginPause+reconnectPause {
		return nil
	}
	return r.login.err
}

// awaitSubscribed returns once the server has taken or refused a subscription that was just made.
func (c *Conn) awaitSubscribed(ctx context.Context, subject string) error {
	return c.roundTrip(ctx, time.Now().Add(-refusalLead), subscriptionTo(subject))
}

// roundTrip returns once the server has dealt with all that was sent, with its refusal of any of the operations.
func (c *Conn) roundTrip(ctx context.Context, began time.Time, operations ...string) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err := promptly(ctx, func() (struct{}, error) {
		err := c.nc.FlushWithContext(ctx)
		for err == nil && !c.refusals.hasNoted(c.nc.LastError()) {
			err = backend.Pause(ctx, time.Millisecond)
		}
		return struct{}{}, err
	})
	switch {
	case errors.Is(err, nats.ErrConnectionClosed):
		return errInterrupted
	case err != nil:
		return err
	}
	return c.refusals.since(began, operations...)
}
