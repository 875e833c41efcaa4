package node

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
)

// State says whether a node has a host.
type State string

// The states.
const (
	Running State = "running"
	// Stopped nodes never ran, or ended cleanly.
	Stopped State = "stopped"
	// Failed nodes ended with an error, lost their process, or do not answer.
	Failed State = "failed"
)

// The names of the counters. They count from the node's start.
const (
	// CounterSent counts an output or sink node's messages.
	CounterSent = "sent"
	// CounterHeld is the number of messages in a ledger now, or that a receive node has in hand.
	CounterHeld = "held"
	// CounterReceived counts an input node's messages.
	CounterReceived = "received"
	// CounterJobs counts the jobs that a receive node began.
	CounterJobs = "jobs"
	// CounterDelivered counts what `to` stored.
	CounterDelivered = "delivered"
	// CounterConfirmed counts the confirmations that an input node sent.
	CounterConfirmed = "confirmed"
	// CounterFailed counts the messages that an input node diverted from `to`, or that an output node refused.
	CounterFailed = "failed"
	// CounterTrashed counts the messages and rows that went to the trash. It is left out while it is 0.
	CounterTrashed = "trashed"
	// CounterRetries counts the attempts that a destination or source failed.
	CounterRetries = "retries"
	// CounterDropped counts the reliable messages that came faster than they could be delivered or put in the trash.
	CounterDropped = "dropped"
	// CounterGaps counts the times that uncertified messages were missed, in unknown number. It and the next two are
	// left out while they are 0.
	CounterGaps = "gaps"
	// CounterOverflowed counts the trashed messages that found no room to wait for `to`.
	CounterOverflowed = "overflowed"
	// CounterLost counts the undelivered messages and rows that the trash did not take.
	CounterLost = "lost"
	// CounterExpressionFailures counts the times that a receive node's sequence_key or job_id failed.
	// It is left out while it is 0.
	CounterExpressionFailures = "expression_failures"
	// CounterConnectionAttempts counts a sink's attempts to connect, those that worked included.
	CounterConnectionAttempts = "nConnectionAttempts"
	// CounterFailedInserts counts the rows that a sink could not send.
	CounterFailedInserts = "nFailedInserts"
	// CounterTruncatedInserts counts the rows of which a sink cut a value to its length.
	CounterTruncatedInserts = "nTruncatedInserts"
)

// Status is what is known of one node at one moment.
type Status struct {
	Name     string        `json:"name"`
	Kind     Kind          `json:"kind"`
	State    State         `json:"state"`
	PID      backend.Count `json:"pid"`
	Subject  string        `json:"subject"`
	Delivery Delivery      `json:"delivery"`
	// CMName is the correspondent name of a certified node.
	CMName backend.OptionalText `json:"cm_name"`
	// Error says why the node failed, or what a running node is stuck on.
	Error backend.OptionalText `json:"error"`
	// StuckSince is when a running node began to fail with Error, if it knows.
	StuckSince time.Time `json:"stuck_since,omitzero"`
	// Reconnecting is set while a running sink has no connection and will try again. Error says why.
	Reconnecting bool `json:"reconnecting,omitempty"`
	// LastLoss is when a running node last counted a drop, a gap or a message that it could not
	// deliver and lost or put in the trash.
	LastLoss time.Time `json:"last_loss,omitzero"`
	// Counters are empty unless the node is running.
	Counters backend.Fields `json:"counters"`
	Details  backend.Fields `json:"details"`
}

// HasLedger reports whether the node is a certified sender, which the ledger commands need.
func (s Status) HasLedger() bool { return s.Kind == Output && s.Delivery == Certified }

// LedgerEndsWithNode reports whether stopping the node loses what its ledger holds.
func (s Status) LedgerEndsWithNode() bool {
	return s.State == Running && s.HasLedger() && s.Details.Get("ledger").String() == memoryLedger
}

// KeepsTrashDetail says whether a listening node has the trash as its last resort.
const KeepsTrashDetail = "keeps_trash"

// UnprotectedBacklog counts the waiting reliable messages that a stop could lose, because the node keeps no trash.
func (s Status) UnprotectedBacklog() int64 {
	if s.Delivery != Reliable || s.Details.Get(KeepsTrashDetail) != backend.Bool(false) {
		return 0
	}
	waiting, _ := s.Details.Get("queue_count").Int64()
	return waiting
}

// Counter returns one counter, unknown if the node has none of that name.
func (s Status) Counter(name string) backend.Count {
	n, known := s.Counters.Get(name).Int64()
	return backend.Count{N: n, Known: known}
}

// Describe is the part of a node's status that its settings give.
func (s Settings) Describe() Status {
	status := Status{
		Kind: s.Kind, Subject: s.Subject, Delivery: cmp.Or(s.Delivery, Reliable), CMName: backend.OptionalText(s.CMName),
	}
	if s.From != nil && s.Kind != Output {
		// The queue stands where other nodes have their subject.
		status.Subject, status.Delivery = s.From.ContextName()+"/"+s.From.Queue, AtLeastOnce
	}
	add := func(name string, value backend.Value, applies bool) {
		if applies {
			status.Details.Add(name, value)
		}
	}
	add("context", backend.Text(s.Context), s.Context != "")
	add("exchange", backend.Text(string(s.ExchangeInUse())), s.Exchange != "")
	add("field", backend.Text(s.Field), s.Field != "")
	add("parse", backend.Text(string(s.Parse)), s.Parse != "")
	add("deliver", backend.Text(s.Deliver), s.Deliver != "")
	add("encode", backend.Text(string(s.Encode)), s.Encode != "")
	add("validate", backend.Text(string(s.Validation)), s.Validation != "")
	add("ledger", backend.Text(cmp.Or(s.Ledger, fileLedger)), status.HasLedger())
	add("time_limit", backend.Text(s.TimeLimit.String()), s.TimeLimit > 0)
	add("request_old", backend.Bool(s.requestsOld()), s.Kind != Output && s.Delivery == Certified)
	add("confirm", backend.Text(string(s.ConfirmMode())), s.To != nil && s.Kind != Sink)
	add("from", backend.Text(fmt.Sprint(s.From)), s.From != nil)
	add("to", backend.Text(fmt.Sprint(s.To)), s.To != nil)
	add("failure", backend.Text(fmt.Sprint(s.Failure)), s.Failure != nil)
	add("catch", backend.Text(fmt.Sprint(s.Catch)), s.Catch != nil)
	if s.Kind == Receive {
		s.describeReceive(&status)
	}
	if s.Kind == Sink {
		s.describeSink(&status)
	}
	return status
}

// describe reads the settings or, without any, what the node's last host left in the record.
func describe(record store.NodeRecord, settings *Settings) Status {
	var status Status
	if settings != nil {
		status = settings.Describe()
	} else {
		_ = json.Unmarshal(record.Description, &status) // without one, the name and the state are still worth showing
	}
	status.Name = record.Name
	return status
}

// idleStatus is that of a node that no host answers for.
func idleStatus(record store.NodeRecord, settings *Settings) Status {
	status := describe(record, settings)
	status.State = Stopped
	switch {
	case record.Host != nil:
		status.State, status.Error = Failed, backend.OptionalText(fmt.Sprintf("its host, %s, has gone", record.Host))
	case record.LastError != nil:
		status.State, status.Error = Failed, backend.OptionalText(record.LastError.Message)
	case record.StoppedBy != "":
		status.Details.Add("stopped_by", backend.Text(record.StoppedBy))
	}
	if record.Host == nil && !record.Since.IsZero() {
		status.Details.Add("ended_at", backend.Time(record.Since))
	}
	return status
}
