package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/codec/subject"
	"qdesk/messages/intake"
)

const maxProgramTimeout = time.Hour

// FromQueue is a queue that feeds an output or receive node.
type FromQueue struct {
	// Context is that of the queue.
	// Default: `local`
	Context string `yaml:"context"`
	// Queue is the queue to read. It is required.
	Queue string `yaml:"queue"`
}

// Validate requires the queue.
func (f FromQueue) Validate() error {
	if f.Queue == "" {
		return invalid("from needs a queue")
	}
	return nil
}

// ContextName is the queue's context, which is local by default.
func (f FromQueue) ContextName() string { return cmp.Or(f.Context, LocalContext) }

func (f FromQueue) String() string { return fmt.Sprintf("queue %s on %s", f.Queue, f.ContextName()) }

// Destination is where a node delivers: one of a queue, a topic, a file, a program and a reply.
type Destination struct {
	// Context is that of Queue or Topic.
	// Default: `local`
	Context string `yaml:"context"`
	// Queue is a queue to put each message on. Give one of Queue, Topic, File, Exec and Reply.
	Queue string `yaml:"queue"`
	// Topic is a topic to publish each message on.
	Topic string `yaml:"topic"`
	// File gets one JSON message a line.
	File backend.Path `yaml:"file"`
	// Exec is a program and its arguments. It is run for each message, with the body as its input.
	Exec []string `yaml:"exec"`
	// Timeout bounds one run of Exec, at up to an hour.
	// Default: `30s`
	Timeout time.Duration `yaml:"timeout"`
	// PassEnv names the secret variables and cloud credentials that Exec gets. It gets no others.
	PassEnv []string `yaml:"pass_env"`
	// Reply delivers to the queue that each message names. Only a receive node's `to` takes it.
	Reply bool `yaml:"reply"`
}

// Validate requires exactly one place.
func (d Destination) Validate() error {
	places := slices.DeleteFunc([]string{d.Queue, d.Topic, string(d.File)}, func(place string) bool { return place == "" })
	if len(d.Exec) > 0 {
		places = append(places, d.Exec[0])
	}
	switch {
	case d.Timeout != 0 && len(d.Exec) == 0:
		return invalid("timeout is a key of exec")
	case len(d.PassEnv) > 0 && len(d.Exec) == 0:
		return invalid("pass_env is a key of exec")
	case slices.ContainsFunc(d.PassEnv, func(name string) bool { return name == "" || strings.ContainsAny(name, "=*$ ") }):
		return invalid("pass_env lists whole names of variables, with no values or patterns")
	case d.Timeout < 0 || d.Timeout > maxProgramTimeout:
		return invalid("timeout must be at most %s, and more than 0, not %s", maxProgramTimeout, d.Timeout)
	case d.Reply && (len(places) > 0 || d.Context != ""):
		return invalid("reply takes no other key: each request names its queue, on the context that it came from")
	case !d.Reply && len(places) != 1:
		return invalid("a destination needs exactly one of queue, topic, file and exec")
	case d.OnMachine() && d.Context != "":
		return invalid("a file or a program is on the node's machine, and has no context")
	case d.Topic != "" && d.ContextName() == LocalContext:
		return backend.AsInvalid(subject.ValidateLiteral(d.Topic))
	}
	return nil
}

// OnMachine reports whether it is a file or a program.
func (d Destination) OnMachine() bool { return d.File != "" || len(d.Exec) > 0 }

// ContextName is the queue's or topic's context, which is local by default.
func (d Destination) ContextName() string { return cmp.Or(d.Context, LocalContext) }

// Place is the queue or topic that a message goes to.
func (d Destination) Place(message backend.Message) string {
	replyTo, _ := message.Attribute(intake.ReplyToAttribute)
	return cmp.Or(d.Queue, d.Topic, replyTo)
}

func (d Destination) String() string {
	switch {
	case d.Reply:
		return "the requester's reply queue"
	case len(d.Exec) > 0:
		return "program " + d.Exec[0] // its arguments may hold a secret
	case d.File != "":
		return "file " + string(d.File)
	case d.Topic != "":
		return fmt.Sprintf("topic %s on %s", d.Topic, d.ContextName())
	}
	return FromQueue{d.Context, d.Queue}.String()
}
