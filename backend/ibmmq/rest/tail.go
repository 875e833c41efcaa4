package rest

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/backend/ibmmq/transport"
)

const (
	tailLife = 12 * time.Hour
	// tailLease makes MQ end the subscription of a tail that was killed. One that runs renews it.
	tailLease    = 2 * time.Minute
	tailMaxDepth = 100_000
)

// TailCost tells of the objects that a tail needs, since REST cannot subscribe.
func TailCost() backend.Cost {
	return backend.Cost{Danger: backend.Write, Warning: fmt.Sprintf(
		"A tail over REST defines a queue and a durable subscription named %s*, and deletes them when it ends. "+
			"If qdesk is killed the queue stays, and the subscription expires after %.0f minutes.",
		transport.TailPrefix, tailLease.Minutes())}
}

// tail empties its queue in the background, so that a slow reader never fills it.
type tail struct {
	*transport.Backlog
	client      *Client
	name, topic string
	close       func() error
	// began is no later than the subscription, and renewed is when its expiry was last set.
	began, renewed time.Time
	// full is set while the queue is found full at every look.
	full bool
}

// Tail defines a queue and subscribes it to the topic string.
func (c *Client) Tail(ctx context.Context, topic string) (backend.Tail, error) {
	t := &tail{client: c, name: transport.TailPrefix + rand.Text()[:16], topic: topic, Backlog: transport.NewBacklog()}
	running, stop := context.WithTimeoutCause(context.WithoutCancel(ctx), tailLife,
		backend.Errorf(backend.Failed, "a tail over REST ends after %.0f hours", tailLife.Hours()).WithHint("start it again"))
	if err := t.define(ctx); err != nil {
		stop()
		return nil, err
	}
	removed := make(chan error, 1)
	t.close = sync.OnceValue(func() error {
		stop()
		defer c.tails.Delete(t)
		return <-removed
	})
	c.tails.Store(t, nil)
	go func() {
		failure := t.pump(running)
		ending := cmp.Or(context.Cause(running), failure)
		removed <- t.remove()
		t.End(ending)
	}()
	return t, nil
}

func (t *tail) define(ctx context.Context) error {
	err := t.client.change(ctx, "define", "qlocal", t.name,
		mqsc.Param{Key: "descr", Value: "Made by qdesk topic tail, and deleted when that ends"},
		mqsc.Param{Key: "maxdepth", Kind: mqsc.Number, Value: strconv.Itoa(tailMaxDepth)},
		mqsc.Param{Key: "maxmsgl", Kind: mqsc.Number, Value: strconv.Itoa(100 << 20)})
	if err != nil && backend.KindOf(err) != backend.Unknown {
		return err
	}
	// The queue is read once first, so that no subscription is made for a user who cannot empty it.
	if err == nil {
		_, err = t.client.list(ctx, t.name, 1)
	}
	if err == nil {
		t.began = time.Now()
		err = t.client.change(ctx, "define", "sub", t.name,
			mqsc.Param{Key: "topicstr", Value: t.topic}, mqsc.Param{Key: "dest", Value: t.name}, t.lease())
	}
	if err != nil {
		if left := t.remove(); left != nil {
			return backend.Describe(err).WithHint("%s", backend.Describe(left).Hint)
		}
	}
	return err
}

// lease is an expiry one lease from now. MQ counts it from the subscription's creation, in tenths of a second.
func (t *tail) lease() mqsc.Param {
	t.renewed = time.Now()
	tenths := (t.renewed.Sub(t.began) + t.client.tailLease) / (time.Second / 10)
	return mqsc.Param{Key: "expiry", Kind: mqsc.Number, Value: strconv.FormatInt(int64(tenths), 10)}
}

// renew puts off the subscription's expiry when that is due. After a lost answer the next turn does it.
func (t *tail) renew(ctx context.Context) error {
	if time.Since(t.renewed) < t.client.tailLease/4 {
		return nil
	}
	if err := t.client.change(ctx, "alter", "sub", t.name, t.lease()); backend.KindOf(err) != backend.Unknown {
		return err
	}
	return nil
}

// remove deletes the subscription first, since one without its queue would fail publishers.
func (t *tail) remove() error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTimeout)
	defer cancel()
	err := t.delete(ctx, "sub")
	if err == nil {
		err = t.delete(ctx, "qlocal", mqsc.Param{Key: "purge", Kind: mqsc.Flag})
	}
	if err != nil {
		return backend.Describe(fmt.Errorf("clean up after the tail: %w", err)).
			WithHint("remove what is left with DELETE SUB('%[1]s') and DELETE QLOCAL('%[1]s') PURGE", t.name)
	}
	return nil
}

// delete is safe to repeat, as the object is ours alone. mqweb may still have the queue open for a cancelled request.
func (t *tail) delete(ctx context.Context, qualifier string, params ...mqsc.Param) error {
	for attempt := 1; ; attempt++ {
		err := t.client.change(ctx, "delete", qualifier, t.name, params...)
		if err == nil || backend.KindOf(err) == backend.NotFound {
			return nil
		}
		if attempt == 4 || backend.KindOf(err) == backend.Denied || backend.Pause(ctx, pollInterval) != nil {
			return err
		}
	}
}

// pump runs until the context ends or a request fails.
func (t *tail) pump(ctx context.Context) error {
	// Messages that are not text cannot be removed, and are shown once.
	stuck := map[string]bool{}
	for {
		listed, err := t.client.list(ctx, t.name, len(stuck)+firstListLimit)
		t.checkRoom(ctx, len(listed)-len(stuck))
		idle := true
		for i := 0; err == nil && i < len(listed); i++ {
			if !stuck[listed[i].ID] {
				idle, err = false, cmp.Or(t.renew(ctx), t.take(ctx, listed[i], stuck))
			}
		}
		if err == nil && idle {
			err = cmp.Or(t.renew(ctx), backend.Pause(ctx, pollInterval))
		}
		if err != nil {
			return err
		}
	}
}

// checkRoom counts a gap when the queue has filled up, which MQ tells no subscriber. Only a full page can mean that.
func (t *tail) checkRoom(ctx context.Context, waiting int) {
	wasFull := t.full
	t.full = false
	if waiting < firstListLimit {
		return
	}
	queue := t.client.definition(ctx, "qlocal", t.name)
	depth, known := queue.Get("curdepth").Int64()
	limit, _ := queue.Get("maxdepth").Int64()
	if t.full = known && depth >= limit; t.full && !wasFull {
		t.CountGap("the tail's queue was full")
	}
}

func (t *tail) take(ctx context.Context, s summary, stuck map[string]bool) error {
	message, err := t.client.fetch(ctx, http.MethodDelete, t.name, s, selector{id: s.ID})
	if backend.KindOf(err) == backend.Unknown {
		t.CountDrop()
		return backend.Pause(ctx, pollInterval)
	}
	if err != nil || message == nil {
		return err
	}
	if message.Unreadable != nil {
		stuck[s.ID] = true
	}
	// REST does not tell which topic matched a wildcard.
	if !strings.ContainsAny(t.topic, "#+") {
		message.Details.Add(backend.TopicDetail, backend.Text(t.topic))
	}
	t.Keep(*message)
	return nil
}

func (t *tail) Close() error { return t.close() }
