package nats

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/codec/subject"
)

func streamSigns(stream *jetstream.StreamInfo) backend.Signs {
	return backend.Signs{
		Log: stream.Config.Retention == jetstream.LimitsPolicy, DropsOldest: stream.Config.Discard == jetstream.DiscardOld,
	}
}

func consumerSigns(stream *jetstream.StreamInfo, consumer *jetstream.ConsumerInfo) backend.Signs {
	signs := backend.Signs{Stream: existingPrefix + consumer.Stream}
	// A message that is out of deliveries still counts as redelivered, and no longer as awaiting its ack.
	if consumer.Config.MaxDeliver > 0 {
		signs.Exhausted = int64(max(consumer.NumRedelivered-consumer.NumAckPending, 0))
	}
	waitingSince := stream.State.LastTime // no message is newer
	switch delivered := consumer.Delivered.Last; {
	case consumer.NumAckPending > 0 && delivered != nil && delivered.Before(waitingSince):
		waitingSince = *delivered
	case consumer.NumAckPending == 0 && consumer.NumPending > 1 && consumer.NumWaiting == 0 && !consumer.PushBound:
		waitingSince = stream.State.FirstTime // with no reader, what counts is when the last one left
	}
	noteProgress(&signs, consumer, waitingSince)
	return signs
}

// noteProgress says how a consumer is getting on with messages that have waited since a time.
func noteProgress(signs *backend.Signs, consumer *jetstream.ConsumerInfo, waitingSince time.Time) {
	finished := consumer.AckFloor
	if consumer.Config.AckPolicy == jetstream.AckNonePolicy {
		finished = consumer.Delivered
	}
	var finishedAt time.Time
	if finished.Last != nil {
		finishedAt = *finished.Last
	}
	signs.Progress = fmt.Sprint(finished.Stream, " ", finishedAt.UnixMilli())
	// A restart forgets the time of the last ack, and 2.9 does not give its own.
	if consumer.TimeStamp.IsZero() || waitingSince.IsZero() || (finished.Last == nil && finished.Consumer > 0) {
		return
	}
	now := consumer.TimeStamp
	signs.StillSeconds = backend.CountOf(max(min(now.Sub(waitingSince), now.Sub(finishedAt), now.Sub(consumer.Created)),
		0) / time.Second)
}

// leftBehind counts, at least, a consumer's messages that are out of deliveries, where the server hides them
// as it does for max_deliver 1: on a work queue, those that are neither pending nor awaiting an ack.
// The stream was read before the consumer and is read again after it, so that traffic is not taken for them.
func (l look) leftBehind(ctx context.Context, before *jetstream.StreamInfo, consumer *jetstream.ConsumerInfo) int64 {
	const removalLag = 2 * time.Second // of an acknowledged message, on a cluster
	owed := int64(consumer.NumPending) + int64(consumer.NumAckPending)
	if before.Config.Retention != jetstream.WorkQueuePolicy || consumer.Config.MaxDeliver <= 0 ||
		int64(before.State.Msgs) <= owed || before.State.FirstSeq > consumer.Delivered.Stream ||
		l.conn.Now().Sub(before.State.FirstTime) < removalLag {
		return 0
	}
	filters := filtersOf(consumer)
	if len(filters) == 0 {
		filters = []string{""}
	}
	var stored, arrived uint64
	for _, filter := range filters {
		if subject.HasWildcard(filter) && !l.conn.fitsLink(before.State.NumSubjects*longestSubject) {
			return 0
		}
		var after jetstream.StreamInfo
		request := streamRequest{Subjects: filter}.encode()
		if l.conn.call(ctx, "STREAM.INFO."+consumer.Stream, request, &after) != nil ||
			after.State.FirstSeq != before.State.FirstSeq {
			return 0
		}
		arrived = after.State.LastSeq - before.State.LastSeq
		if filter == "" {
			stored = after.State.Msgs
		}
		for _, count := range after.State.Subjects {
			stored += count
		}
	}
	return max(int64(stored)-int64(arrived)-owed, 0)
}
