package nats

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

// Cluster is the connection of a nats context. Unlike the embedded engine, it has events of its own to tell.
type Cluster struct{ *Conn }

const (
	advisoryPrefix = "$JS.EVENT.ADVISORY."
	// advisoryBacklog is how many advisories wait for a slow reader before some are dropped.
	advisoryBacklog = 4096
	// outageCheck is how often the connection's state and the count of drops are looked at.
	outageCheck = 250 * time.Millisecond
)

// advisoryKinds are the advisories worth an operator's attention, by the start
// of their subject. The rest, such as the audit of each request, are never subscribed to.
var advisoryKinds = map[string]struct {
	class   backend.Class
	summary string
}{
	"STREAM.CREATED":          {backend.ClassInfo, "stream {stream} was created"},
	"STREAM.UPDATED":          {backend.ClassInfo, "the settings of stream {stream} were changed"},
	"STREAM.DELETED":          {backend.ClassWarn, "stream {stream} was deleted"},
	"STREAM.LEADER_ELECTED":   {backend.ClassInfo, "{leader} now leads stream {stream}"},
	"STREAM.QUORUM_LOST":      {backend.ClassError, "stream {stream} has lost its quorum and takes no messages"},
	"CONSUMER.CREATED":        {backend.ClassInfo, "consumer {consumer} of stream {stream} was created"},
	"CONSUMER.DELETED":        {backend.ClassInfo, "consumer {consumer} of stream {stream} was deleted"},
	"CONSUMER.LEADER_ELECTED": {backend.ClassInfo, "{leader} now leads consumer {consumer} of stream {stream}"},
	"CONSUMER.QUORUM_LOST": {
		backend.ClassError, "consumer {consumer} of stream {stream} has lost its quorum and delivers nothing",
	},
	"CONSUMER.MAX_DELIVERIES": {
		backend.ClassWarn, "consumer {consumer} gave up on message {sequence} of stream {stream} at delivery {deliveries}",
	},
	"CONSUMER.MSG_TERMINATED": {
		backend.ClassWarn, "message {sequence} of stream {stream} was terminated for consumer {consumer}",
	},
	"DOMAIN.LEADER_ELECTED": {backend.ClassInfo, "{leader} now leads the cluster"},
	"SERVER.OUT_OF_STORAGE": {backend.ClassError, "server {server} is out of storage"},
	"SERVER.REMOVED":        {backend.ClassWarn, "server {server} was removed from the cluster"},
}

// advisory holds the parts of JetStream's advisories that are logged.
type advisory struct {
	Time       time.Time `json:"timestamp"`
	Stream     string    `json:"stream"`
	Consumer   string    `json:"consumer"`
	Leader     string    `json:"leader"`
	Server     string    `json:"server"`
	Sequence   uint64    `json:"stream_seq"`
	Deliveries uint64    `json:"deliveries"`
	Reason     string    `json:"reason"`
}

// Events yields the cluster's JetStream advisories. The cluster does not store them, so those of an outage are missed.
func (c Cluster) Events(ctx context.Context) iter.Seq2[backend.Entry, error] {
	return func(yield func(backend.Entry, error) bool) {
		if err := c.followAdvisories(ctx, func(entry backend.Entry) bool { return yield(entry, nil) }); err != nil {
			yield(backend.Entry{}, translate(err, "listen for the cluster's advisories"))
		}
	}
}

// followAdvisories ends without an error when ctx does, or when yield has had enough.
func (c Cluster) followAdvisories(ctx context.Context, yield func(backend.Entry) bool) error {
	arrived := make(chan *nats.Msg, advisoryBacklog)
	watch, began := &advisoryWatch{nc: c.nc}, time.Now()
	operations, err := promptly(ctx, func() ([]string, error) { return watch.subscribe(arrived) })
	defer tidy(ctx, tidyTimeout, func(context.Context) { watch.close() })
	check := time.NewTicker(outageCheck)
	defer check.Stop()
	for err == nil {
		var entry backend.Entry
		select {
		case <-ctx.Done():
			return nil
		case msg := <-arrived:
			entry = advisoryEntry(msg)
		case <-check.C:
			if err = c.refusals.since(began, operations...); err == nil {
				entry, err = promptly(ctx, watch.trouble)
			}
		}
		if entry.Name != "" && !yield(entry) {
			return nil
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// advisoryWatch is the subscriptions, and what has been said so far of advisories that were missed.
type advisoryWatch struct {
	nc *nats.Conn
	// subscribing keeps close waiting for a subscribe that was left behind.
	subscribing   sync.Mutex
	subscriptions []*nats.Subscription
	reconnects    uint64
	away          bool
	dropped       int
}

// subscribe returns what the server would call the subscriptions if it refused them.
func (w *advisoryWatch) subscribe(arrived chan *nats.Msg) (operations []string, _ error) {
	w.subscribing.Lock()
	defer w.subscribing.Unlock()
	w.reconnects = w.nc.Stats().Reconnects
	for kind := range advisoryKinds {
		subject := advisoryPrefix + kind
		if strings.HasPrefix(kind, "STREAM.") || strings.HasPrefix(kind, "CONSUMER.") {
			subject += ".>"
		}
		subscription, err := w.nc.ChanSubscribe(subject, arrived)
		if err != nil {
			return nil, err
		}
		operations = append(operations, subscriptionTo(subject))
		w.subscriptions = append(w.subscriptions, subscription)
	}
	return operations, nil
}

func (w *advisoryWatch) close() {
	w.subscribing.Lock()
	defer w.subscribing.Unlock()
	for _, subscription := range w.subscriptions {
		_ = subscription.Unsubscribe() // fails only on a closed connection
	}
}

// trouble returns an entry if the connection went or came back, or advisories were dropped, since the last call.
func (w *advisoryWatch) trouble() (backend.Entry, error) {
	if w.nc.IsClosed() {
		return backend.Entry{}, nats.ErrConnectionClosed
	}
	dropped := 0
	for _, subscription := range w.subscriptions {
		n, _ := subscription.Dropped() // fails only on a closed connection
		dropped += max(n, 0)
	}
	entry := backend.Entry{Time: time.Now(), Class: backend.ClassWarn, Source: backend.SourceNATS}
	switch connected, reconnects := w.nc.IsConnected(), w.nc.Stats().Reconnects; {
	case !connected && !w.away:
		entry.Name, entry.Summary = "CONNECTION.LOST", "the connection to the cluster was lost"
		w.away = true
	case connected && reconnects != w.reconnects:
		entry.Name = "CONNECTION.RESTORED"
		entry.Summary = "connected again, to " + w.nc.ConnectedServerName() + "; advisories in between were missed"
		w.away, w.reconnects = false, reconnects
	case dropped > w.dropped:
		entry.Name = "ADVISORIES.DROPPED"
		entry.Summary = fmt.Sprintf("%d advisories came faster than they could be logged", dropped-w.dropped)
		w.dropped = dropped
	}
	return entry, nil
}

// advisoryEntry is named after the advisory's subject, such as STREAM.DELETED.ORDERS. It is zero for what is no JSON.
func advisoryEntry(msg *nats.Msg) backend.Entry {
	name := strings.TrimPrefix(msg.Subject, advisoryPrefix)
	kind := advisoryKinds[strings.Join(strings.SplitN(name, ".", 3)[:2], ".")]
	var a advisory
	if json.Unmarshal(msg.Data, &a) != nil {
		return backend.Entry{}
	}
	entry := backend.Entry{
		Time: cmp.Or(a.Time, time.Now()), Class: kind.class, Source: backend.SourceNATS, Name: name, Task: "AdvisoryMessage",
	}
	entry.Summary = strings.NewReplacer(
		"{stream}", a.Stream, "{consumer}", a.Consumer, "{leader}", a.Leader, "{server}", a.Server,
		"{sequence}", strconv.FormatUint(a.Sequence, 10), "{deliveries}", strconv.FormatUint(a.Deliveries, 10),
	).Replace(kind.summary)
	for _, field := range [][2]string{
		{"stream", a.Stream}, {"consumer", a.Consumer}, {"leader", a.Leader}, {"server", a.Server}, {"reason", a.Reason},
	} {
		if field[1] != "" {
			entry.Fields.Add(field[0], backend.Text(field[1]))
		}
	}
	if a.Sequence > 0 {
		entry.Fields.Add("sequence", backend.Uint(a.Sequence))
		entry.Fields.Add("deliveries", backend.Uint(a.Deliveries))
	}
	return entry
}
