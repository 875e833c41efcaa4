package host

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/nodes/node"
)

const (
	maxBundleID = 128
	// setAsideFor is how long a refused message stays hidden before it is tried again.
	setAsideFor = time.Minute
)

// bundle is messages of one receive that share a key, delivered in order. Settings and status call it a job.
type bundle struct {
	id, key string
	// messages are those not dealt with yet.
	messages []backend.Message
	// keyless says, by id, why a message has no place in the order, and so is refused.
	keyless map[string]error
	// attempts and copied belong to the first of them. copied is set once `failure` has it.
	attempts int
	copied   bool
	trouble  stuck
	done     chan struct{}
}

func (b *bundle) fields() backend.Fields {
	return backend.Fields{{Name: "job_id", Value: backend.Text(b.id)}}
}

func (b *bundle) advance() {
	b.messages, b.attempts, b.copied = b.messages[1:], 0, false
}

// work tries a bundle until it is done or the node stops, which releases the rest.
func (r *receiver) work(ctx context.Context, b *bundle) {
	size := len(b.messages)
	for {
		var err error
		if !r.inSlot(ctx, func() { err = r.deliver(ctx, b) }) {
			return
		}
		if err == nil {
			break
		}
		r.node.retries.Add(1)
		b.trouble.note(err)
		r.warn("DESTINATION.RETRY", err.Error()+"; trying again, and later messages with its key wait", b.fields())
		_ = backend.Pause(ctx, backOff.After(b.attempts))
	}
	r.mu.Lock()
	r.lastBundleID = b.id
	r.mu.Unlock()
	// Without ids of the operator's own, an entry for each bundle would only crowd the log.
	if r.node.settings.JobID != "" || b.trouble.Load() != nil {
		r.node.announce(backend.ClassInfo, "JOB.END", fmt.Sprintf("job %s ended", b.id),
			append(b.fields(), backend.Field{Name: "messages", Value: backend.Int(size)}))
	}
}

// deliver makes one attempt at the rest of a bundle, and then settles what is safely elsewhere.
func (r *receiver) deliver(ctx context.Context, b *bundle) error {
	ctx, cancel := attempt(ctx)
	defer cancel()
	var stored []backend.Message
	defer func() { r.confirm(ctx, b, stored) }()
	s := r.node.settings
	for ; len(b.messages) > 0; b.advance() {
		first := b.messages[:1]
		err := r.storeInTo(ctx, b)
		switch {
		case err == nil && s.Confirm == node.ConfirmManual:
			r.intake.Leave(ctx, first, s.HoldTime()) // failing that, the rest of its present hold serves
		case err == nil:
			stored = append(stored, first...)
		default:
			if err = r.divert(b, err); err == nil {
				stored = append(stored, first...)
			} else if !r.setAside(ctx, b, err) {
				return err
			}
		}
	}
	return nil
}

func (r *receiver) storeInTo(ctx context.Context, b *bundle) error {
	s, message := r.node.settings, b.messages[0]
	outgoing := r.outgoing(b, r.to)
	if s.Confirm == node.ConfirmManual {
		outgoing = withAttributes(outgoing, backend.TextAttribute(node.ReceiptAttribute, r.intake.Receipt(message)))
	}
	err := b.keyless[message.ID]
	if err == nil {
		err = r.store(ctx, r.to, b, outgoing)
	}
	if err != nil {
		b.attempts++
		return fmt.Errorf("job %s: deliver message %s to %s: %w", b.id, message.ID, s.To, err)
	}
	r.delivered.Add(1)
	return nil
}

// divert turns to `failure` when `to` seems hopeless. It returns nil if the message may now be deleted.
func (r *receiver) divert(b *bundle, cause error) error {
	s := r.node.settings
	if r.failure == nil || b.copied || backend.KindOf(cause) != backend.Invalid && b.attempts < attemptsBeforeFailure {
		return cause
	}
	// A time limit of its own: a `to` that hangs has used up the bundle's.
	ctx, cancel := attempt(r.node.life)
	defer cancel()
	if err := r.store(ctx, r.failure, b, r.outgoing(b, r.failure),
		backend.TextAttribute(node.FailureAttribute, reason(cause))); err != nil {
		return alsoFailed(cause, s.Failure, err)
	}
	b.copied = true
	r.failed.Add(1)
	r.node.announce(backend.ClassWarn, "DESTINATION.FAILURE",
		fmt.Sprintf("%s; it went to %s", cause, s.Failure), b.fields())
	if s.ConfirmMode() == node.ConfirmOnSuccess {
		return cause
	}
	return nil
}

// setAside leaves a refused message on its queue, where a redrive policy can deal with it. It
// does not if others must not overtake the message, or if `failure` would get it again.
func (r *receiver) setAside(ctx context.Context, b *bundle, cause error) bool {
	if backend.KindOf(cause) != backend.Invalid || b.key != "" || b.copied {
		return false
	}
	r.intake.Leave(ctx, b.messages[:1], setAsideFor) // failing that, it only comes back sooner
	r.failed.Add(1)
	r.warn("DESTINATION.REFUSED",
		fmt.Sprintf("%s; it stays on its queue, and is tried again in %s", cause, setAsideFor), b.fields())
	return true
}

// store adds the node's labels, and does without them for a message that has no room for more.
func (r *receiver) store(
	ctx context.Context, to *wire, b *bundle, message backend.Message, labels ...backend.Attribute,
) error {
	if r.node.settings.JobID != "" {
		labels = append(labels, backend.TextAttribute(node.JobAttribute, b.id))
	}
	err := to.terminal.store(ctx, withAttributes(message, labels...))
	// A program has room for any, and has acted on the message by the time it refuses.
	if _, isProgram := to.terminal.(programTerminal); backend.KindOf(err) == backend.Invalid &&
		len(labels) > 0 && !isProgram {
		return to.terminal.store(ctx, message)
	}
	return err
}

func (r *receiver) confirm(ctx context.Context, b *bundle, stored []backend.Message) {
	failed := r.intake.Confirm(ctx, stored)
	r.confirmed.Add(int64(len(stored) - len(failed)))
	if len(failed) > 0 {
		r.warn("SOURCE.CONFIRM", fmt.Sprintf("job %s: %d delivered messages may not be deleted, and would come again: %s",
			b.id, len(failed), failed[0]), b.fields())
	}
}

// outgoing is a bundle's first message as it goes to a destination.
func (r *receiver) outgoing(b *bundle, to *wire) backend.Message {
	message := b.messages[0]
	message.Receipt = ""
	if to.destination.File != "" {
		return message
	}
	out := node.Portable(message)
	out.Details, out.Durable = message.Details, true
	if to.destination.Reply {
		// In a group of its own, a reply is not hidden behind those that other requesters have yet to take.
		out.GroupID = ""
		if to.isFIFO(message) {
			out.GroupID, _ = message.Attribute(intake.CorrelationAttribute)
		}
	}
	return to.fit(parcel{out, cmp.Or(b.key, r.node.name), r.node.queuedID(message)})
}

func shortened(text string, most int) string {
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}
