package nats

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// TryRights implements [backend.RightsTester]. A server checks a subject before it reads the message,
// so each is tried with one that JetStream is sure to turn down.
func (c Cluster) TryRights(ctx context.Context, queue string) ([]backend.Grant, error) {
	streams, listing := c.beginLook(ctx).streams(ctx, isListed)
	listing = translate(listing, "list queues")
	// Other programs' subjects need no JetStream.
	withoutQueues := c.space.plain && errors.Is(listing, errNoJetStream)
	if backend.KindOf(listing) != backend.Denied && listing != nil && !withoutQueues ||
		c.refusals.since(time.Time{}, inboxSubscription) != nil {
		return nil, listing
	}
	if queue == "" && len(streams) > 0 {
		queue = sampleQueue(streams)
	}
	grants, err := c.tryQueue(ctx, queue)
	if err != nil {
		return nil, err
	}
	_, listingTopics := c.ListTopics(ctx)
	return append(grants,
		grantOf(backend.MayList, listing, ""), grantOf(backend.MayListTopics, listingTopics, ""), c.tryTail(ctx),
		backend.Grant{Right: backend.MayPublish, Verdict: backend.NotKnown, Detail: "listeners would get whatever tried it"},
	), nil
}

// sampleQueue prefers one of qdesk's own, on which there is more to try.
func sampleQueue(streams []listed[jetstream.StreamInfo]) string {
	for _, stream := range streams {
		if queue, isQueue := queueOfStream(stream.name); isQueue {
			return queue
		}
	}
	return existingPrefix + streams[0].name
}

func grantOf(right backend.Right, err error, tried string) backend.Grant {
	switch kind := backend.KindOf(err); {
	case err == nil:
		return backend.Grant{Right: right, Verdict: backend.Allowed, Detail: tried}
	case kind == backend.Denied || kind == backend.Unsupported || errors.Is(err, errNoJetStream):
		_, words, isViolation := strings.Cut(err.Error(), nats.ErrPermissionViolation.Error()+": ")
		if !isViolation {
			words = err.Error()
		}
		return backend.Grant{Right: right, Verdict: backend.Refused, Detail: words}
	}
	return backend.Grant{Right: right, Verdict: backend.NotKnown, Detail: err.Error()}
}

var queueRights = []backend.Right{
	backend.MayInquire, backend.MayBrowse, backend.MayPut, backend.MayGet, backend.MayRemove, backend.MayPurge,
	backend.MayAdminister,
}

func (c *Conn) tryQueue(ctx context.Context, queue string) (grants []backend.Grant, _ error) {
	if queue == "" {
		for _, right := range queueRights {
			grants = append(grants, backend.Grant{
				Right: right, Verdict: backend.NotKnown, Detail: "no queue was found to try it on: name one with --queue",
			})
		}
		return grants, nil
	}
	_, inquiry := c.InquireQueue(ctx, queue)
	if kind := backend.KindOf(inquiry); kind == backend.NotFound || kind == backend.Invalid {
		return nil, inquiry
	}
	trials := c.trialsOf(ctx, queue)
	for _, right := range queueRights {
		err := inquiry // every command begins with one
		if msgs, possible := trials[right]; !possible {
			err = backend.Errorf(backend.Unsupported, "%s is view-only", queue)
		} else if err == nil {
			err = c.tryPublishing(ctx, msgs)
		}
		grants = append(grants, grantOf(right, err, "on "+queue))
	}
	return grants, nil
}

// trialsOf gives a message for each subject that a right needs.
func (c *Conn) trialsOf(ctx context.Context, queue string) map[backend.Right][]*nats.Msg {
	request := func(subject string) *nats.Msg { return &nats.Msg{Subject: c.space.api + subject, Data: []byte("{")} }
	put := func(subject string) *nats.Msg {
		return &nats.Msg{Subject: subject, Header: nats.Header{jetstream.ExpectedStreamHeader: {"no.stream"}}}
	}
	if name, isExisting := strings.CutPrefix(queue, existingPrefix); isExisting {
		stream, _, _ := strings.Cut(name, "/")
		return map[backend.Right][]*nats.Msg{
			backend.MayInquire: nil, backend.MayBrowse: {request("STREAM.MSG.GET." + stream)},
		}
	}
	stream := queueStreamName(queue)
	readers, _ := c.beginLook(ctx).consumer(ctx, stream, readersConsumer) // the inquiry has told of any failure
	readers = cmp.Or(readers, &jetstream.ConsumerInfo{})
	consumer := stream + "." + readersConsumer
	// Word that work goes on, about a message that there is none of.
	ack := &nats.Msg{Subject: receipt{math.MaxInt64, math.MaxInt64, 1}.ackSubject(readers), Data: []byte("+WPI")}
	lock := []*nats.Msg{
		request("STREAM.INFO." + holdStream.Name), request("STREAM.MSG.GET." + holdStream.Name), put(lockSubject(queue)),
	}
	remove := slices.Concat(lock, []*nats.Msg{
		request("STREAM.MSG.DELETE." + stream), request("DIRECT.GET." + holdStream.Name),
	})
	if canPause(readers) {
		remove = append(remove, request("CONSUMER.PAUSE."+consumer), request("STREAM.PURGE."+stream))
	}
	browse := []*nats.Msg{request("DIRECT.GET." + stream), request("STREAM.MSG.GET." + stream)}
	return map[backend.Right][]*nats.Msg{
		backend.MayInquire:    nil,
		backend.MayBrowse:     browse,
		backend.MayPut:        {put(queueSubject(queue))},
		backend.MayGet:        {request("CONSUMER.MSG.NEXT." + consumer), ack},
		backend.MayRemove:     remove,
		backend.MayPurge:      slices.Concat(browse, remove, []*nats.Msg{request("STREAM.PURGE." + stream)}), // by way of the trash
		backend.MayAdminister: append(lock, request("STREAM.UPDATE."+stream), request("CONSUMER.CREATE."+consumer)),
	}
}

// tryPublishing returns the refusal of the first subject that the login lacks.
func (c *Conn) tryPublishing(ctx context.Context, msgs []*nats.Msg) error {
	began := time.Now()
	var operations []string
	for _, msg := range msgs {
		if err := c.publishOne(ctx, msg); err != nil {
			return err
		}
		operations = append(operations, publishTo(msg.Subject))
	}
	return c.roundTrip(ctx, began, operations...)
}

// tryTail can vouch only for a login that may hear every topic.
func (c *Conn) tryTail(ctx context.Context) backend.Grant {
	tail, err := c.Tail(ctx, anySubject)
	if err == nil {
		err = tail.Close()
	}
	grant := grantOf(backend.MayTail, err, "")
	if grant.Verdict == backend.Refused {
		grant.Verdict, grant.Detail = backend.NotKnown, grant.Detail+", but may have some topics"
	}
	return grant
}
