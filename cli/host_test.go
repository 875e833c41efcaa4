package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend/all"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/ui"
	"qdesk/ui/sshd"
	"qdesk/ui/sshd/sshtest"
	"qdesk/ui/uitest"
)

const hostSettings = `
embedded_engine: {fsync: false}
contexts: {prod: %[1]s, test: %[1]s, qm1: %[2]s}
nodes:
  out: {kind: output, subject: ORDERS.NEW, delivery: certified, cm_name: SENDER, add_listeners: [BILLING]}
  worker: {kind: input, subject: WORK, delivery: distributed_queue, cm_name: WORKERS, to: {queue: work}}
ssh:
  listen: 127.0.0.1:0
  users:
    - {name: viewer, role: viewer, contexts: [local, prod, qm1], keys: [%[3]q]}
    - {name: operator, role: operator, contexts: [local, prod, qm1], keys: [%[4]q]}
    - {name: admin, role: admin, contexts: [local, prod, qm1], keys: [%[5]q]}
    - {name: outsider, role: admin, contexts: [test], keys: [%[6]q]}
`

var standard = ui.Size{Width: 100, Height: 24}

// host serves SSH on a real engine, with doubles of AWS and of a queue manager.
type host struct {
	t       testing.TB
	core    *admin.Core
	aws     *awstest.Server
	address string
	keys    map[string]sshtest.Key
	clients map[string]*sshtest.Client
	// sessions counts the handlers that have not returned.
	sessions atomic.Int64
}

func newHost(t testing.TB) *host {
	t.Helper()
	h := &host{t: t, aws: awstest.Start(t), keys: map[string]sshtest.Key{}, clients: map[string]*sshtest.Client{}}
	h.aws.SetMaxWait(20 * time.Millisecond)
	h.aws.CreateQueue("orders", nil)
	h.aws.CreateQueue("replies", nil)
	mq := resttest.Start(t)
	mq.Manager.Must(t, "DEFINE QLOCAL(ORDERS)", "DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('far(1414)') XMITQ(QM2)")

	values := []any{h.aws.SettingsYAML(), mq.Settings()}
	for _, user := range []string{"viewer", "operator", "admin", "outsider"} {
		h.keys[user] = sshtest.NewKey(t)
		values = append(values, h.keys[user].Line)
	}
	settings, err := config.Parse(strings.NewReader(fmt.Sprintf(hostSettings, values...)), config.InHome(natstest.Dir(t)), all.Drivers())
	check(t, err)
	running, err := engine.Start(settings.EngineConfig())
	check(t, err)
	h.core = admin.New(admin.Options{Settings: settings, Actions: actions.Table(all.Drivers()), HostsNodes: true, Jobs: true})
	t.Cleanup(func() { check(t, errors.Join(h.core.Close(), running.Close())) })

	// The server's own flags must not show through.
	handler := (&invocation{flags: globalFlags{context: "qm1", yes: true, output: formatCSV}}).remoteHandler(h.core)
	server, err := sshd.Listen(sshd.Options{
		Settings: *settings.SSH, StateDir: t.TempDir(), OnLogin: h.core.RecordLogin, Log: h.core.Logger("ssh"),
		Handler: func(ctx context.Context, session sshd.Session) int {
			h.sessions.Add(1)
			defer h.sessions.Add(-1)
			return handler(ctx, session)
		},
	})
	check(t, err)
	t.Cleanup(func() { check(t, server.Shutdown(context.Background())) })
	h.address = server.Addr().String()
	return h
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (h *host) dial(user string) *sshtest.Client { return sshtest.Dial(h.t, h.address, h.keys[user]) }

// openQueues starts a user's console and goes to Queues.
func (h *host) openQueues(user string, environ ...string) *uitest.Console {
	h.t.Helper()
	console := h.dial(user).Console(standard, environ...)
	console.WaitFor("Overview")
	console.Press("2")
	console.WaitFor("Queues (")
	return console
}

// expect runs a command without a terminal, checks its exit code and a part of its stderr, and returns its stdout.
func (h *host) expect(user, line, stdin string, code int, complaint string) string {
	h.t.Helper()
	if h.clients[user] == nil {
		h.clients[user] = h.dial(user)
	}
	result := h.clients[user].Run(line, stdin)
	if result.Code != code || !strings.Contains(result.Stderr, complaint) {
		h.t.Errorf("%s: %s: exit %d with %q, want %d with %q", user, line, result.Code, result.Stderr, code, complaint)
	}
	return result.Stdout
}

// pty is a session on a terminal that keeps the bare bytes that it is sent.
type pty struct {
	t       testing.TB
	client  *sshtest.Client
	session *ssh.Session
	keys    io.Writer
	arrived chan struct{}

	mu     sync.Mutex
	output strings.Builder
}

// onPTY runs a command, or the console for none, on a connection of its own.
func (h *host) onPTY(user, line string) *pty {
	h.t.Helper()
	p := &pty{t: h.t, client: h.dial(user), arrived: make(chan struct{}, 1)}
	p.session = p.client.Session()
	keys, err := p.session.StdinPipe()
	p.keys, p.session.Stdout, p.session.Stderr = keys, p, p
	check(h.t, errors.Join(err, p.session.RequestPty("xterm-256color", standard.Height, standard.Width, nil), p.session.Start(line)))
	return p
}

func (p *pty) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case p.arrived <- struct{}{}:
	default:
	}
	return p.output.Write(data)
}

func (p *pty) received() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// answer sends keys, and waits until what comes after them holds a text.
func (p *pty) answer(keys, text string) {
	p.t.Helper()
	before := len(p.received())
	_, err := io.WriteString(p.keys, keys)
	check(p.t, err)
	p.waitFrom(before, text)
}

func (p *pty) waitFor(text string) {
	p.t.Helper()
	p.waitFrom(0, text)
}

func (p *pty) waitFrom(offset int, text string) {
	p.t.Helper()
	for timeout := time.After(20 * time.Second); !strings.Contains(p.received()[offset:], text); {
		select {
		case <-p.arrived:
		case <-timeout:
			p.t.Fatalf("waited for %q in %q", text, p.received()[offset:])
		}
	}
}

func (p *pty) expectExit(want int) {
	p.t.Helper()
	code, err := 0, p.session.Wait()
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		code, err = exit.ExitStatus(), nil
	}
	if err != nil || code != want {
		p.t.Fatalf("exit %d (%v), want %d, after %q", code, err, want, p.received())
	}
}
