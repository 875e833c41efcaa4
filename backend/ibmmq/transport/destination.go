package transport

import (
	"errors"
	"strings"

	"qdesk/backend"
)

// TailPrefix starts the names of the queues that tails over REST define.
const TailPrefix = "QDESK.TAIL."

// KeepsNothing is the refusal for a definition that accepts messages and does not keep
// them, or nil. Name is the queue that was asked for, which may only lead to the defined one.
func KeepsNothing(name string, definition backend.Fields) error {
	value := func(key string) string { return definition.Get(key).String() }
	var what string
	switch defined := value("queue"); {
	case IsModel(definition):
		what = ErrModel.Error()
	case value("targtype") == "TOPIC" && value("target") == "":
		what = "an alias of a topic: what no subscriber takes is discarded"
	case value("targtype") == "TOPIC":
		what = "an alias of the topic " + value("target") + ": what no subscriber takes is discarded"
	case value("deftype") == "TEMPDYN":
		what = "a temporary queue: it is deleted, with its messages, when its program closes it"
	case strings.HasPrefix(defined, "SYSTEM.MANAGED.NDURABLE."), strings.HasPrefix(defined, TailPrefix):
		what = "the queue of a passing subscription: it is deleted, with its messages, when that ends"
	default:
		return nil
	}
	if defined := value("queue"); defined != name {
		name += " leads to " + defined + ", which"
	}
	return keepsNothing(name, errors.New(what))
}

// IsModel reports whether a queue's definition is that of a model.
func IsModel(definition backend.Fields) bool { return definition.Get("type").String() == "QMODEL" }

// ModelRefusal is the outcome of a put to a model queue.
func ModelRefusal(name string) error { return keepsNothing(name, ErrModel) }

// ErrModel is within a ModelRefusal.
var ErrModel = errors.New("a model queue: opening it makes another queue, which no reader knows of")

func keepsNothing(subject string, what error) error {
	return backend.Errorf(backend.Invalid, "%s is %w", subject, what).
		WithHint("name a local queue, or an alias or remote definition of one")
}
