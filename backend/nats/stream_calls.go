package nats

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// streamReply holds the parts of JetStream's replies that callStream's callers use.
type streamReply struct {
	Config struct {
		MaxBytes int64                 `json:"max_bytes"`
		Storage  jetstream.StorageType `json:"storage"`
		Replicas int                   `json:"num_replicas"`
	} `json:"config"`
	State   jetstream.StreamState `json:"state"`
	Message struct {
		Sequence uint64    `json:"seq"`
		Subject  string    `json:"subject"`
		Header   []byte    `json:"hdrs"`
		Data     []byte    `json:"data"`
		Time     time.Time `json:"time"`
	} `json:"message"`
}

// streamRequest holds the parts of JetStream's requests that callStream and direct gets use.
type streamRequest struct {
	Sequence uint64     `json:"seq,omitempty"`
	Since    *time.Time `json:"start_time,omitempty"`
	NextOn   string     `json:"next_by_subj,omitempty"`
	LastOn   string     `json:"last_by_subj,omitempty"`
	Batch    int        `json:"batch,omitempty"`
	MaxBytes int        `json:"max_bytes,omitempty"`
	Filter   string     `json:"filter,omitempty"`
	Subjects string     `json:"subjects_filter,omitempty"`
	BodyOnly bool       `json:"no_hdr,omitempty"`
	Deleted  bool       `json:"deleted_details,omitempty"`
}

func (r streamRequest) encode() []byte {
	data, _ := backend.MarshalJSON(r) // plain fields always encode
	return data
}

// callStream asks a stream's leader, and waits out an election. The request must be safe to repeat.
func (c *Conn) callStream(
	ctx context.Context, verb, stream string, request streamRequest,
) (answer streamReply, err error) {
	err = c.acrossFailover(ctx, func(ctx context.Context) error {
		answer = streamReply{}
		return c.call(ctx, "STREAM."+verb+"."+stream, request.encode(), &answer)
	})
	c.noteReplicas(answer.Config.Replicas)
	return answer, err
}

// findStream looks a stream up, and waits out an election.
func (c *Conn) findStream(ctx context.Context, name string) (*jetstream.StreamInfo, error) {
	var stream jetstream.Stream
	err := c.acrossFailover(ctx, func(ctx context.Context) (err error) {
		stream, err = c.js.Stream(ctx, name)
		return err
	})
	if err != nil {
		return nil, err
	}
	info := stream.CachedInfo()
	c.noteReplicas(info.Config.Replicas)
	c.noteStream(info)
	return info, nil
}

// leaderMessage reads one message from the stream's leader, which never lags.
func (c *Conn) leaderMessage(ctx context.Context, stream string, request streamRequest) (scannedMessage, error) {
	if c.beyondLeaf.Load() && holdsBodies(stream) {
		return c.leaderMessageOverLeaf(ctx, stream, request)
	}
	return c.encodedMessage(ctx, stream, request)
}

// encodedMessage gets its answer in base64, which is a third larger than the message.
func (c *Conn) encodedMessage(ctx context.Context, stream string, request streamRequest) (scannedMessage, error) {
	if request.LastOn != "" && c.before210.Load() {
		// Records are looked for in streams that a rival may be creating, and a get from such a one crashes 2.9.10.
		if info, err := c.callStream(ctx, "INFO", stream, streamRequest{}); err != nil || info.State.Msgs == 0 {
			return scannedMessage{Msg: &nats.Msg{}}, cmp.Or(err, error(jetstream.ErrMsgNotFound))
		}
	}
	reply, err := c.callStream(ctx, "MSG.GET", stream, request)
	stored := reply.Message
	msg := &nats.Msg{Subject: stored.Subject, Data: stored.Data}
	if err == nil && len(stored.Header) > 0 {
		msg.Header, err = nats.DecodeHeadersMsg(stored.Header)
	}
	return scannedMessage{Msg: msg, sequence: stored.Sequence, storedAt: stored.Time}, err
}

// explainSilence replaces the error of a request that no stream answered, if the reason is that there is no stream.
func (c *Conn) explainSilence(ctx context.Context, stream string, err error) error {
	if isAny(err, []error{nats.ErrNoResponders, errInterrupted}) && c.isConnected(ctx) {
		if _, why := c.callStream(ctx, "INFO", stream, streamRequest{}); apiCode(why) == jetstream.JSErrCodeStreamNotFound {
			return why
		}
	}
	return err
}

func (c *Conn) isConnected(ctx context.Context) bool {
	connected, _ := promptly(ctx, func() (bool, error) { return c.nc.IsConnected(), nil })
	return connected
}

// retryUnheard repeats a request that nothing received. A stream is deaf for a
// moment while another process creates it, or while it changes leader.
func retryUnheard(ctx context.Context, request func() error) error {
	const tries, pause = 20, 50 * time.Millisecond
	err := request()
	for try := 1; try < tries && errors.Is(err, nats.ErrNoResponders) && backend.Pause(ctx, pause) == nil; try++ {
		err = request()
	}
	return err
}

// storeAll sends messages to a stream together. It returns the sequences of those before the first that failed.
func (c *Conn) storeAll(ctx context.Context, stream string, messages []*nats.Msg) ([]uint64, error) {
	sequences := make([]uint64, 0, len(messages))
	store := c.pipeline
	if c.embedded && strings.HasPrefix(stream, ledgerStreamPrefix) {
		store = c.storeInBatches
	}
	for _, outcome := range store(ctx, messages) {
		if outcome.err != nil {
			return sequences, c.explainSilence(ctx, stream, outcome.err)
		}
		sequences = append(sequences, outcome.Sequence)
	}
	return sequences, nil
}

// readRecords returns what follows a sequence in a stream that keeps each
// subject's last message. It includes every write acknowledged before the call.
func (c *Conn) readRecords(ctx context.Context, stream, pattern string, after uint64) ([]scannedMessage, error) {
	var newest scannedMessage
	var err error
	if !c.embedded {
		newest, err = c.leaderMessage(ctx, stream, streamRequest{LastOn: pattern})
	}
	var records []scannedMessage
	for more := c.embedded || after < newest.sequence; more && err == nil; {
		var page []scannedMessage
		if page, err = c.scanPage(ctx, stream, streamRequest{Sequence: after + 1, NextOn: pattern}); len(page) == 0 {
			break
		}
		last := page[len(page)-1]
		records, after = append(records, page...), last.sequence
		more = after < newest.sequence || len(page) == pageMessages || last.Header.Get(pendingHeader) != "0"
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return records, err
}

// subjectsOf lists the subjects in a stream that keeps each one's last message. A stream that was never made has none.
func (c *Conn) subjectsOf(ctx context.Context, stream, pattern string) ([]string, error) {
	if c.clustered.Load() {
		info, err := c.beginLook(ctx).stream(ctx, stream)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if !c.fitsLink(info.State.NumSubjects * longestSubject) {
			records, err := c.readRecords(ctx, stream, pattern, 0)
			subjects := map[string]bool{}
			for _, record := range records {
				subjects[record.Subject] = true
			}
			return slices.Collect(maps.Keys(subjects)), err
		}
	}
	reply, err := c.callStream(ctx, "INFO", stream, streamRequest{Subjects: pattern})
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, nil
	}
	return slices.Collect(maps.Keys(reply.State.Subjects)), err
}
