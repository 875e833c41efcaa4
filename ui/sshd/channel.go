package sshd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/anmitsu/go-shlex"
	gossh "golang.org/x/crypto/ssh"

	"qdesk/ui"
)

const (
	exitFailed = 1
	exitUsage  = 2
	// resizeBacklog is how far a handler may lag before it loses the oldest sizes.
	resizeBacklog = 256
)

var (
	// clientVariables describe a terminal. Others could steer the server.
	clientVariables = []string{
		"TERM", "COLORTERM", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "TERM_PROGRAM", "LANG", "LC_ALL", "LC_CTYPE",
	}
	// plainValue has no slash, since TERM names a terminfo file.
	plainValue = regexp.MustCompile(`^[\w.@+ -]*$`)
)

// channel is the SSH side of one Session.
type channel struct {
	conn   *connection
	stream gossh.Channel
	ctx    context.Context
	cancel context.CancelCauseFunc
	// closed is closed once the client has closed its side, or gone.
	closed chan struct{}
	work   sync.WaitGroup

	// These are settled before the handler starts.
	started bool
	environ map[string]string
	resizes chan ui.Size
}

func (ch *channel) serve(requests <-chan *gossh.Request) {
	for request := range requests {
		if request.Type != "shell" && request.Type != "exec" {
			_ = request.Reply(ch.grant(request), nil)
			continue
		}
		var command struct{ Line string }
		ok := !ch.started && (request.Type == "shell" || gossh.Unmarshal(request.Payload, &command) == nil)
		_ = request.Reply(ok, nil)
		if ok {
			ch.started = true
			ch.conn.touch()
			ch.work.Go(func() { ch.exit(ch.run(command.Line)) })
		}
	}
	ch.cancel(errGone)
	close(ch.closed)
	ch.work.Wait()
}

// grant refuses whatever it does not know: subsystems, and agent and X11 forwarding among them.
func (ch *channel) grant(request *gossh.Request) bool {
	switch request.Type {
	case "env":
		var variable struct{ Name, Value string }
		return !ch.started && gossh.Unmarshal(request.Payload, &variable) == nil && ch.setenv(variable.Name, variable.Value)
	case "pty-req":
		return !ch.started && ch.resizes == nil && ch.conn.login.Load().permitsTerminal() && ch.openTerminal(request.Payload)
	case "window-change":
		var window struct{ Columns, Rows, Width, Height uint32 }
		if ch.resizes == nil || gossh.Unmarshal(request.Payload, &window) != nil {
			return false
		}
		ch.resize(window.Columns, window.Rows)
		return true
	}
	return false
}

func (ch *channel) setenv(name, value string) bool {
	ok := slices.Contains(clientVariables, name) && len(value) <= int(ch.conn.limits.EnvBytes) &&
		plainValue.MatchString(value)
	if ok {
		ch.environ[name] = value
	}
	return ok
}

// openTerminal emulates one: no device is opened on the server.
func (ch *channel) openTerminal(payload []byte) bool {
	var terminal struct {
		Name                         string
		Columns, Rows, Width, Height uint32
		Modes                        string
	}
	if gossh.Unmarshal(payload, &terminal) != nil || !ch.setenv("TERM", terminal.Name) {
		return false
	}
	ch.resizes = make(chan ui.Size, resizeBacklog)
	ch.resize(terminal.Columns, terminal.Rows)
	return true
}

// resize never blocks. A client that does not know its size sends zeros.
func (ch *channel) resize(columns, rows uint32) {
	if len(ch.resizes) == cap(ch.resizes) {
		select {
		case <-ch.resizes:
		default:
		}
	}
	ch.resizes <- ui.Size{
		Width:  int(min(cmp.Or(columns, 80), uint32(ch.conn.limits.Columns))),
		Height: int(min(cmp.Or(rows, 24), uint32(ch.conn.limits.Rows))),
	}
}

func (ch *channel) run(line string) (code int) {
	session := Session{
		Caller: ch.conn.login.Load().caller, Resizes: ch.resizes,
		Stdout: ch.output(ch.stream), Stderr: ch.output(ch.stream.Stderr()),
	}
	defer func() {
		if cause := recover(); cause != nil {
			ch.conn.server.options.Log.Error("a session panicked", "user", session.Caller.User, "panic", cause, "stack",
				string(debug.Stack()))
			code = complain(session.Stderr,
				errors.New("this session met an internal error; the server's log has it"), exitFailed)
		}
	}()
	var err error
	if session.Args, err = ch.split(line); err != nil {
		return complain(session.Stderr, err, exitUsage)
	}
	for name, value := range ch.environ {
		session.Environ = append(session.Environ, name+"="+value)
	}
	slices.Sort(session.Environ)
	if ch.resizes == nil {
		ch.conn.commands.Add(1)
		defer ch.conn.commands.Add(-1)
		defer ch.conn.touch()
	}
	if ch.ctx.Err() == nil {
		session.Stdin = ch.input()
		code = ch.conn.server.options.Handler(ch.ctx, session)
	}
	if cause := context.Cause(ch.ctx); cause != nil {
		return complain(session.Stderr, cause, cmp.Or(code, exitFailed))
	}
	return code
}

func complain(stderr io.Writer, err error, code int) int {
	_, _ = fmt.Fprintln(stderr, "qdesk:", err)
	return code
}

// split reads quotes as a shell would, and expands nothing.
func (ch *channel) split(line string) ([]string, error) {
	if limit := ch.conn.limits.CommandBytes; int64(len(line)) > int64(limit) {
		return nil, fmt.Errorf("the command is longer than the limit of %d bytes; send large input on stdin", limit)
	}
	args, err := shlex.Split(line, true)
	if err != nil {
		return nil, errors.New("the command ends inside quotes or after a backslash")
	}
	return args, nil
}

func (ch *channel) exit(code int) {
	ch.hangUp(func() {
		_ = ch.stream.CloseWrite()
		_, _ = ch.stream.SendRequest("exit-status", false, gossh.Marshal(struct{ Code uint32 }{uint32(code)}))
	})
}

// hangUp closes the channel after its last words. A client that does not close its side loses the whole connection.
func (ch *channel) hangUp(lastWords func()) {
	ch.cancel(errGone)
	unanswered := time.AfterFunc(ch.conn.limits.Stall, ch.conn.cut)
	defer unanswered.Stop()
	lastWords()
	_ = ch.stream.Close()
	<-ch.closed
}
