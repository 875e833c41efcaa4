package sshd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	gossh "golang.org/x/crypto/ssh"

	"qdesk/admin/config"
	"qdesk/backend/backendtest"
	"qdesk/ui/sshd/sshtest"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is a server whose one user, ann, runs the small commands of handle.
type fixture struct {
	*Server
	t        *testing.T
	key      sshtest.Key
	settings config.SSH
	logins   chan string
	started  chan struct{}
	ended    chan error
	release  chan struct{}
}

func user(name string, keys ...string) config.SSHUser {
	return config.SSHUser{Name: name, Role: "viewer", Contexts: []string{"local"}, Keys: keys}
}

func only(users ...config.SSHUser) config.SSH { return config.SSH{Listen: "127.0.0.1:0", Users: users} }

func serve(t *testing.T, limits config.SSHLimits) *fixture {
	t.Helper()
	f := &fixture{
		t: t, key: sshtest.NewKey(t), logins: make(chan string, 64),
		started: make(chan struct{}, 8), ended: make(chan error, 8), release: make(chan struct{}),
	}
	f.settings = only(user("ann", f.key.Line))
	f.settings.Limits = limits
	var err error
	f.Server, err = Listen(Options{
		Settings: f.settings, StateDir: t.TempDir(), Handler: f.handle,
		OnLogin: func(user, _ string, refusal error) { f.logins <- fmt.Sprint(user, " ", refusal) },
	})
	backendtest.Must(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		backendtest.Must(t, f.Shutdown(ctx))
	})
	return f
}

func (f *fixture) handle(ctx context.Context, s Session) int {
	var err error
	switch append(s.Args, "console")[0] {
	case "who":
		fmt.Fprintln(s.Stdout, s.Caller.User, s.Caller.Role, s.Caller.Contexts == nil, s.Caller.Remote)
	case "show":
		fmt.Fprintf(s.Stdout, "%q %q\n", s.Args[1:], s.Environ)
		fmt.Fprint(s.Stderr, "warning")
		return 7
	case "panic":
		panic("on purpose")
	case "cat":
		f.started <- struct{}{}
		_, err = io.Copy(s.Stdout, s.Stdin)
		f.ended <- err
	case "flood":
		for err == nil {
			_, err = s.Stdout.Write(make([]byte, 1<<16))
		}
		<-ctx.Done()
		f.ended <- err
	case "wait", "linger":
		f.started <- struct{}{}
		<-ctx.Done()
		f.ended <- context.Cause(ctx)
		if s.Args[0] == "linger" {
			<-f.release
		}
	case "console":
		for ctx.Err() == nil {
			select {
			case size := <-s.Resizes:
				fmt.Fprintf(s.Stdout, "%dx%d\n", size.Width, size.Height)
			case <-ctx.Done():
			}
		}
	}
	return 0
}

func (f *fixture) dial() *sshtest.Client { return sshtest.Dial(f.t, f.Addr().String(), f.key) }

// begin starts a command whose stdin stays open, and waits until it runs.
func (f *fixture) begin(session *gossh.Session, command string) io.Writer {
	f.t.Helper()
	stdin, err := session.StdinPipe()
	backendtest.Must(f.t, errors.Join(err, session.Start(command)))
	receive(f.t, f.started)
	return stdin
}

func (f *fixture) socket() net.Conn {
	socket, err := new(net.Dialer).DialContext(f.t.Context(), "tcp", f.Addr().String())
	backendtest.Must(f.t, err)
	backendtest.Must(f.t, socket.SetDeadline(time.Now().Add(patience/2)))
	f.t.Cleanup(func() { _ = socket.Close() })
	return socket
}

func (f *fixture) waitForNoConnections() {
	f.t.Helper()
	backendtest.Eventually(f.t, "every connection to close", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return len(f.connections) == 0
	})
}

func contains[T any](t *testing.T, got T, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want %q in it", got, want)
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing arrived")
	}
	return value
}

func TestNoUsersNoServer(t *testing.T) {
	for _, settings := range []config.SSH{only(), only(user("ann"))} {
		_, err := Listen(Options{Settings: settings, StateDir: t.TempDir()})
		contains(t, err, "no users")
	}
}

func TestHostKeyIsMadeOnceAndPrivate(t *testing.T) {
	t.Chdir(t.TempDir())
	options := Options{Settings: only(user("ann", sshtest.NewKey(t).Line)), StateDir: filepath.Join(t.TempDir(), "new")}
	fingerprints := map[string]bool{}
	for range 2 {
		server, err := Listen(options)
		backendtest.Must(t, err)
		fingerprints[server.Fingerprint()] = true
		backendtest.Must(t, server.Shutdown(t.Context()))
	}
	if stray, _ := os.ReadDir("."); len(fingerprints) != 1 || len(stray) > 0 {
		t.Errorf("host keys %v, and %v in the working directory", fingerprints, stray)
	}
	path := filepath.Join(options.StateDir, hostKeyName)
	if runtime.GOOS != "windows" {
		info, err := os.Stat(path)
		backendtest.Must(t, err)
		contains(t, info.Mode(), "-rw-------")
		backendtest.Must(t, os.Chmod(path, 0o644))
		_, err = Listen(options)
		contains(t, err, "open to other users")
	}
	backendtest.Must(t, errors.Join(os.Chmod(path, 0o600), os.WriteFile(path, []byte("damaged"), 0o600)))
	_, err := Listen(options)
	contains(t, err, path)
}

func TestReloadEndsConnectionsWhoseAccessChanged(t *testing.T) {
	for name, change := range map[string]func(*config.SSHUser){
		"key":      func(u *config.SSHUser) { u.Keys = nil },
		"name":     func(u *config.SSHUser) { u.Name = "anne" },
		"role":     func(u *config.SSHUser) { u.Role = "admin" },
		"contexts": func(u *config.SSHUser) { u.Contexts = []string{"*"} },
	} {
		t.Run(name, func(t *testing.T) {
			f, key := serve(t, config.SSHLimits{}), sshtest.NewKey(t)
			ann, bob := user("ann", f.key.Line), user("bob", key.Line)
			backendtest.Must(t, f.Reload(only(ann, bob)))
			bystander, session := sshtest.Dial(t, f.Addr().String(), key), f.dial().Session()
			var stderr strings.Builder
			session.Stderr = &stderr
			f.begin(session, "wait")
			change(&ann)
			backendtest.Must(t, f.Reload(only(ann, bob)))
			contains(t, receive(t, f.ended), errRevoked.Error())
			contains(t, session.Wait(), "status 1")
			contains(t, stderr.String(), errRevoked.Error())
			contains(t, bystander.Run("who", ""), "bob")
			backendtest.Must(t, bystander.Close())
			f.waitForNoConnections()
		})
	}
}

func TestReloadKeepsUsersOnlyIfTheNewAreBroken(t *testing.T) {
	f := serve(t, config.SSHLimits{})
	open := f.dial()
	contains(t, f.Reload(only(user("bob", "nonsense"))), "not a public key")
	contains(t, open.Run("who", ""), "ann")
	contains(t, f.dial().Run("who", ""), "ann")
	backendtest.Must(t, f.Reload(only()))
	f.waitForNoConnections()
}

func TestShutdownCancelsSessionsAndWaitsForHandlers(t *testing.T) {
	f := serve(t, config.SSHLimits{})
	f.socket()
	f.begin(f.dial().Session(), "linger")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	contains(t, f.Shutdown(ctx), "deadline exceeded")
	contains(t, receive(t, f.ended), errStopping.Error())
	close(f.release)
	backendtest.Must(t, f.Shutdown(t.Context()))
}

func TestSilentHandshakeIsCutOff(t *testing.T) {
	f := serve(t, config.SSHLimits{Handshake: 50 * time.Millisecond})
	_, err := io.ReadAll(f.socket())
	backendtest.Must(t, err)
}

func TestConnectionsAndSessionsAreLimited(t *testing.T) {
	f := serve(t, config.SSHLimits{Connections: 1, Sessions: 1})
	client := f.dial()
	client.Session()
	_, err := client.NewSession()
	contains(t, err, "no more sessions")
	_, err = sshtest.Try(t, f.Addr().String(), gossh.PublicKeys(f.key))
	contains(t, err, "handshake failed")
	backendtest.Must(t, client.Close())
	f.waitForNoConnections()
	contains(t, f.dial().Run("who", ""), "ann")
}

func TestIdlenessEndsConsolesButNotCommands(t *testing.T) {
	f := serve(t, config.SSHLimits{Idle: time.Second})
	busy := f.dial()
	f.begin(busy.Session(), "wait")
	console := f.dial().Session()
	backendtest.Must(t, console.RequestPty("xterm", 24, 80, nil))
	f.begin(console, "wait")
	contains(t, console.Wait(), "status 1")
	contains(t, receive(t, f.ended), errIdle.Error())
	contains(t, busy.Run("who", ""), "ann")
}

// mutedSocket drops what the client sends once it is muted, like a network that has gone.
type mutedSocket struct {
	net.Conn
	muted context.Context
}

func (s mutedSocket) Write(data []byte) (int, error) {
	if s.muted.Err() != nil {
		return len(data), nil //nolint:nilerr // The loss is silent.
	}
	return s.Conn.Write(data)
}

func TestVanishedClientIsCutOff(t *testing.T) {
	f := serve(t, config.SSHLimits{Stall: time.Second})
	muted, mute := context.WithCancel(t.Context())
	defer mute()
	socket := f.socket()
	backendtest.Must(t, socket.SetDeadline(time.Time{}))
	conn, channels, requests, err := gossh.NewClientConn(mutedSocket{socket, muted}, "", sshtest.Config(gossh.PublicKeys(f.key)))
	backendtest.Must(t, err)
	session, err := gossh.NewClient(conn, channels, requests).NewSession()
	backendtest.Must(t, err)
	f.begin(session, "wait")
	mute()
	contains(t, receive(t, f.ended), errGone.Error())
	f.waitForNoConnections()
}
