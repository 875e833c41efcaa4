package kit

import (
	"qdesk/admin"
	"qdesk/backend"
)

const (
	// listPartBytes is how much of a long list of messages is gathered before it is printed.
	listPartBytes = 4 << 20
	// maxListBytes bounds a list that a console keeps whole.
	maxListBytes = 256 << 20
)

// ErrListFull ends a look whose messages a console cannot all hold.
var ErrListFull error = backend.Errorf(backend.Failed,
	"the console holds at most %d MiB of messages in a list", maxListBytes>>20).
	WithHint("narrow it, or use the command line")

// MessageList gathers the messages of one result. Where the output can take a list in parts, memory stays flat.
type MessageList struct {
	Call     *admin.Call
	Layout   admin.Layout[backend.Message]
	Gathered []backend.Message
	bytes    int
	// Count includes the parts that have been taken.
	Count int
}

// Add gathers messages.
func (l *MessageList) Add(messages ...backend.Message) {
	for _, message := range messages {
		l.Gathered, l.bytes, l.Count = append(l.Gathered, message), l.bytes+message.Size(), l.Count+1
	}
}

// PartIsDue reports whether what is gathered should be shown now, as a part.
func (l *MessageList) PartIsDue() bool { return l.Call.Stdout != nil && l.bytes >= listPartBytes }

// CheckRoom returns an error once a list that is kept whole should grow no more.
func (l *MessageList) CheckRoom() error {
	if l.bytes < maxListBytes {
		return nil
	}
	return ErrListFull
}

// Take returns what is gathered, and forgets it.
func (l *MessageList) Take() []backend.Message {
	taken := l.Gathered
	l.Gathered, l.bytes = nil, 0
	return taken
}

// ShowPart shows what is gathered, if that is due.
func (l *MessageList) ShowPart() error {
	if !l.PartIsDue() {
		return nil
	}
	return l.Call.Show(l.Layout.Part(l.Take()))
}

// ShowRest ends the list.
func (l *MessageList) ShowRest() error { return l.Call.Show(l.Layout.List(l.Take())) }
