package admin

import (
	"context"
	"fmt"
	"io"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/messages/content"
)

// Progress is how far a long action has come.
type Progress struct {
	Done  int64
	Total backend.Count
	// Text says what is being counted, such as "120 moved, 1 kept".
	Text string
}

// Output is a front end's side of a running action. Calls come one at a time,
// from any goroutine.
type Output interface {
	// Show returns nil only once the operator has the result: a get removes
	// its messages after that.
	Show(Result) error
	// Note tells the operator something that is not part of the result.
	Note(text string)
	Progress(Progress)
}

// Request asks for one action.
type Request struct {
	Action *Action
	Caller Caller
	// Context is the one the action works on. Empty is the caller's default, except that
	// the log then covers every context.
	Context string
	Args    Args
	// Timeout bounds planning, and then running. 0 is [DefaultTimeout], or no
	// bound on running an action that streams.
	Timeout time.Duration

	Output Output
	// Tabular says that results are printed as a table for a person, where a body is shown decoded.
	Tabular bool
	// JSON says that they are printed as JSON.
	JSON bool
	// Prometheus asks an action that Measures for a [Page] in that format.
	Prometheus bool
	// Consents says that the operator has agreed in advance, so that a plan may include what it would otherwise leave out.
	Consents bool
	// Stdin and Stdout are what "-" means. They are nil in the console.
	Stdin  io.Reader
	Stdout io.Writer
}

// Call is a checked request, as an action sees it.
type Call struct {
	Request
	Core *Core
	// AllContexts is set when the caller chose no context.
	AllContexts bool
	// Reader is how the bodies of the call's queue or topic are read.
	Reader content.Reader

	// lifetime ends when the call is interrupted.
	lifetime context.Context
	gate     *gate
	// report and mirror are set while a logged action runs.
	report func(backend.Entry)
	mirror func(backend.Entry)
}

// Target names an object of the call's context.
func (c *Call) Target(object string, danger backend.Danger) []Target {
	return []Target{{Context: c.Context, Object: object, Danger: danger}}
}

// Conn returns the connection of a context that the caller may use.
func (c *Call) Conn(ctx context.Context, name string) (backend.Conn, error) {
	return c.Core.Conn(ctx, c.Caller, name)
}

// Capability returns what the call's own context can do, or why it cannot do what.
func Capability[T any](ctx context.Context, call *Call, what string) (T, error) {
	return CapabilityOf[T](ctx, call, call.Context, what)
}

// CapabilityOf is Capability for another context.
func CapabilityOf[T any](ctx context.Context, call *Call, name, what string) (T, error) {
	conn, err := call.Conn(ctx, name)
	if err != nil {
		var none T
		return none, err
	}
	return backend.As[T](conn, what)
}

// Needs makes an Action.Available that asks whether a context has capability T.
// A context that is not open yet is given the benefit of the doubt.
func Needs[T any](what string) func(*Core, string, Args) error {
	return func(core *Core, name string, _ Args) error {
		conn := core.CurrentConn(name)
		if conn == nil {
			return nil
		}
		_, err := backend.As[T](conn, what)
		return err
	}
}

// Notef tells the operator something that is not part of the result.
func (c *Call) Notef(format string, args ...any) { c.Output.Note(fmt.Sprintf(format, args...)) }

// Report writes a result into the activity log and the audit record. It holds no bodies.
func (c *Call) Report(summary string, fields ...backend.Field) {
	if c.report != nil {
		c.report(backend.Entry{Class: backend.ClassInfo, Summary: summary, Fields: fields})
	}
}

// Log writes an event that a running action saw into the activity log, if the engine is up.
func (c *Call) Log(entry backend.Entry) {
	if c.mirror != nil {
		c.mirror(entry)
	}
}

// Done reports and shows a change that has nothing more to show.
func (c *Call) Done(object, format string, args ...any) error {
	return c.DoneOn(c.Context, object, format, args...)
}

// DoneOn is Done for an object that is not in the call's context.
func (c *Call) DoneOn(contextName, object, format string, args ...any) error {
	summary := fmt.Sprintf(format, args...)
	c.Report(summary)
	return c.Show(Object(Done{Context: contextName, Object: object, Summary: summary}))
}

// IsLocal reports whether the call's context is the engine's.
func (c *Call) IsLocal() bool { return c.Context == config.Local }

// Covers reports whether a context is the one that the call names, if it names any. The engine's two names are one.
func (c *Call) Covers(name string) bool {
	settings := c.Core.Settings()
	return c.AllContexts || settings.Canonical(name) == settings.Canonical(c.Context)
}

// Features are those of the call's context, from its settings. One that is refused has none, and the guard says why.
func (c *Call) Features() backend.Features {
	settings, _ := c.Core.Context(c.Caller, c.Context)
	return backend.FeaturesOf(settings.Connection)
}
