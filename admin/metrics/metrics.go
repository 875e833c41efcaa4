// Package metrics gives what was read of the contexts in Prometheus's text format. It reads nothing itself.
// What is unknown has no series, and neither has what could not be read at the last try.
package metrics

import (
	"strconv"

	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/nodes/node"
)

var (
	contextUp     = metric{"context_up", "Whether the context could be read."}
	listingUp     = metric{"listing_up", "Whether one listing of a context could be read whole."}
	findingsCount = metric{"findings", "Open findings."}

	queueUp       = metric{"queue_up", "Whether the queue's figures could be read."}
	queueReadAt   = metric{"queue_read_timestamp_seconds", "When the queue's figures were read."}
	queueDepth    = metric{"queue_messages", "Messages ready to be received."}
	queueInFlight = metric{"queue_in_flight_messages", "Messages received and not yet settled."}
	queueDelayed  = metric{"queue_delayed_messages", "Messages that are not yet due."}
	queueMaxDepth = metric{"queue_max_messages", "The queue's maximum depth."}
	queueReaders  = metric{"queue_readers", "Programs that read the queue."}
	queueOldest   = metric{"queue_oldest_message_age_seconds", "The age of the oldest message, when the queue was read."}

	nodeState         = metric{"node_state", "1 for the state that the node is in, and 0 for the others."}
	ledgerMessages    = metric{"ledger_messages", "Messages that the node's ledger holds."}
	ledgerBytes       = metric{"ledger_bytes", "The size of the messages that the node's ledger holds."}
	ledgerUnconfirmed = metric{"ledger_unconfirmed_messages", "Messages that the ledger holds for a listener."}
	listenerOnline    = metric{"ledger_listener_online", "Whether the certified listener is online."}
)

// nodeCounters count from the node's start. A status leaves the rare ones out while they are 0.
var nodeCounters = []struct {
	counter string
	metric
	rare bool
}{
	{node.CounterHeld, metric{"node_held_messages", "Messages in the node's ledger, or in its hand."}, false},
	{node.CounterSent, metric{"node_sent_total", "Messages that the node sent."}, false},
	{node.CounterReceived, metric{"node_received_total", "Messages that the node received."}, false},
	{node.CounterDelivered, metric{"node_delivered_total", "Messages that the node's destination stored."}, false},
	{node.CounterConfirmed, metric{"node_confirmed_total", "Messages that the node confirmed."}, false},
	{node.CounterFailed, metric{"node_failed_total", "Messages that the node diverted or refused."}, false},
	{node.CounterJobs, metric{"node_jobs_total", "Jobs that the node began."}, false},
	{node.CounterRetries, metric{"node_retries_total", "Attempts that the node's destination or source failed."}, false},
	{node.CounterDropped, metric{"node_dropped_total", "Reliable messages that came too fast to be kept."}, false},
	{node.CounterConnectionAttempts, metric{"node_connection_attempts_total", "A sink's attempts to connect."}, false},
	{node.CounterFailedInserts, metric{"node_failed_inserts_total", "Rows that a sink could not send."}, false},
	{node.CounterTruncatedInserts, metric{"node_truncated_inserts_total", "Rows of which a sink cut a value."}, false},
	{node.CounterTrashed, metric{"node_trashed_total", "Messages and rows that went to the trash."}, true},
	{node.CounterOverflowed, metric{"node_overflowed_total", "Trashed messages that found no room to wait."}, true},
	{node.CounterGaps, metric{"node_gaps_total", "Times that uncertified messages were missed."}, true},
	{node.CounterLost, metric{"node_lost_total", "Undelivered messages and rows that the trash did not take."}, true},
	{
		node.CounterExpressionFailures,
		metric{"node_expression_failures_total", "Times that a key's expression failed."}, true,
	},
}

// Text is the figures of some contexts, and their findings counted.
func Text(states []findings.State, found []findings.Finding) string {
	p := page{}
	for _, state := range states {
		p.addContext(state)
	}
	counts := map[[4]string]float64{}
	for _, f := range found {
		counts[[4]string{f.Context, f.Rule, f.Severity.String(), strconv.FormatBool(f.Muted())}]++
	}
	for key, n := range counts {
		p.add(findingsCount, labels{"context", key[0], "rule", key[1], "severity", key[2], "muted", key[3]}, n)
	}
	return p.String()
}

func (p page) addContext(state findings.State) {
	context := labels{"context", state.Context}
	p.flag(contextUp, context, state.Err == nil)
	if state.Err != nil {
		return
	}
	// The rows of a listing that has failed are those of an earlier poll.
	whole, stale := map[findings.Listing]bool{}, map[findings.Listing]bool{}
	for _, reading := range state.Readings {
		kind := backend.KindOf(reading.Err)
		pending := reading.Err == nil && reading.At.IsZero()
		stale[reading.Of] = stale[reading.Of] || pending || (reading.Err != nil && kind != backend.Partial)
		if !pending && kind != backend.Unsupported {
			soFar, repeated := whole[reading.Of]
			whole[reading.Of] = reading.Err == nil && (soFar || !repeated)
		}
	}
	for listing, read := range whole {
		p.flag(listingUp, context.and("listing", string(listing)), read)
	}
	if !stale[findings.Queues] {
		p.addQueues(context, state)
	}
	if stale[findings.Nodes] {
		return
	}
	for _, status := range state.Nodes {
		p.addNode(context.and("node", status.Name), status)
		if status.HasLedger() && !stale[findings.Ledgers] {
			p.addLedger(context.and("node", status.Name), state, status.Name)
		}
	}
}

func (p page) addQueues(context labels, state findings.State) {
	for _, q := range state.Queues {
		queue := context.and("queue", q.Name)
		p.flag(queueUp, queue, q.Error == "")
		if q.Error != "" {
			continue
		}
		if at := state.QueueReadAt(q.Name); !at.IsZero() {
			p.add(queueReadAt, queue, float64(at.Unix()))
		}
		p.count(queueDepth, queue, q.Depth)
		p.count(queueInFlight, queue, q.InFlight)
		p.count(queueDelayed, queue, q.Delayed)
		p.count(queueMaxDepth, queue, q.MaxDepth)
		p.count(queueReaders, queue, q.Readers)
		if age, known := state.Survey.Ages[q.Name]; known && q.Held().N > 0 {
			q.OldestSeconds = backend.CountOf(int64(age.Seconds()))
		}
		p.count(queueOldest, queue, q.OldestSeconds)
	}
}

func (p page) addNode(of labels, status node.Status) {
	for _, state := range []node.State{node.Running, node.Stopped, node.Failed} {
		p.flag(nodeState, of.and("state", string(state)), status.State == state)
	}
	for _, each := range nodeCounters {
		count := status.Counter(each.counter)
		count.Known = count.Known || (each.rare && len(status.Counters) > 0)
		p.count(each.metric, of, count)
	}
}

// addLedger sums over the subjects, whose number has no bound.
func (p page) addLedger(of labels, state findings.State, sender string) {
	var messages, size uint64
	unconfirmed := map[string]uint64{}
	for _, row := range state.Ledgers[sender] {
		messages, size = messages+row.TotalMsgs, size+row.TotalSize
		for _, listener := range row.Listeners {
			unconfirmed[listener.Name] += listener.Unconfirmed
			p.flag(listenerOnline, of.and("listener", listener.Name), listener.Online)
		}
	}
	p.add(ledgerMessages, of, float64(messages))
	p.add(ledgerBytes, of, float64(size))
	for listener, n := range unconfirmed {
		p.add(ledgerUnconfirmed, of.and("listener", listener), float64(n))
	}
}
