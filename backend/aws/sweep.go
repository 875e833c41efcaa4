package aws

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"qdesk/backend"
)

// A tail's queue is known by its name and its tags together.
const (
	tailPrefix     = "qdesk-tail-"
	tailVersionTag = "qdesk-tail"
	tailVersion    = "1"
	tailTopicTag   = "qdesk-tail-topic"
	// tailLeaseTag is a time by AWS's clock, which a running tail keeps in the future.
	tailLeaseTag = "qdesk-tail-until"

	tailLease   = 5 * time.Minute
	tailRenewal = time.Minute
)

// tailQueue is what a tail has made in AWS.
type tailQueue struct {
	name string
	// topic is an ARN.
	topic string
	// subscription is empty when it has to be looked for.
	subscription string
	// absent and unsubscribed are set when AWS refused to make the queue, or the subscription.
	absent, unsubscribed bool
}

// lockPath is a file that the tail's process holds locked while it lives.
func (q tailQueue) lockPath() string { return filepath.Join(os.TempDir(), q.name+".lock") }

// holder says whether the tail was started on this machine, and if so whether its process lives.
func (q tailQueue) holder() (here, alive bool) {
	lock := flock.New(q.lockPath(), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil, !free
}

func (c *conn) Tails(ctx context.Context) ([]backend.TailTrace, error) {
	names, err := c.queueNames(ctx, tailPrefix)
	if err != nil {
		return nil, err
	}
	traces := []backend.TailTrace{}
	for _, name := range names {
		queue, live, err := c.readTail(ctx, name)
		if backend.KindOf(err) == backend.NotFound {
			continue
		}
		if err != nil {
			return nil, err
		}
		traces = append(traces, backend.TailTrace{Name: name, Topic: bareName(queue.topic), Live: live})
	}
	return traces, nil
}

// readTail returns NotFound for a queue that is gone, or that no tail made.
func (c *conn) readTail(ctx context.Context, name string) (queue tailQueue, live bool, err error) {
	tags, err := c.queueTags(ctx, name)
	if err != nil {
		return queue, false, err
	}
	until, err := time.Parse(time.RFC3339, tags[tailLeaseTag])
	if err != nil || tags[tailVersionTag] != tailVersion {
		return queue, false, backend.Errorf(backend.NotFound, "%s is not the queue of a tail", name)
	}
	queue = tailQueue{name: name, topic: tags[tailTopicTag]}
	if here, alive := queue.holder(); here {
		return queue, alive, nil
	}
	return queue, c.Now().Before(until), nil
}

func (c *conn) SweepTail(ctx context.Context, name string) error {
	queue, live, err := c.readTail(ctx, name)
	if err != nil {
		return err
	}
	if live {
		return backend.Errorf(backend.Failed, "%s belongs to a tail that is running", name)
	}
	return c.removeTail(ctx, queue)
}

// removeTail deletes the queue last, because a sweep finds the subscription by it.
func (c *conn) removeTail(ctx context.Context, queue tailQueue) error {
	if !queue.absent {
		if err := c.unsubscribeTail(ctx, queue); !isGone(err) {
			return err
		}
		if err := c.deleteQueue(ctx, queue.name); !isGone(err) {
			return err
		}
	}
	_ = os.Remove(queue.lockPath()) // another machine has no such file
	return nil
}

func (c *conn) unsubscribeTail(ctx context.Context, queue tailQueue) error {
	if queue.unsubscribed {
		return nil
	}
	if queue.subscription != "" {
		return c.unsubscribe(ctx, queue.subscription)
	}
	subscriptions, err := c.listSubscriptions(ctx, queue.topic)
	for _, subscription := range subscriptions {
		if subscription.Protocol == "sqs" && bareName(subscription.Endpoint) == queue.name {
			return c.unsubscribe(ctx, subscription.ID)
		}
	}
	return err
}

func isGone(err error) bool { return err == nil || backend.KindOf(err) == backend.NotFound }
