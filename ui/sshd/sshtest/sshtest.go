// Package sshtest is an SSH client for tests of a server on loopback.
package sshtest

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"qdesk/ui"
	"qdesk/ui/uitest"
)

// Key is a user's key pair.
type Key struct {
	ssh.Signer
	// Line is the public key, as the settings take it.
	Line string
}

// NewKey makes a key.
func NewKey(t testing.TB) Key {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	signer, err := ssh.NewSignerFromKey(private)
	if err != nil {
		t.Fatal(err)
	}
	return Key{signer, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))}
}

// Client is a connection that has logged in. It is closed when the test ends.
type Client struct {
	*ssh.Client
	t testing.TB
}

// Config logs in under a name that is nobody's, and trusts any host key.
func Config(methods ...ssh.AuthMethod) *ssh.ClientConfig {
	return &ssh.ClientConfig{User: "anybody", Auth: methods, HostKeyCallback: ssh.InsecureIgnoreHostKey()}
}

// Try logs in, and returns the refusal if there is one.
func Try(t testing.TB, address string, methods ...ssh.AuthMethod) (*Client, error) {
	client, err := ssh.Dial("tcp", address, Config(methods...))
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = client.Close() })
	return &Client{client, t}, nil
}

// Dial logs in with a key, or fails the test.
func Dial(t testing.TB, address string, key ssh.Signer) *Client {
	t.Helper()
	client, err := Try(t, address, ssh.PublicKeys(key))
	if err != nil {
		t.Fatalf("log in: %v", err)
	}
	return client
}

// Session opens a session, or fails the test.
func (c *Client) Session() *ssh.Session {
	c.t.Helper()
	session, err := c.NewSession()
	if err != nil {
		c.t.Fatalf("open a session: %v", err)
	}
	return session
}

// Result is what a command printed, and its exit code.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command without a terminal.
func (c *Client) Run(command, stdin string) Result {
	c.t.Helper()
	session := c.Session()
	defer session.Close()
	var stdout, stderr strings.Builder
	session.Stdin, session.Stdout, session.Stderr = strings.NewReader(stdin), &stdout, &stderr
	code, err := 0, session.Run(command)
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		code = exit.ExitStatus()
	} else if err != nil && !errors.Is(err, io.EOF) { // EOF: the command left stdin unread.
		c.t.Fatalf("run %.80q: %v", command, err)
	}
	return Result{stdout.String(), stderr.String(), code}
}

// Console opens the console on an emulated terminal. environ holds NAME=value pairs to send.
func (c *Client) Console(size ui.Size, environ ...string) *uitest.Console {
	c.t.Helper()
	session := c.Session()
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if err := session.Setenv(name, value); err != nil {
			c.t.Fatalf("send %s: %v", variable, err)
		}
	}
	return uitest.Start(c.t, size, func(ctx context.Context, terminal ui.Terminal) error {
		defer session.Close()
		session.Stdin, session.Stdout, session.Stderr = terminal.Input, terminal.Output, terminal.Output
		first := <-terminal.Resizes
		if err := errors.Join(session.RequestPty("xterm-256color", first.Height, first.Width, nil),
			session.Shell()); err != nil {
			return err
		}
		ended := make(chan error, 1)
		go func() { ended <- session.Wait() }()
		for {
			select {
			case next := <-terminal.Resizes:
				_ = session.WindowChange(next.Height, next.Width)
			case <-ctx.Done():
				return nil
			case <-ended:
				return nil
			}
		}
	})
}
