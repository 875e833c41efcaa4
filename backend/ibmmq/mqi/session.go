package mqi

import (
	"context"
	"errors"
	"slices"
	"time"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

const (
	// maxMessage is the longest message that MQ carries.
	maxMessage = 100 << 20
	// usualMessage is the size of the buffer that a get tries first.
	usualMessage = 64 << 10
)

// errEnded is the outcome of a verb that was never made, because its connection had been given up.
var errEnded = errors.New("the connection was closed")

// session is one connection, with the goroutine that makes all its calls. A verb
// cannot be cancelled, so a caller whose context ends walks away from it: the
// goroutine then backs out whatever the verb did, and disconnects.
//
// One caller at a time uses a session.
type session struct {
	calls chan func()
	// alive ends when the session is given up, or its client is closed.
	alive context.Context
	end   context.CancelFunc

	conn    verbs.Conn
	objects []verbs.Object
	// uncommitted is set while there may be work under syncpoint.
	uncommitted bool
	buffer      []byte
}

// serve makes the session's calls until it ends.
func (s *session) serve() {
	for {
		select {
		case call := <-s.calls:
			call()
		case <-s.alive.Done():
			// A disconnect commits, and either fails only when the queue manager has backed out anyway.
			if s.conn != nil {
				_ = s.conn.Back()
				_ = s.conn.Disconnect()
			}
			return
		}
	}
}

// unansweredError is a verb that was made, and whose outcome nobody saw.
type unansweredError struct{ cause error }

func (e unansweredError) Error() string { return e.cause.Error() }
func (e unansweredError) Unwrap() error { return e.cause }

// call makes one verb. The verb must share no memory that the caller reads after walking away.
func call[T any](ctx context.Context, s *session, verb func() (T, error)) (none T, _ error) {
	type outcome struct {
		value T
		err   error
	}
	if err := ctx.Err(); err != nil {
		return none, err
	}
	if s.alive.Err() != nil {
		return none, errEnded
	}
	done := make(chan outcome, 1)
	select {
	case s.calls <- func() { value, err := verb(); done <- outcome{value, err} }:
	case <-s.alive.Done():
		return none, errEnded
	}
	select {
	case got := <-done:
		if isBroken(got.err) {
			s.end()
			return none, unansweredError{got.err}
		}
		return got.value, got.err
	case <-ctx.Done():
		s.end()
		return none, unansweredError{ctx.Err()}
	case <-s.alive.Done():
		return none, unansweredError{errEnded}
	}
}

func (s *session) do(ctx context.Context, verb func() error) error {
	_, err := call(ctx, s, func() (struct{}, error) { return struct{}{}, verb() })
	return err
}

// open opens an object until the session is tidied.
func (s *session) open(
	ctx context.Context, descriptor verbs.ObjectDescriptor, options verbs.OpenOptions,
) (verbs.Object, error) {
	object, err := call(ctx, s, func() (verbs.Object, error) {
		return s.conn.Open(descriptor, options|verbs.OpenFailIfQuiescing)
	})
	if err == nil {
		s.objects = append(s.objects, object)
	}
	return object, err
}

func (s *session) openQueue(ctx context.Context, name string, options verbs.OpenOptions) (verbs.Object, error) {
	return s.open(ctx, verbs.ObjectDescriptor{Queue: name}, options)
}

// subscribe returns the queue of a subscription that lasts until the session is tidied.
func (s *session) subscribe(ctx context.Context, topic string) (verbs.Object, error) {
	both, err := call(ctx, s, func() ([]verbs.Object, error) {
		subscription, queue, err := s.conn.Subscribe(topic)
		return []verbs.Object{queue, subscription}, err
	})
	if err != nil {
		return nil, err
	}
	s.objects = append(s.objects, both...)
	return both[0], nil
}

// stored is a message as MQ has it.
type stored struct {
	descriptor mq.Descriptor
	data       []byte
}

// get reads one whole message; match holds the ids that the options choose by.
// A message that does not fit stays where it is, and so does the browse cursor,
// so the same get is made again with more room.
func (s *session) get(
	ctx context.Context, queue verbs.Object, match mq.Descriptor, options verbs.GetOptions,
) (stored, error) {
	s.uncommitted = s.uncommitted || options.Flags&verbs.GetSyncpoint != 0
	if s.buffer == nil {
		s.buffer = make([]byte, usualMessage)
	}
	for buffer := s.buffer; ; {
		descriptor, length, err := s.getInto(ctx, queue, match, options, buffer)
		switch {
		case verbs.ReasonOf(err) == mq.ReasonTruncatedMsgFailed && length > len(buffer) && length <= maxMessage:
			buffer = make([]byte, length)
		case err != nil && (!isWarning(err) || length > len(buffer)):
			return stored{}, err
		case len(buffer) == usualMessage:
			return stored{descriptor, slices.Clone(buffer[:length])}, nil
		default:
			return stored{descriptor, buffer[:length]}, nil
		}
	}
}

// await is a get that waits until the deadline, in slices.
func (s *session) await(
	ctx context.Context, queue verbs.Object, match mq.Descriptor, options verbs.GetOptions, deadline time.Time,
) (stored, error) {
	options.Flags |= verbs.GetWait
	for {
		options.Wait = max(0, min(time.Until(deadline), waitSlice))
		message, err := s.get(ctx, queue, match, options)
		if !isNoMessage(err) || time.Until(deadline) < time.Millisecond {
			return message, err
		}
	}
}

// peek moves the browse cursor, and reads the descriptor alone.
func (s *session) peek(ctx context.Context, queue verbs.Object, move verbs.GetFlags) (mq.Descriptor, error) {
	descriptor, _, err := s.getInto(ctx, queue, mq.NewDescriptor(),
		verbs.GetOptions{Flags: move | verbs.GetAcceptTruncated}, nil)
	if isWarning(err) {
		err = nil
	}
	return descriptor, err
}

func (s *session) getInto(
	ctx context.Context, queue verbs.Object, match mq.Descriptor, options verbs.GetOptions, buffer []byte,
) (mq.Descriptor, int, error) {
	type outcome struct {
		descriptor mq.Descriptor
		length     int
	}
	options.Flags |= verbs.GetFailIfQuiescing | verbs.GetPropertiesAsRFH2
	got, err := call(ctx, s, func() (outcome, error) {
		length, err := queue.Get(&match, options, buffer)
		return outcome{match, length}, err
	})
	return got.descriptor, got.length, err
}

// put returns the message's id. A put with a warning has stored the message.
func (s *session) put(
	ctx context.Context, object verbs.Object, message stored, options verbs.PutOptions,
) (mq.ID, error) {
	s.uncommitted = s.uncommitted || options.Flags&verbs.PutSyncpoint != 0
	options.Flags |= verbs.PutFailIfQuiescing | verbs.PutSyncResponse
	id, err := call(ctx, s, func() (mq.ID, error) {
		err := object.Put(&message.descriptor, options, message.data)
		return message.descriptor.MsgID, err
	})
	if isWarning(err) {
		err = nil
	}
	return id, err
}

func (s *session) commit(ctx context.Context) error {
	err := s.do(ctx, s.conn.Commit)
	s.uncommitted = err != nil
	if reason := verbs.ReasonOf(err); reason != 0 && reason != mq.ReasonBackedOut {
		return unansweredError{err} // only one failure says what became of the work
	}
	return err
}

// back gives the session up if it cannot back out, so that no later commit takes the work along.
func (s *session) back(ctx context.Context) error {
	if !s.uncommitted {
		return nil
	}
	err := s.do(ctx, s.conn.Back)
	if s.uncommitted = err != nil; s.uncommitted {
		s.end()
	}
	return err
}

// tidy makes the session as good as new.
func (s *session) tidy(ctx context.Context) error {
	if err := s.back(ctx); err != nil {
		return err
	}
	for _, object := range slices.Backward(s.objects) {
		if err := s.do(ctx, object.Close); err != nil {
			return err
		}
	}
	s.objects = nil
	return s.alive.Err()
}
