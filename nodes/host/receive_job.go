package host

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/nodes/node"
)

const (
	maxJobID = 128
	// setAsideFor is how long a refused message stays hidden before it is tried again.
	setAsideFor = time.Minute
)

// job is messages of one receive that share a key, delivered in order.
type job struct {
	id, key string
	// messages are those not dealt with yet.
	messages []backend.Message
	// keyless says, by id, why a message has no place in the order, and so is refused.
	keyless map[string]error
	// attempts and copied belong to the first of them. copied is set once `failure` has it.
	attempts int
	copied   bool
	trouble  atomic.Pointer[error]
	done     chan struct{}
}

func (j *job) fields() backend.Fields {
	return backend.Fields{{Name: "job_id", Value: backend.Text(j.id)}}
}

func (j *job) advance() {
	j.messages, j.attempts, j.copied = j.messages[1:], 0, false
}

// work tries a job until it is done or the node stops, which releases the rest.
func (r *receiver) work(ctx context.Context, j *job) {
	size := len(j.messages)
	for {
		var err error
		if !r.inSlot(ctx, func() { err = r.deliver(ctx, j) }) {
			return
		}
		if err == nil {
			break
		}
		r.retries.Add(1)
		j.trouble.Store(&err)
		r.warn("DESTINATION.RETRY", err.Error()+"; trying again, and later messages with its key wait", j.fields())
		_ = backend.Pause(ctx, backOff.After(j.attempts))
	}
	r.mu.Lock()
	r.lastJobID = j.id
	r.mu.Unlock()
	// Without ids of the operator's own, an entry for each job would only crowd the log.
	if r.node.settings.JobID != "" || j.trouble.Load() != nil {
		r.node.announce(backend.ClassInfo, "JOB.END", fmt.Sprintf("job %s ended", j.id),
			append(j.fields(), backend.Field{Name: "messages", Value: backend.Int(size)}))
	}
}

// deliver makes one attempt at the rest of a job, and then settles what is safely elsewhere.
func (r *receiver) deliver(ctx context.Context, j *job) error {
	ctx, cancel := attempt(ctx)
	defer cancel()
	var stored []backend.Message
	defer func() { r.confirm(ctx, j, stored) }()
	s := r.node.settings
	for ; len(j.messages) > 0; j.advance() {
		first := j.messages[:1]
		err := r.storeInTo(ctx, j)
		switch {
		case err == nil && s.Confirm == node.ConfirmManual:
			r.intake.Leave(ctx, first, s.HoldTime()) // failing that, the rest of its present hold serves
		case err == nil:
			stored = append(stored, first...)
		default:
			if err = r.divert(j, err); err == nil {
				stored = append(stored, first...)
			} else if !r.setAside(ctx, j, err) {
				return err
			}
		}
	}
	return nil
}

func (r *receiver) storeInTo(ctx context.Context, j *job) error {
	s, message := r.node.settings, j.messages[0]
	outgoing := r.outgoing(j, s.To)
	if s.Confirm == node.ConfirmManual {
		outgoing = withAttributes(outgoing, backend.TextAttribute(node.ReceiptAttribute, r.intake.Receipt(message)))
	}
	err := j.keyless[message.ID]
	if err == nil {
		err = r.store(ctx, r.to, j, outgoing)
	}
	if err != nil {
		j.attempts++
		return fmt.Errorf("job %s: deliver message %s to %s: %w", j.id, message.ID, s.To, err)
	}
	r.delivered.Add(1)
	return nil
}

// divert turns to `failure` when `to` seems hopeless. It returns nil if the message may now be deleted.
func (r *receiver) divert(j *job, cause error) error {
	s := r.node.settings
	if r.failure == nil || j.copied || backend.KindOf(cause) != backend.Invalid && j.attempts < attemptsBeforeFailure {
		return cause
	}
	// A time limit of its own: a `to` that hangs has used up the job's.
	ctx, cancel := attempt(r.node.life)
	defer cancel()
	if err := r.store(ctx, r.failure, j, r.outgoing(j, s.Failure), backend.TextAttribute(node.FailureAttribute, cause.Error())); err != nil {
		return fmt.Errorf("%s; and to %s: %w", cause.Error(), s.Failure, err)
	}
	j.copied = true
	r.failed.Add(1)
	r.node.announce(backend.ClassWarn, "DESTINATION.FAILURE", fmt.Sprintf("%s; it went to %s", cause, s.Failure), j.fields())
	if s.ConfirmMode() == node.ConfirmOnSuccess {
		return cause
	}
	return nil
}

// setAside leaves a refused message on its queue, where a redrive policy can deal with it. It
// does not if others must not overtake the message, or if `failure` would get it again.
func (r *receiver) setAside(ctx context.Context, j *job, cause error) bool {
	if backend.KindOf(cause) != backend.Invalid || j.key != "" || j.copied {
		return false
	}
	r.intake.Leave(ctx, j.messages[:1], setAsideFor) // failing that, it only comes back sooner
	r.failed.Add(1)
	r.warn("DESTINATION.REFUSED", fmt.Sprintf("%s; it stays on its queue, and is tried again in %s", cause, setAsideFor), j.fields())
	return true
}

// store adds the node's labels, and does without them for a message that has no room for more.
func (r *receiver) store(ctx context.Context, to terminal, j *job, message backend.Message, labels ...backend.Attribute) error {
	if r.node.settings.JobID != "" {
		labels = append(labels, backend.TextAttribute(node.JobAttribute, j.id))
	}
	err := to.store(ctx, withAttributes(message, labels...))
	// A program has room for any, and has acted on the message by the time it refuses.
	if _, isProgram := to.(programTerminal); backend.KindOf(err) == backend.Invalid && len(labels) > 0 && !isProgram {
		return to.store(ctx, message)
	}
	return err
}

func (r *receiver) confirm(ctx context.Context, j *job, stored []backend.Message) {
	failed := r.intake.Confirm(ctx, stored)
	r.confirmed.Add(int64(len(stored) - len(failed)))
	if len(failed) > 0 {
		r.warn("SOURCE.CONFIRM", fmt.Sprintf("job %s: %d delivered messages may not be deleted, and would come again: %s", j.id, len(failed), failed[0]), j.fields())
	}
}

// outgoing is a job's first message as it goes to a destination.
func (r *receiver) outgoing(j *job, to *node.Destination) backend.Message {
	message := j.messages[0]
	message.Receipt = ""
	if to.File != "" {
		return message
	}
	out := node.Portable(message)
	out.Details, out.Durable = message.Details, true
	if to.Reply {
		// In a group of its own, a reply is not hidden behind those that other requesters have yet to take.
		out.GroupID = ""
		if intake.IsFIFO(to.Place(message)) {
			out.GroupID, _ = message.Attribute(intake.CorrelationAttribute)
		}
	}
	return fit(to, parcel{out, cmp.Or(j.key, r.node.name), r.node.queuedID(message)})
}

func shortened(text string, most int) string {
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}
