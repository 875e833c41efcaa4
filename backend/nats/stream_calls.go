package nats

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// streamReply holds the parts of JetStream's replies that callStream's callers use.
type streamReply struct {
	Error  *jetstream.APIError `json:"error"`
	Config struct {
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
	Sequence uint64 `json:"seq,omitempty"`
	NextOn   string `json:"next_by_subj,omitempty"`
	LastOn   string `json:"last_by_subj,omitempty"`
	Batch    int    `json:"batch,omitempty"`
	MaxBytes int    `json:"max_bytes,omitempty"`
	Filter   string `json:"filter,omitempty"`
	Subjects string `json:"subjects_filter,omitempty"`
	Deleted  bool   `json:"deleted_details,omitempty"`
}

func (r streamRequest) encode() []byte {
	data, _ := backend.MarshalJSON(r) // plain fields always encode
	return data
}

// callStream asks a stream's leader, and waits out an election. The request must be safe to repeat.
func (c *Conn) callStream(ctx context.Context, verb, stream string, request streamRequest) (answer streamReply, err error) {
	err = c.acrossFailover(ctx, func(ctx context.Context) error {
		answer = streamReply{}
		data, err := c.firstReply(ctx, jetstream.DefaultAPIPrefix+"STREAM."+verb+"."+stream, request.encode())
		if err == nil {
			err = json.Unmarshal(data, &answer)
		}
		if err == nil && answer.Error != nil {
			err = answer.Error
		}
		return err
	})
	c.noteReplicas(answer.Config.Replicas)
	return answer, err
}

// findStream looks a stream up, and waits out an election.
func (c *Conn) findStream(ctx context.Context, name string) (stream jetstream.Stream, err error) {
	err = c.acrossFailover(ctx, func(ctx context.Context) (err error) {
		stream, err = c.js.Stream(ctx, name)
		return err
	})
	if err == nil {
		c.noteReplicas(stream.CachedInfo().Config.Replicas)
	}
	return stream, err
}

// leaderMessage reads one message from the stream's leader, which never lags.
func (c *Conn) leaderMessage(ctx context.Context, stream string, request streamRequest) (scannedMessage, error) {
	reply, err := c.callStream(ctx, "MSG.GET", stream, request)
	stored := reply.Message
	msg := &nats.Msg{Subject: stored.Subject, Data: stored.Data}
	if err == nil && len(stored.Header) > 0 {
		msg.Header, err = nats.DecodeHeadersMsg(stored.Header)
	}
	return scannedMessage{msg, stored.Sequence, stored.Time}, err
}

// explainSilence replaces the error of a request that no stream answered, if the reason is that there is no stream.
func (c *Conn) explainSilence(ctx context.Context, stream string, err error) error {
	if isAny(err, []error{nats.ErrNoResponders, errInterrupted}) && c.nc.IsConnected() {
		if _, why := c.callStream(ctx, "INFO", stream, streamRequest{}); apiCode(why) == jetstream.JSErrCodeStreamNotFound {
			return why
		}
	}
	return err
}

// retryUnheard repeats a request that nothing received. A stream is deaf for a
// moment while another process creates it, or while it changes leader.
func retryUnheard(request func() error) error {
	const tries, pause = 20, 50 * time.Millisecond
	err := request()
	for try := 1; try < tries && errors.Is(err, nats.ErrNoResponders); try++ {
		time.Sleep(pause)
		err = request()
	}
	return err
}

// storeAll sends messages to a stream together. It returns the sequences of those before the first that failed.
func (c *Conn) storeAll(ctx context.Context, stream string, messages []*nats.Msg) ([]uint64, error) {
	sequences := make([]uint64, 0, len(messages))
	for _, outcome := range c.pipeline(ctx, messages) {
		if outcome.err != nil {
			return sequences, c.explainSilence(ctx, stream, outcome.err)
		}
		sequences = append(sequences, outcome.Sequence)
	}
	return sequences, nil
}

// ledgerBatchBytes ends a batch of large messages early. The server counts escaped headers too.
const ledgerBatchBytes = 4 * backend.LedgerReadBytes

// readAfter returns up to limit messages on a pattern that follow a sequence.
// It needs no consumer, so nothing is left to clean up or to recover after a restart.
// Any replica may answer, but none is believed that there is nothing more.
func (c *Conn) readAfter(ctx context.Context, stream, pattern string, after uint64, limit int) ([]*nats.Msg, error) {
	request := streamRequest{Sequence: after + 1, NextOn: pattern, Batch: limit, MaxBytes: ledgerBatchBytes}
	for {
		messages, err := c.readReplica(ctx, stream, request)
		if len(messages) > 0 || err != nil || c.embedded {
			return messages, err
		}
		if more, err := c.leaderHas(ctx, stream, pattern, after+1); !more {
			return nil, err
		}
		time.Sleep(replicaLag)
	}
}

// leaderHas reports whether the stream has a message on the pattern at or after a sequence.
func (c *Conn) leaderHas(ctx context.Context, stream, pattern string, from uint64) (bool, error) {
	_, err := c.callStream(ctx, "MSG.GET", stream, streamRequest{Sequence: from, NextOn: pattern})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (c *Conn) readReplica(ctx context.Context, stream string, request streamRequest) (messages []*nats.Msg, _ error) {
	err := c.acrossFailover(ctx, func(ctx context.Context) error {
		return retryUnheard(func() (err error) {
			messages, err = c.gather(ctx, jetstream.DefaultAPIPrefix+"DIRECT.GET."+stream, request.encode(), request.Batch)
			return c.explainSilence(ctx, stream, err)
		})
	})
	if err != nil {
		return nil, err
	}
	return messages, nil
}

// readRecords returns what follows a sequence in a stream that keeps each
// subject's last message. It includes every write acknowledged before the call.
func (c *Conn) readRecords(ctx context.Context, stream, pattern string, after uint64) ([]*nats.Msg, error) {
	var newest scannedMessage
	var err error
	if !c.embedded {
		newest, err = c.leaderMessage(ctx, stream, streamRequest{LastOn: pattern})
	}
	var records []*nats.Msg
	for more := c.embedded || after < newest.sequence; more && err == nil; {
		var page []*nats.Msg
		if page, err = c.readAfter(ctx, stream, pattern, after, recordBatch); len(page) == 0 {
			break
		}
		last := page[len(page)-1]
		records, after = append(records, page...), sequenceOf(last)
		more = after < newest.sequence || len(page) == recordBatch || last.Header.Get("Nats-Num-Pending") != "0"
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return records, err
}

// sequenceOf is the place in its stream of a message that a direct get returned.
func sequenceOf(msg *nats.Msg) uint64 {
	sequence, _ := strconv.ParseUint(msg.Header.Get(jetstream.SequenceHeader), 10, 64)
	return sequence
}
