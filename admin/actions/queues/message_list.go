package queues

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
var ErrListFull error = backend.Errorf(backend.Failed, "the console holds at most %d MiB of messages in a list", maxListBytes>>20).
	WithHint("narrow it, or use the command line")

// messageList gathers the messages of one result. Where the output can take a list in parts, memory stays flat.
type messageList struct {
	call     *admin.Call
	layout   admin.Layout[backend.Message]
	gathered []backend.Message
	bytes    int
	// count includes the parts that have been taken.
	count int
}

func (l *messageList) add(messages ...backend.Message) {
	for _, message := range messages {
		l.gathered, l.bytes, l.count = append(l.gathered, message), l.bytes+message.Size(), l.count+1
	}
}

// partIsDue reports whether what is gathered should be shown now, as a part.
func (l *messageList) partIsDue() bool { return l.call.Stdout != nil && l.bytes >= listPartBytes }

// checkRoom returns an error once a list that is kept whole should grow no more.
func (l *messageList) checkRoom() error {
	if l.bytes < maxListBytes {
		return nil
	}
	return ErrListFull
}

// take returns what is gathered, and forgets it.
func (l *messageList) take() []backend.Message {
	taken := l.gathered
	l.gathered, l.bytes = nil, 0
	return taken
}

// showPart shows what is gathered, if that is due.
func (l *messageList) showPart() error {
	if !l.partIsDue() {
		return nil
	}
	return l.call.Show(l.layout.Part(l.take()))
}

// showRest ends the list.
func (l *messageList) showRest() error { return l.call.Show(l.layout.List(l.take())) }
