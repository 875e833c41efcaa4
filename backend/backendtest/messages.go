package backendtest

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
)

type receivingSystem interface {
	queueSystem
	backend.Receiver
}

type browsingSystem interface {
	receivingSystem
	backend.Browser
}

var messageCases = []testCase{
	{"Bodies", has[receivingSystem], roundTripBodies},
	{"Attributes", has[receivingSystem], roundTripAttributes},
	{"ManyMessages", has[receivingSystem], manyMessages},
	{"ABatchIsStoredAsCounted", has[interface {
		receivingSystem
		backend.BatchSender
	}], sendBatch},
	{"EmptyQueue", has[receivingSystem], emptyQueue},
	{"WaitForMessage", has[receivingSystem], waitForMessage},
	{"CancelWait", has[receivingSystem], cancelWait},
	{"HeldIsHidden", has[receivingSystem], heldIsHidden},
	{"ConfirmFromElsewhere", has[receivingSystem], confirmFromElsewhere},
	{"Release", has[receivingSystem], release},
	{"HoldRunsOut", has[receivingSystem], holdRunsOut},
	{"Extend", has[receivingSystem], extend},
	{"BadReceipt", has[receivingSystem], badReceipt},
	{"BrowseIsHarmless", has[browsingSystem], browseIsHarmless},
	{"Remove", has[interface {
		browsingSystem
		backend.Remover
	}], remove},
}

func (f *fixture) receiveOnce(queue string, options backend.ReceiveOptions) []backend.Message {
	f.Helper()
	messages, err := as[backend.Receiver](f).Receive(f.Context(), queue, options)
	f.must(err)
	if len(messages) > options.Max {
		f.Fatalf("received %d messages, asked for at most %d", len(messages), options.Max)
	}
	return messages
}

// receive takes exactly n messages, in as many calls as that needs.
func (f *fixture) receive(queue string, n int, hold time.Duration) []backend.Message {
	f.Helper()
	var messages []backend.Message
	Eventually(f, "messages to receive", func() bool {
		messages = append(messages,
			f.receiveOnce(queue, backend.ReceiveOptions{Max: n - len(messages), Wait: time.Second, Hold: hold})...)
		return len(messages) == n
	})
	return messages
}

func (f *fixture) browse(queue string) (messages []backend.Message, _ error) {
	for message, err := range as[backend.Browser](f).Browse(f.Context(), queue) {
		if err != nil {
			return messages, err
		}
		messages = append(messages, message)
	}
	return messages, nil
}

func (f *fixture) wantBodies(got, want []backend.Message) {
	f.Helper()
	gotBodies, wantBodies := bodies(got), bodies(want)
	if !f.Ordered {
		slices.Sort(gotBodies)
		slices.Sort(wantBodies)
	}
	if !slices.Equal(gotBodies, wantBodies) {
		f.Errorf("bodies %.80q, want %.80q", gotBodies, wantBodies)
	}
}

func roundTripBodies(f *fixture) {
	texts := []string{
		"plain", " padded\t\n", "línea 日本語 🙂", `<a b="c">&amp;</a>`, "one\r\ntwo", strings.Repeat("large ", 20_000),
	}
	if f.AnyBody {
		texts = append(texts, "", "\x00\xff\xfe\x1b[2J", "NATS/1.0 404\r\n\r\n")
	}
	var messages []backend.Message
	for _, text := range texts {
		messages = append(messages, backend.Message{Body: []byte(text)})
	}
	f.wantBodies(f.receive(f.queue(messages...), len(messages), longHold), messages)
}

func (f *fixture) messageWithAttributes() backend.Message {
	message := backend.Message{Body: []byte("with attributes"), Attributes: []backend.Attribute{
		backend.TextAttribute("zone", "é: 100% +1\nsecond line"),
		backend.TextAttribute("Status", "404"),
	}}
	if f.PlainAttributes {
		message.Attributes[0].Value = []byte(`e: 100% +1, "second"`)
	}
	if !f.TextAttributesOnly {
		message.Attributes = append(message.Attributes,
			backend.Attribute{Name: "count", Type: backend.NumberType, Value: []byte("12345678901234567890")},
			backend.Attribute{Name: "blob", Type: backend.BinaryType, Value: []byte{0, 0xff, '\r', '\n'}},
		)
	}
	if f.KeepsIDs {
		message.GroupID, message.DedupID = "group 1", "dedup/1"
	}
	return message
}

func (f *fixture) wantMessage(got, want backend.Message) {
	f.Helper()
	if !f.OrderedAttributes {
		byName := func(a, b backend.Attribute) int { return strings.Compare(a.Name, b.Name) }
		slices.SortFunc(got.Attributes, byName)
		slices.SortFunc(want.Attributes, byName)
	}
	if string(got.Body) != string(want.Body) || !reflect.DeepEqual(got.Attributes, want.Attributes) {
		f.Errorf("got %q with %q, want %q with %q", got.Body, got.Attributes, want.Body, want.Attributes)
	}
	if f.KeepsIDs && (got.GroupID != want.GroupID || got.DedupID != want.DedupID) {
		f.Errorf("ids %q and %q, want %q and %q", got.GroupID, got.DedupID, want.GroupID, want.DedupID)
	}
}

func roundTripAttributes(f *fixture) {
	queue, message := f.queue(), f.messageWithAttributes()
	sent := f.send(queue, []backend.Message{message})
	got := f.receive(queue, 1, longHold)[0]
	f.wantMessage(got, message)
	if got.ID == "" || got.ID != sent[0].ID {
		f.Errorf("received id %q, sent %q", got.ID, sent[0].ID)
	}
}

// manyMessages uses more than one request of any system holds.
func manyMessages(f *fixture) {
	messages := numbered(35)
	queue := f.queue(messages...)
	got := f.receive(queue, len(messages), longHold)
	f.wantBodies(got, messages)
	f.mustAll(len(got), as[backend.Receiver](f).Confirm(f.Context(), queue, receipts(got)))
	f.waitForDepth(queue, 0, 0)
}

func sendBatch(f *fixture) {
	messages, queue := numbered(35), f.queue()
	n, err := as[backend.BatchSender](f).SendBatch(f.Context(), queue, messages)
	f.must(err)
	f.waitForDepth(queue, int64(n), 0)
	f.wantBodies(f.receive(queue, n, longHold), messages[:n])
	_, err = as[backend.BatchSender](f).SendBatch(f.Context(), uniqueName(), messages)
	f.wantNotFound("a batch for a missing queue", err)
}

func emptyQueue(f *fixture) {
	queue := f.queue()
	for _, wait := range []time.Duration{0, time.Second} {
		start := time.Now()
		if got := f.receiveOnce(queue, backend.ReceiveOptions{Max: 1, Wait: wait}); len(got) > 0 {
			f.Errorf("received %q from an empty queue", bodies(got))
		}
		if waited := time.Since(start); waited < wait/2 {
			f.Errorf("waited %s of %s", waited, wait)
		}
	}
}

func waitForMessage(f *fixture) {
	queue, sender, messages := f.queue(), as[backend.Sender](f.another()), numbered(1)
	sent := make(chan error, 1)
	time.AfterFunc(100*time.Millisecond, func() {
		_, err := sender.Send(f.Context(), queue, messages)
		sent <- err
	})
	f.wantBodies(f.receiveOnce(queue, backend.ReceiveOptions{Max: 1, Wait: 20 * time.Second}), messages)
	f.must(<-sent)
}

func cancelWait(f *fixture) {
	const wait = 20 * time.Second
	queue := f.queue()
	ctx, cancel := context.WithCancel(f.Context())
	defer time.AfterFunc(100*time.Millisecond, cancel).Stop()
	start := time.Now()
	got, _ := as[backend.Receiver](f).Receive(ctx, queue, backend.ReceiveOptions{Max: 1, Wait: wait})
	if waited := time.Since(start); len(got) > 0 || waited >= wait {
		f.Errorf("a cancelled receive returned %d messages after %s", len(got), waited)
	}
}

func heldIsHidden(f *fixture) {
	queue := f.queue(numbered(2)...)
	first := f.receive(queue, 1, longHold)
	f.waitForDepth(queue, 1, 1)
	other := f.another()
	if f.LocalHold {
		f.wantBodies(other.receive(queue, 1, longHold), first)
		other = f
	}
	f.wantBodies(append(first, other.receive(queue, 1, longHold)...), numbered(2))
	if got := f.receiveOnce(queue, backend.ReceiveOptions{Max: 2}); len(got) > 0 {
		f.Errorf("received %q while it was held", bodies(got))
	}
}

func confirmFromElsewhere(f *fixture) {
	queue := f.queue(numbered(2)...)
	held := f.receive(queue, 1, longHold)
	errs := as[backend.Receiver](f.another()).Confirm(f.Context(), queue, receipts(held))
	if f.TransactionalHold {
		f.wantNotFound("confirm from another connection", errs[0])
		errs = as[backend.Receiver](f).Confirm(f.Context(), queue, receipts(held))
	}
	f.mustAll(1, errs)
	f.waitForDepth(queue, 1, 0)
}

func release(f *fixture) {
	queue := f.queue(numbered(2)...)
	held := f.receive(queue, 2, longHold)
	f.mustAll(1, as[backend.Receiver](f).Release(f.Context(), queue, receipts(held[:1])))
	f.waitForDepth(queue, 1, 1)
	again := f.receive(queue, 1, longHold)
	f.wantBodies(again, held[:1])
	if count := again[0].ReceiveCount; count.Known && count.N != 2 {
		f.Errorf("receive count %d on the second receive", count.N)
	}
	f.waitForDepth(queue, 0, 2)
}

func holdRunsOut(f *fixture) {
	queue := f.queue(numbered(1)...)
	held := f.receive(queue, 1, time.Second)
	f.waitForDepth(queue, 1, 0)
	f.wantBodies(f.receive(queue, 1, longHold), held)
}

func extend(f *fixture) {
	queue := f.queue(numbered(2)...)
	held := f.receive(queue, 2, 2*time.Second)
	f.mustAll(1, as[backend.Receiver](f).Extend(f.Context(), queue, receipts(held[:1]), longHold))
	// The second message coming back shows that the first one's old hold is over too.
	f.wantBodies(f.receive(queue, 1, longHold), held[1:])
	if got := f.receiveOnce(queue, backend.ReceiveOptions{Max: 1}); len(got) > 0 {
		f.Errorf("received %q during its extended hold", bodies(got))
	}
}

func badReceipt(f *fixture) {
	queue := f.queue(numbered(2)...)
	held := f.receive(queue, 1, longHold)
	errs := as[backend.Receiver](f).Confirm(f.Context(), queue, []string{"not-a-receipt", held[0].Receipt})
	if len(errs) != 2 || errs[0] == nil || errs[1] != nil {
		f.Fatalf("outcomes %v, want an error for the first receipt only", errs)
	}
	f.waitForDepth(queue, 1, 0)
}

func browseIsHarmless(f *fixture) {
	messages := append(numbered(3), f.messageWithAttributes())
	queue := f.queue(messages...)
	f.receive(queue, 1, longHold)
	if f.TransactionalHold {
		messages = messages[1:]
	}
	for range 2 {
		got := f.stored(queue)
		if !slices.Equal(bodies(got), bodies(messages)) {
			f.Fatalf("browsed %q, want %q", bodies(got), bodies(messages))
		}
		f.wantMessage(got[len(got)-1], messages[len(got)-1])
		f.wantEqual("the receipts of a browse", strings.Join(receipts(got), ""), "")
	}
	f.waitForDepth(queue, 3, 1)
	for _, message := range f.receive(queue, 3, longHold) {
		if message.ReceiveCount.N > 1 {
			f.Errorf("receive count %d after browsing", message.ReceiveCount.N)
		}
	}
}

func remove(f *fixture) {
	queue, remover := f.queue(numbered(3)...), as[backend.Remover](f)
	found := f.stored(queue)
	middle := found[1:2]
	f.mustAll(1, remover.Remove(f.Context(), queue, middle))
	f.wantNotFound("remove again", remover.Remove(f.Context(), queue, middle)[0])
	f.waitForDepth(queue, 2, 0)
	if !f.LaggingRemoval {
		f.wantBodies(f.receive(queue, 2, longHold), []backend.Message{found[0], found[2]})
	}
}
