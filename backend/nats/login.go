package nats

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"qdesk/backend"
)

// The pause between rounds of reconnection grows, up to the longest, while logins are refused.
const (
	reconnectPause    = 2 * time.Second
	longestLoginPause = 15 * time.Second
)

// reconnectDelay is given the number of rounds that have failed.
func (c *Conn) reconnectDelay(rounds int) time.Duration {
	if c.refusals.ofLogin() != nil {
		return min(time.Duration(rounds)*reconnectPause/2, longestLoginPause)
	}
	// The jitter keeps the clients of a server that restarts from coming all at once.
	return reconnectPause/2 + rand.N(reconnectPause/2)
}

// login gives the client credentials that are read anew for each reconnection, as it does itself with a file of them.
func (s *Settings) login(ctx context.Context, conn *Conn) ([]nats.Option, error) {
	switch {
	case s.CredsFile != "":
		return []nats.Option{nats.UserCredentials(string(s.CredsFile))}, nil
	case s.User != "":
		password, err := renewing(ctx, conn, s.Password)
		return []nats.Option{nats.UserInfoHandler(func() (string, string) { return s.User, password() })}, err
	case s.Token.Given():
		token, err := renewing(ctx, conn, s.Token)
		return []nats.Option{nats.TokenHandler(token)}, err
	case s.NKey.Given():
		return s.nkeyLogin(ctx, conn)
	}
	return nil, nil
}

// renewing reveals a secret now, and again for each login after the first connection.
// If that fails, the last one is tried.
func renewing(ctx context.Context, conn *Conn, secret backend.Secret) (func() string, error) {
	value, err := secret.Reveal(ctx)
	return func() string {
		if !conn.opened.Load() {
			return value
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTimeout)
		defer cancel()
		if fresh, err := secret.Reveal(ctx); err == nil {
			value = fresh
		} else {
			conn.log.Warn("read a secret again", "error", err)
		}
		return value
	}, err
}

func (s *Settings) nkeyLogin(ctx context.Context, conn *Conn) ([]nats.Option, error) {
	seed, err := renewing(ctx, conn, s.NKey)
	if err != nil {
		return nil, err
	}
	_, public, err := parseSeed(seed())
	sign := func(nonce []byte) ([]byte, error) {
		pair, public, err := parseSeed(seed())
		if err != nil {
			return nil, err
		}
		if conn.opened.Load() {
			// The client has no callback for the public key. It holds its lock here, and uses a new key from its next try.
			conn.nc.Opts.Nkey = public
		}
		return pair.Sign(nonce)
	}
	return []nats.Option{nats.Nkey(public, sign)}, err
}

func parseSeed(seed string) (pair nkeys.KeyPair, public string, err error) {
	if pair, err = nkeys.ParseDecoratedUserNKey([]byte(seed)); err != nil {
		return nil, "", backend.Errorf(backend.Denied, "nkey is not a user's seed, which starts with SU")
	}
	public, err = pair.PublicKey()
	return pair, public, err
}
