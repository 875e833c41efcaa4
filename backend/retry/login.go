package retry

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"qdesk/backend"
)

// commandPause spaces the runs of a program that gives a password, which polling would start every second.
const commandPause = 10 * time.Second

// ErrLoginRefused is inside every error of a [Login] whose password was refused.
var ErrLoginRefused = errors.New("login refused; not retrying")

type askedKey struct{}

// Asked marks work that an operator asked for at that time. A login that was
// refused before then is tried once more, however many calls carry the mark.
func Asked(ctx context.Context, at time.Time) context.Context {
	return context.WithValue(ctx, askedKey{}, at)
}

type unbiddenKey struct{}

// Unbidden marks work that nobody asked for. It is tried [Once], and sends only a password that has been accepted.
func Unbidden(ctx context.Context) context.Context {
	return context.WithValue(Once(ctx), unbiddenKey{}, true)
}

// Login guards an account that wrong passwords can lock. A password that was
// refused is not sent again until the secret changes or an operator asks.
type Login struct {
	secret backend.Secret
	// turn is a lock that a waiter can give up on. It also guards password and readAt.
	turn     chan struct{}
	password string
	readAt   time.Time

	mu      sync.Mutex
	refused refusal
	// proven is the password that was last accepted, or nil if one has been refused since.
	proven *string
}

type refusal struct {
	password string
	at       time.Time
	err      error
}

// NewLogin guards the logins made with a secret.
func NewLogin(secret backend.Secret) *Login {
	return &Login{secret: secret, turn: make(chan struct{}, 1)}
}

// Try calls attempt with the password, unless that is known to be wrong. Attempts take turns, so that
// parallel calls cost one refusal between them. An attempt that is refused calls [Login.Refused].
func (l *Login) Try(ctx context.Context, attempt func(password string) error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return backend.Describe(fmt.Errorf("wait for the login: %w", ctx.Err()))
	}
	l.mu.Lock()
	refused, proven := l.refused, l.proven
	l.mu.Unlock()
	if ctx.Value(unbiddenKey{}) != nil && l.secret.Given() {
		if proven == nil {
			return backend.Errorf(backend.Denied, "the password has not been accepted yet")
		}
		return attempt(*proven)
	}
	asked, _ := ctx.Value(askedKey{}).(time.Time)
	outdated := time.Since(l.readAt) >= commandPause || asked.After(l.readAt) || refused.at.After(l.readAt)
	if outdated || len(l.secret.Command) == 0 {
		password, err := l.secret.Reveal(ctx)
		if err != nil {
			return err
		}
		l.password, l.readAt = password, time.Now()
	}
	// A file is empty for a moment while it is being rewritten.
	unchanged := l.password == refused.password || l.password == ""
	if refused.err != nil && unchanged && !asked.After(refused.at) {
		return refused.err
	}
	return attempt(l.password)
}

// Accepted forgets a refusal, once the same password has worked.
func (l *Login) Accepted(password string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.proven = &password
	if l.refused.password == password {
		l.refused = refusal{}
	}
}

// Refused records that the server turned a password down, and returns the error to report.
func (l *Login) Refused(password string, cause error) error {
	described := backend.Describe(cause)
	err := backend.Errorf(backend.Denied, "%w: %s", ErrLoginRefused, described.Message).
		WithVendorCode(described.VendorCode).
		WithHint("%s; more tries could lock the account, so the next comes when the password changes, or on ctrl+r",
			described.Hint)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refused, l.proven = refusal{password, time.Now(), err}, nil
	return err
}
