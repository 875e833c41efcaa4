// Package backend is the contract between qdesk's core and the messaging
// systems: the object types, the error kinds, and small capability interfaces.
//
// A driver does the minimum. The guard, the audit, time-outs, fan-out and
// transfers are written once, above it. The core asks a [Conn] what it can do,
// with [As], and what it is like, with [FeaturesOf], and never which system it is.
//
// Every method of every capability may be called concurrently, returns when
// its context ends, and reports failures as an [*Error].
package backend

import (
	"context"
	"log/slog"
	"time"
)

// LevelTrace is the log level below debug.
const LevelTrace = slog.LevelDebug - 4

// Driver describes one type of context.
type Driver struct {
	// Type is the value of a context's `type` key.
	Type string
	// NewSettings returns a pointer to a struct holding the driver's defaults.
	// The settings file is decoded into it by its `yaml` tags.
	NewSettings func() Settings
	// QueueOptions and TopicOptions are what create and set accept. Each becomes
	// a flag and a form field; drivers that share a name share its meaning.
	QueueOptions []Option
	TopicOptions []Option
	// CommonKeys are the settings keys that have a flag and a form field of their own in `context add`.
	CommonKeys []CommonKey
	// Import, if set, reads the contexts of the system's own tool: the one with that name or file, or else all.
	Import func(which string) ([]ImportedContext, error)
	// DecodeExport, if set, reads a message as the system's own tool prints it: a JSON object that has ExportKey.
	DecodeExport func(object []byte) (Message, error)
	ExportKey    string
}

// TypesWhere names the types of context whose drivers pass a test. It is never nil.
func TypesWhere(drivers []Driver, passes func(Driver) bool) []string {
	types := []string{}
	for _, driver := range drivers {
		if passes(driver) {
			types = append(types, driver.Type)
		}
	}
	return types
}

// CommonKey is a settings key that many contexts need. Its type is that of its field in the settings.
type CommonKey struct {
	Name, Help string
	// Advanced keys are left out of the form until the operator asks for more.
	Advanced bool
	// Suggest, if set, finds likely values in this machine's files.
	Suggest func() []string
}

// Settings are the keys of one context.
type Settings interface {
	// Validate checks the keys against each other, without any I/O.
	Validate() error
	// Address says where the context points, for display. It holds no secret.
	Address() string
	// Open connects. A Conn outlives ctx and reconnects by itself.
	Open(ctx context.Context, log *slog.Logger) (Conn, error)
}

// Conn is an open context. What it can do is the set of capability interfaces
// that it implements.
type Conn interface {
	Close() error
}

// As returns conn's capability T, or an [Unsupported] error saying that this
// kind of context cannot do what (a verb phrase such as "browse queues").
func As[T any](conn Conn, what string) (T, error) {
	capability, ok := conn.(T)
	if !ok {
		return capability, Errorf(Unsupported, "this kind of context cannot %s", what)
	}
	return capability, nil
}

// Danger is how much harm an operation can do.
type Danger int

// The dangers, in rising order.
const (
	// Read changes nothing.
	Read Danger = iota
	// Write changes something, but loses no data that the operator did not ask to receive.
	Write
	// Destroy loses data.
	Destroy
)

func (d Danger) String() string { return [...]string{"read", "write", "destroy"}[d] }

// MarshalText writes the danger's name.
func (d Danger) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// Cost is what an operation would do besides its purpose. The zero Cost is harmless.
type Cost struct {
	Danger Danger
	// Warning tells the operator, in a sentence, before it happens.
	Warning string
	// Retention is set by a change after which older messages are discarded.
	Retention time.Duration
}

// Mortal is a [Conn] whose client library may give up reconnecting. The core then opens another.
type Mortal interface {
	// Closed reports, without I/O, that the connection will never work again.
	Closed() bool
}
