package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// requestTimeout is the client's own limit for a JetStream request whose context has none.
const requestTimeout = 5 * time.Second

// guarded makes one of the client's own requests end as a mailbox's does: at once
// if the login or the subject is refused, and promptly when ctx ends.
func guarded[T any](ctx context.Context, c *Conn, subject string, request func(context.Context) (T, error)) (T, error) {
	if err := c.awaitConnection(ctx); err != nil {
		var none T
		return none, err
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	began, operations := time.Now(), []string{publishTo(subject), inboxSubscription}
	go func() {
		for backend.Pause(ctx, connectionCheck) == nil && c.refusals.since(began, operations...) == nil {
		}
		giveUp()
	}()
	value, err := promptly(ctx, func() (T, error) { return request(ctx) })
	if refusal := c.refusals.since(began, operations...); err != nil && refusal != nil {
		return value, refusal
	}
	return value, err
}

// guardedAPI is the part of the client's JetStream API that the driver uses, with each request [guarded].
type guardedAPI struct {
	conn   *Conn
	client jetstream.JetStream
}

func callAPI[T any](
	ctx context.Context, api guardedAPI, subject string, request func(context.Context) (T, error),
) (T, error) {
	if _, limited := ctx.Deadline(); !limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requestTimeout)
		defer cancel()
	}
	value, err := guarded(ctx, api.conn, api.conn.space.api+subject, request)
	return value, api.conn.explainAbsence(err)
}

func (a guardedAPI) Stream(ctx context.Context, name string) (jetstream.Stream, error) {
	return callAPI(ctx, a, "STREAM.INFO."+name, func(ctx context.Context) (jetstream.Stream, error) {
		return a.client.Stream(ctx, name)
	})
}

func (a guardedAPI) CreateStream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	return callAPI(ctx, a, "STREAM.CREATE."+config.Name, func(ctx context.Context) (jetstream.Stream, error) {
		return a.client.CreateStream(ctx, config)
	})
}

func (a guardedAPI) UpdateStream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	return callAPI(ctx, a, "STREAM.UPDATE."+config.Name, func(ctx context.Context) (jetstream.Stream, error) {
		return a.client.UpdateStream(ctx, config)
	})
}

func (a guardedAPI) Consumer(ctx context.Context, stream, name string) (jetstream.Consumer, error) {
	return callAPI(ctx, a, "CONSUMER.INFO."+stream+"."+name, func(ctx context.Context) (jetstream.Consumer, error) {
		return a.client.Consumer(ctx, stream, name)
	})
}

func (a guardedAPI) CreateConsumer(
	ctx context.Context, stream string, config jetstream.ConsumerConfig,
) (jetstream.Consumer, error) {
	return callAPI(ctx, a, "CONSUMER.CREATE."+stream+"."+config.Durable,
		func(ctx context.Context) (jetstream.Consumer, error) {
			return a.client.CreateConsumer(ctx, stream, config)
		})
}

func (a guardedAPI) UpdateConsumer(
	ctx context.Context, stream string, config jetstream.ConsumerConfig,
) (jetstream.Consumer, error) {
	return callAPI(ctx, a, "CONSUMER.CREATE."+stream+"."+config.Durable,
		func(ctx context.Context) (jetstream.Consumer, error) {
			return a.client.UpdateConsumer(ctx, stream, config)
		})
}

func (a guardedAPI) PauseConsumer(
	ctx context.Context, stream, name string, until time.Time,
) (*jetstream.ConsumerPauseResponse, error) {
	return callAPI(ctx, a, "CONSUMER.PAUSE."+stream+"."+name,
		func(ctx context.Context) (*jetstream.ConsumerPauseResponse, error) {
			return a.client.PauseConsumer(ctx, stream, name, until)
		})
}

func (a guardedAPI) KeyValue(ctx context.Context, bucket string) (jetstream.KeyValue, error) {
	return callAPI(ctx, a, "STREAM.INFO."+bucketStream(bucket), func(ctx context.Context) (jetstream.KeyValue, error) {
		return a.client.KeyValue(ctx, bucket)
	})
}

func (a guardedAPI) CreateKeyValue(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	return callAPI(ctx, a, "STREAM.CREATE."+bucketStream(config.Bucket),
		func(ctx context.Context) (jetstream.KeyValue, error) {
			return a.client.CreateKeyValue(ctx, config)
		})
}

// call sends one request to JetStream's API, once, and decodes the answer into a value if one is given.
func (c *Conn) call(ctx context.Context, subject string, request []byte, answer any) error {
	data, err := c.firstReply(ctx, c.space.api+subject, request)
	if err != nil {
		return c.explainAbsence(err)
	}
	var outcome struct {
		Refusal *jetstream.APIError `json:"error"`
	}
	switch err := json.Unmarshal(data, &outcome); {
	case err != nil:
		return err
	case outcome.Refusal != nil:
		return c.explainAbsence(outcome.Refusal)
	case answer == nil:
		return nil
	}
	return json.Unmarshal(data, answer)
}

// errNoJetStream marks a request that no JetStream heard, where that may be for want of the right domain.
var errNoJetStream = errors.New("no JetStream answers")

// explainAbsence takes the error of a request that any server with JetStream would answer.
func (c *Conn) explainAbsence(err error) error {
	unheard := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled)
	if !unheard || !c.beyondLeaf.Load() && c.space.api == jetstream.DefaultAPIPrefix {
		return err
	}
	return fmt.Errorf("%w on %s>: %w", errNoJetStream, c.space.api, err)
}
