package backendtest

import (
	"strings"
	"time"

	"qdesk/backend"
)

var moveCases = []testCase{
	{"Relocate", has[backend.Relocator], relocate},
	{"ALiveLetterHasNoSource", has[backend.DeadLetterer], liveLetter},
	{"ADeadLetterNamesItsSource", has[backend.Redriver], deadLetter},
}

func relocate(f *fixture) {
	ctx, relocator := f.Context(), as[backend.Relocator](f)
	from := f.queue(backend.Message{Body: []byte("a")}, backend.Message{Body: []byte("too long")},
		backend.Message{Body: []byte("b")})
	to, messages := f.queue(), f.stored(from)
	_, err := as[backend.QueueAdmin](f).SetQueue(ctx, to, backend.Options{"max-message-size": {"5"}})
	f.must(err)
	for _, err := range relocator.Relocate(ctx, from, uniqueName(), messages) {
		f.wantKind("relocate to a missing queue", err, backend.Invalid)
	}
	errs := relocator.Relocate(ctx, from, to, messages)
	f.must(errs[0], errs[2])
	f.wantKind("relocate what does not fit", errs[1], backend.Invalid)
	f.wantNotFound("relocate again", relocator.Relocate(ctx, from, to, messages[:1])[0])
	f.wantEqual("left", bodies(f.stored(from)), []string{"too long"})
	f.wantEqual("moved", bodies(f.stored(to)), []string{"a", "b"})
}

// wantDeadLetters checks the sources of a queue that holds one numbered message, and where that says it came from.
func (f *fixture) wantDeadLetters(queue string, sources ...string) {
	system, message := as[backend.DeadLetterer](f), f.receive(queue, 1, longHold)[0]
	got, err := system.DeadLetterSources(f.Context(), queue)
	f.must(err)
	f.wantEqual("the queue's sources", got, sources)
	revived, source, err := system.Revive(message)
	f.must(err)
	f.wantBodies([]backend.Message{revived}, numbered(1))
	if f.NamelessDeadLetters {
		sources = nil
	}
	f.wantEqual("the message's source", source, strings.Join(sources, ""))
}

func liveLetter(f *fixture) { f.wantDeadLetters(f.queue(numbered(1)...)) }

// deadLetter needs a system that dead-letters a message by itself, as one with a redrive does.
func deadLetter(f *fixture) {
	source, dead := f.queue(numbered(1)...), f.queue()
	_, err := as[backend.QueueAdmin](f).
		SetQueue(f.Context(), source, backend.Options{"dead-letter-queue": {dead}, "max-receives": {"1"}})
	f.must(err)
	f.mustAll(1, as[backend.Receiver](f).Release(f.Context(), source, receipts(f.receive(source, 1, longHold))))
	f.wantBodies(f.receiveOnce(source, backend.ReceiveOptions{Max: 1, Wait: time.Second}), nil)
	f.wantDeadLetters(dead, source)
}
