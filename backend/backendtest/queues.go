package backendtest

import (
	"context"
	"fmt"
	"slices"

	"qdesk/backend"
)

type queueSystem interface {
	backend.QueueInquirer
	backend.QueueAdmin
	backend.Sender
}

var queueCases = []testCase{
	{"CreateQueueTwice", has[queueSystem], createQueueTwice},
	{"ListQueues", has[interface {
		queueSystem
		backend.QueueLister
	}], listQueues},
	{"QueueNames", has[interface {
		queueSystem
		backend.QueueNamer
	}], queueNames},
	{"PurgeQueue", has[queueSystem], purgeQueue},
	{"DeleteQueue", has[queueSystem], deleteQueue},
	{"MissingQueue", has[queueSystem], missingQueue},
	{"CancelledCall", has[queueSystem], cancelledCall},
}

// queue creates a queue that holds the messages, and is deleted when the case ends.
func (f *fixture) queue(messages ...backend.Message) string {
	f.Helper()
	name, system := uniqueName(), as[queueSystem](f)
	_, err := system.CreateQueue(f.Context(), name, nil)
	f.must(err)
	f.Cleanup(func() { _ = system.DeleteQueue(context.Background(), name) }) // the case may have deleted it
	if len(messages) > 0 {
		f.send(name, messages)
	}
	return name
}

func (f *fixture) send(queue string, messages []backend.Message) []backend.Sent {
	f.Helper()
	sent, err := as[backend.Sender](f).Send(f.Context(), queue, messages)
	f.must(err)
	if len(sent) != len(messages) {
		f.Fatalf("%d outcomes for %d messages", len(sent), len(messages))
	}
	for _, outcome := range sent {
		f.must(outcome.Err)
	}
	return sent
}

// waitForDepth waits because some systems' figures lag. In flight is checked where it is known.
func (f *fixture) waitForDepth(name string, depth, inFlight int64) {
	f.Helper()
	if f.LocalHold {
		depth, inFlight = depth+inFlight, 0
	}
	Eventually(f, fmt.Sprintf("depth %d with %d in flight", depth, inFlight), func() bool {
		queue, err := as[backend.QueueInquirer](f).InquireQueue(f.Context(), name)
		f.must(err)
		return queue.Depth == backend.CountOf(depth) && (!queue.InFlight.Known || queue.InFlight.N == inFlight)
	})
}

func createQueueTwice(f *fixture) {
	name := f.queue(numbered(2)...)
	again, err := as[backend.QueueAdmin](f).CreateQueue(f.Context(), name, nil)
	f.must(err)
	f.wantEqual("created", again.Name, name)
	f.waitForDepth(name, 2, 0)
}

func listQueues(f *fixture) {
	full, empty := f.queue(numbered(3)...), f.queue()
	Eventually(f, "both queues in the list, with their depths", func() bool {
		queues, err := as[backend.QueueLister](f).ListQueues(f.Context())
		f.must(err)
		depths := map[string]backend.Count{}
		for _, queue := range queues {
			depths[queue.Name] = queue.Depth
		}
		return depths[full] == backend.CountOf(3) && depths[empty] == backend.CountOf(0)
	})
}

func queueNames(f *fixture) {
	name, namer := f.queue(numbered(3)...), as[backend.QueueNamer](f)
	Eventually(f, "the queue's name and figures", func() bool {
		names, err := namer.QueueNames(f.Context())
		f.must(err)
		queue, err := namer.QueueFigures(f.Context(), name)
		f.must(err)
		return slices.Contains(names, name) && queue.Name == name && queue.Depth == backend.CountOf(3)
	})
}

func purgeQueue(f *fixture) {
	purged, other := f.queue(numbered(3)...), f.queue(numbered(2)...)
	f.must(as[backend.QueueAdmin](f).PurgeQueue(f.Context(), purged))
	f.waitForDepth(purged, 0, 0)
	f.waitForDepth(other, 2, 0)
}

func deleteQueue(f *fixture) {
	name, system := f.queue(), as[queueSystem](f)
	f.must(system.DeleteQueue(f.Context(), name))
	Eventually(f, "the queue to be gone", func() bool {
		_, err := system.InquireQueue(f.Context(), name)
		return backend.KindOf(err) == backend.NotFound
	})
}

func missingQueue(f *fixture) {
	ctx, name, system := f.Context(), uniqueName(), as[queueSystem](f)
	_, err := system.Send(ctx, name, numbered(1))
	f.wantNotFound("send", err)
	_, err = system.InquireQueue(ctx, name)
	f.wantNotFound("inquire", err)
	f.wantNotFound("purge", system.PurgeQueue(ctx, name))
	f.wantNotFound("delete", system.DeleteQueue(ctx, name))
	if receiver, ok := f.conn.(backend.Receiver); ok {
		_, err = receiver.Receive(ctx, name, backend.ReceiveOptions{Max: 1})
		f.wantNotFound("receive", err)
	}
	if has[backend.Browser](f.conn) {
		_, err = f.browse(name)
		f.wantNotFound("browse", err)
	}
}

func cancelledCall(f *fixture) {
	name := f.queue()
	ctx, cancel := context.WithCancel(f.Context())
	cancel()
	if sent, err := as[backend.Sender](f).Send(ctx, name, numbered(1)); err == nil && sent[0].Err == nil {
		f.Error("a cancelled send succeeded")
	}
	f.waitForDepth(name, 0, 0)
}
