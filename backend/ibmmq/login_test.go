package ibmmq_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/backend/retry"
)

// account is one way to log in, with a password in a file.
type account struct {
	conn    backend.Conn
	manager *mqtest.QueueManager
	tries   func() int
}

func (a account) put(ctx context.Context) error {
	sent, err := a.conn.(backend.Sender).Send(ctx, "Q", []backend.Message{{Body: []byte("x")}})
	if err != nil {
		return err
	}
	return sent[0].Err
}

func openAccount(t *testing.T, settings *ibmmq.Settings) backend.Conn {
	conn, err := settings.Open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func restAccount(token, messaging bool) func(*testing.T, backend.Secret) account {
	return func(t *testing.T, password backend.Secret) account {
		web := resttest.Start(t)
		settings := &ibmmq.Settings{QueueManager: mqtest.Name, User: resttest.Operator, Password: password, REST: web.Config()}
		tries := func() int { return web.Requests("", "") }
		if messaging {
			settings.Password = backend.Secret{Literal: resttest.Password}
			settings.REST.MessagingUser, settings.REST.MessagingPassword = resttest.Application, password
			tries = func() int { return web.Requests("POST", "/message") }
		}
		if token {
			settings.REST.Login = rest.LoginToken
			tries = func() int { return web.Requests("POST", "/login") }
		}
		conn := openAccount(t, settings)
		if messaging { // the other user's login is good, and is no try of this one
			if _, err := conn.(backend.QueueLister).ListQueues(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		before := tries()
		return account{conn, web.Manager, func() int { return tries() - before }}
	}
}

func mqiAccount(t *testing.T, password backend.Secret) account {
	manager := mqtest.New(t)
	manager.RequireLogin("ops", resttest.Password)
	settings := ibmmq.DriverWith(manager.Connect).NewSettings().(*ibmmq.Settings)
	settings.QueueManager, settings.User, settings.Password = mqtest.Name, "ops", password
	settings.MQI = mqi.Config{Channel: "OPS", Connection: "127.0.0.1(1414)"}
	return account{openAccount(t, settings), manager, func() int { return manager.Calls(mqtest.VerbConnect) }}
}

func TestAWrongPasswordIsTriedOnce(t *testing.T) {
	for name, open := range map[string]func(*testing.T, backend.Secret) account{
		"basic": restAccount(false, false), "token": restAccount(true, false),
		"messaging user": restAccount(false, true), "messaging token": restAccount(true, true), "mqi": mqiAccount,
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "password")
			setPassword := func(password string) {
				if err := os.WriteFile(file, []byte(password), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			setPassword("wrong")
			a := open(t, backend.Secret{File: backend.Path(file)})
			a.manager.Must(t, "DEFINE QLOCAL(Q)")
			expectTries := func(ctx context.Context, want int) {
				t.Helper()
				var calls sync.WaitGroup
				for range 10 {
					calls.Go(func() {
						if err := a.put(ctx); backend.KindOf(err) != backend.Denied || !errors.Is(err, retry.ErrLoginRefused) {
							t.Errorf("got %v", err)
						}
					})
				}
				calls.Wait()
				if tries := a.tries(); tries != want {
					t.Fatalf("%d tries, want %d", tries, want)
				}
			}
			expectTries(t.Context(), 1)
			expectTries(t.Context(), 1)
			asked := retry.Asked(t.Context(), time.Now())
			expectTries(asked, 2)
			expectTries(asked, 2)
			setPassword("")
			expectTries(t.Context(), 2)
			setPassword("wrong too")
			expectTries(t.Context(), 3)

			setPassword(resttest.Password)
			a.manager.Deny("Q", mqtest.Put)
			if err := a.put(t.Context()); backend.KindOf(err) != backend.Denied || errors.Is(err, retry.ErrLoginRefused) {
				t.Errorf("a missing authority gave %v", err)
			}
			a.manager.AllowAll()
			if err := a.put(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}
