package nats

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// A leaf node closes its link to the hub, for all its clients, on any message over max_payload, and
// JetStream's replies are not held to that limit. So across a leaf, a reply's size is known before it is asked for.
const (
	// replyOverhead covers what a reply adds to its content, such as a message's subject and place.
	replyOverhead = 5 << 10
	// longestHeaders is JetStream's limit for a message's headers.
	longestHeaders = math.MaxUint16
	// longestSubject is what one subject is taken to need, at most, in a list of them.
	longestSubject = 1 << 10
	// leafPageMessages is how many messages are measured at once.
	leafPageMessages = 256
	// bodyOnlyLevel is the level of JetStream's API, that of NATS 2.12, from which a direct get can leave out all headers.
	bodyOnlyLevel = 2
)

// fitsLink reports whether a reply with so much content is sure to do no harm.
func (c *Conn) fitsLink(size uint64) bool {
	return !c.beyondLeaf.Load() || size+replyOverhead <= uint64(c.maxPayload())
}

func (c *Conn) fitsLinkEncoded(size uint64) bool { return c.fitsLink(size + size/3) }

// streamState lists the deleted messages too, unless they are too many for the link.
func (c *Conn) streamState(ctx context.Context, name string) (jetstream.StreamState, error) {
	const longestNumber = 21
	stream, err := c.callStream(ctx, "INFO", name, streamRequest{Deleted: !c.beyondLeaf.Load()})
	if err == nil && lacksDeleted(stream.State) && c.fitsLink(uint64(stream.State.NumDeleted)*longestNumber) {
		stream, err = c.callStream(ctx, "INFO", name, streamRequest{Deleted: true})
	}
	return stream.State, err
}

func lacksDeleted(state jetstream.StreamState) bool {
	return state.NumDeleted > 0 && len(state.Deleted) == 0
}

// holdsBodies tells the streams of qdesk's whose messages may be large.
func holdsBodies(stream string) bool {
	return strings.HasPrefix(stream, queueStreamPrefix) || strings.HasPrefix(stream, ledgerStreamPrefix)
}

// storeReader reads a stream as it was when it was looked up, and changes nothing for its consumers.
type storeReader struct {
	conn   *Conn
	stream *jetstream.StreamInfo
}

// largest bounds the size of any one message.
func (r storeReader) largest() uint64 {
	if limit := r.stream.Config.MaxMsgSize; limit > 0 {
		return min(r.stream.State.Bytes, uint64(limit))
	}
	return r.stream.State.Bytes
}

func (r storeReader) measuresDirectly() bool {
	return r.stream.Config.AllowDirect && apiLevel(r.stream.Config.Metadata) >= bodyOnlyLevel
}

// queuePage reads the next messages of one of qdesk's queues.
func (r storeReader) queuePage(ctx context.Context, subject string, from uint64) ([]scannedMessage, error) {
	if r.conn.fitsLink(r.largest()) || !r.measuresDirectly() {
		return r.conn.scanPage(ctx, r.stream.Config.Name, streamRequest{Sequence: from, NextOn: subject})
	}
	return r.measuredPage(ctx, subject, from, leafPageMessages)
}

// page reads from one to limit of the next messages of any stream, or none at its end.
func (r storeReader) page(
	ctx context.Context, filter string, from uint64, limit int,
) (page []scannedMessage, err error) {
	if from = max(from, 1); from > r.stream.State.LastSeq {
		return nil, nil
	}
	config, next := r.stream.Config, streamRequest{Sequence: from, NextOn: filter}
	switch {
	case r.conn.fitsLinkEncoded(r.largest()):
		page, err = pageOfOne(r.conn.encodedMessage(ctx, config.Name, next))
	case r.measuresDirectly():
		page, err = r.measuredPage(ctx, filter, from, limit)
	case config.Retention == jetstream.LimitsPolicy:
		page, err = r.surveyedPage(ctx, filter, from, limit)
	case config.AllowDirect:
		page, err = pageOfOne(r.conn.directMessage(ctx, config.Name, next))
	default:
		err = backend.Errorf(backend.Unsupported,
			"through a leaf node this stream cannot be read safely: the size of its messages cannot be told, and a large one would close the leaf's link").
			WithHint("connect to a server that holds the stream, or set allow_direct or max_msg_size on it")
	}
	return slices.DeleteFunc(page, func(msg scannedMessage) bool { return msg.sequence > r.stream.State.LastSeq }), err
}

func pageOfOne(msg scannedMessage, err error) ([]scannedMessage, error) {
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return []scannedMessage{msg}, nil
}

func (r storeReader) tooLarge(sequence uint64, size int) error {
	return backend.Errorf(backend.Unsupported,
		"message %d has %d bytes, and the reply that holds it could pass max_payload (%d) and close the leaf node's link",
		sequence, size, r.conn.maxPayload()).
		WithHint("connect to a server that holds the stream")
}

// measuredPage first asks for bare bodies, which are no larger than they were when sent, and then for those that fit.
func (r storeReader) measuredPage(
	ctx context.Context, filter string, from uint64, limit int,
) ([]scannedMessage, error) {
	name := r.stream.Config.Name
	isStatus := func(msg *nats.Msg) bool { return len(msg.Header) > 0 }
	mayNotFit := func(body *nats.Msg) bool { return !r.conn.fitsLink(uint64(len(body.Data)) + longestHeaders) }
	for {
		request := streamRequest{Sequence: from, NextOn: filter, Batch: limit, MaxBytes: pageBytes, BodyOnly: true}
		bodies, err := r.conn.replies(ctx, r.conn.directSubject(name), request.encode(), isStatus)
		if err != nil {
			return nil, err
		}
		end, bodies := bodies[len(bodies)-1], bodies[:len(bodies)-1]
		if err := statusError(end.Header); err != nil {
			return nil, err
		}
		request.BodyOnly, request.Batch = false, len(bodies)
		if i := slices.IndexFunc(bodies, mayNotFit); i >= 0 {
			request.Batch = i
		}
		switch {
		case request.Batch > 0:
			msgs, err := r.conn.gather(ctx, r.conn.directSubject(name), request.encode(), request.Batch)
			if err != nil {
				return nil, err
			}
			if len(msgs) > 0 {
				return scanned(msgs)
			}
		case len(bodies) > 1:
			limit = 1 // a batch tells the number of its last message only
		case len(bodies) == 1:
			sequence, err := strconv.ParseUint(end.Header.Get(jetstream.LastSequenceHeader), 10, 64)
			return []scannedMessage{{
				Msg: &nats.Msg{}, sequence: sequence, unreadable: r.tooLarge(sequence, len(bodies[0].Data)),
			}}, err
		default:
			// Any replica may have answered, and one that lags must not end a scan early.
			if _, err := r.conn.leaderMessageOverLeaf(ctx, name, streamRequest{Sequence: from, NextOn: filter}); err != nil {
				return pageOfOne(scannedMessage{}, err)
			}
			if err := backend.Pause(ctx, replicaLag); err != nil {
				return nil, err
			}
		}
	}
}

// surveyedPage fetches each message in the way that its size allows.
func (r storeReader) surveyedPage(
	ctx context.Context, filter string, from uint64, limit int,
) (page []scannedMessage, _ error) {
	for len(page) == 0 {
		heads, err := r.survey(ctx, filter, from, limit)
		if err != nil || len(heads) == 0 {
			return nil, err
		}
		for total := uint64(0); len(heads) > 0 && total < pageBytes; heads = heads[1:] {
			head := heads[0]
			meta, err := head.Metadata()
			body, sizeErr := strconv.Atoi(lastValue(head.Header, nats.MsgSize))
			if err := errors.Join(err, sizeErr); err != nil {
				return nil, err
			}
			size, exact := uint64(head.Size()+body), streamRequest{Sequence: meta.Sequence.Stream}
			msg := scannedMessage{
				Msg: head, sequence: exact.Sequence, storedAt: meta.Timestamp, unreadable: r.tooLarge(exact.Sequence, body),
			}
			if r.conn.fitsLinkEncoded(size) {
				msg, err = r.conn.encodedMessage(ctx, r.stream.Config.Name, exact)
			} else if r.stream.Config.AllowDirect && r.conn.fitsLink(size) {
				msg, err = r.conn.directMessage(ctx, r.stream.Config.Name, exact)
			}
			found, err := pageOfOne(msg, err)
			if err != nil {
				return nil, err
			}
			page, total, from = append(page, found...), total+size, exact.Sequence+1
		}
	}
	return page, nil
}

// survey reads headers and sizes through a consumer that lasts for one request.
// Only a stream that keeps its messages whoever reads them may be given one.
func (r storeReader) survey(ctx context.Context, filter string, from uint64, limit int) ([]*nats.Msg, error) {
	name := r.stream.Config.Name
	config := jetstream.ConsumerConfig{
		Description: "qdesk measures messages", DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: from,
		AckPolicy: jetstream.AckNonePolicy, HeadersOnly: true, MemoryStorage: true, Replicas: 1,
	}
	if filter != anySubject {
		config.FilterSubject = filter
	}
	request, _ := json.Marshal(struct { // plain fields always encode
		Stream string                   `json:"stream_name"`
		Config jetstream.ConsumerConfig `json:"config"`
	}{name, config})
	var consumer jetstream.ConsumerInfo
	if err := r.conn.call(ctx, "CONSUMER.CREATE."+name, request, &consumer); err != nil {
		return nil, fmt.Errorf("measure the messages, as a leaf node's link needs: %w", err)
	}
	// One that is left behind expires in seconds.
	defer tidy(ctx, tidyTimeout, func(ctx context.Context) {
		_ = r.conn.call(ctx, "CONSUMER.DELETE."+name+"."+consumer.Name, nil, nil)
	})
	if consumer.NumPending == 0 {
		return nil, nil
	}
	limit = int(min(uint64(limit), consumer.NumPending))
	pull := fmt.Appendf(nil, `{"batch":%d,"expires":%d}`, limit, longestPull)
	var heads []*nats.Msg
	err := retryUnheard(ctx, func() (err error) {
		heads, err = r.conn.gather(ctx, r.conn.space.api+"CONSUMER.MSG.NEXT."+name+"."+consumer.Name, pull, limit)
		return err
	})
	return heads, err
}

// directMessage reads one message, as it is, from any replica.
func (c *Conn) directMessage(ctx context.Context, stream string, request streamRequest) (scannedMessage, error) {
	var page []scannedMessage
	msgs, err := c.directGet(ctx, stream, request, 1)
	if err == nil {
		page, err = scanned(msgs)
	}
	if len(page) == 0 {
		return scannedMessage{Msg: &nats.Msg{}}, cmp.Or(c.explainSilence(ctx, stream, err), error(jetstream.ErrMsgNotFound))
	}
	return page[0], nil
}

// leaderMessageOverLeaf asks a replica first, and the leader only for what is small or what a replica may lack.
func (c *Conn) leaderMessageOverLeaf(
	ctx context.Context, stream string, request streamRequest,
) (scannedMessage, error) {
	info, err := c.callStream(ctx, "INFO", stream, streamRequest{})
	if err == nil && (info.State.Msgs == 0 || request.Sequence > info.State.LastSeq) {
		err = jetstream.ErrMsgNotFound
	}
	if err != nil {
		return scannedMessage{Msg: &nats.Msg{}}, err
	}
	if c.fitsLinkEncoded(info.State.Bytes) {
		return c.encodedMessage(ctx, stream, request)
	}
	msg, err := c.directMessage(ctx, stream, request)
	switch {
	case info.Config.Replicas <= 1, err != nil && !errors.Is(err, jetstream.ErrMsgNotFound):
		return msg, err
	case err != nil || c.fitsLinkEncoded(uint64(msg.Size())):
		return c.encodedMessage(ctx, stream, request)
	}
	for request.LastOn != "" {
		later, err := c.leaderMessageOverLeaf(ctx, stream, streamRequest{Sequence: msg.sequence + 1, NextOn: request.LastOn})
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		}
		msg = later
		if err != nil {
			return msg, err
		}
	}
	return msg, nil
}
