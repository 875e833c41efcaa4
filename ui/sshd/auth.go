package sshd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"charm.land/ssh"
	gossh "golang.org/x/crypto/ssh"
)

// maxAuthTries leaves room for an agent that holds many keys.
const maxAuthTries = 20

var errNoKey = errors.New("no public key was proved")

// authentication allows public keys only. Anybody can offer any public key, so
// an offer decides nothing: the identity is set once a signature has been verified.
func (c *connection) authentication(ssh.Context) *gossh.ServerConfig {
	return &gossh.ServerConfig{
		ServerVersion:           "SSH-2.0-qdesk",
		MaxAuthTries:            maxAuthTries,
		PublicKeyAuthAlgorithms: gossh.SupportedAlgorithms().PublicKeyAuths,
		PublicKeyCallback: func(_ gossh.ConnMetadata, key gossh.PublicKey) (*gossh.Permissions, error) {
			c.server.mu.Lock()
			users := c.server.roster
			c.server.mu.Unlock()
			_, err := users.identify(key, time.Now())
			return &gossh.Permissions{}, err
		},
		VerifiedPublicKeyCallback: func(
			_ gossh.ConnMetadata, key gossh.PublicKey, permissions *gossh.Permissions, _ string,
		) (*gossh.Permissions, error) {
			return permissions, c.logIn(key)
		},
		AuthLogCallback: c.noteAttempt,
	}
}

// logIn holds the server's lock, so that a reload comes wholly before it or sees the login.
func (c *connection) logIn(key gossh.PublicKey) error {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	now := time.Now()
	caller, err := c.server.roster.identify(key, now)
	if err != nil {
		return err
	}
	caller.Origin = c.origin()
	caller.Standing = c.server.standingOf(key, now)
	c.touch()
	granted := &login{key: key, at: now, caller: caller}
	c.login.Store(granted)
	expiry := time.AfterFunc(granted.timeLeft(), func() { c.end(errExpired) })
	context.AfterFunc(c.ctx, func() { expiry.Stop() })
	return nil
}

// noteAttempt reports a success at once. Of the failures it keeps the most telling, for when the client gives up.
func (c *connection) noteAttempt(client gossh.ConnMetadata, method string, err error) {
	c.spoke.Store(true)
	switch {
	case err == nil:
		c.server.options.OnLogin(c.login.Load().caller.User, c.origin(), nil)
	case method == "publickey":
		c.refusal = fmt.Errorf("login as %.64q: %.200w", client.User(), err)
	case c.refusal == nil:
		c.refusal = fmt.Errorf("login as %.64q: %w", client.User(), errNoKey)
	}
}
