package node

import (
	"cmp"
	"time"

	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/messages/search"
)

const (
	maxWorkers     = 64
	defaultWorkers = 4
)

func (s Settings) validateReceive() error {
	switch {
	case s.From == nil:
		return invalid("a receive node needs a queue to read, such as from: {queue: NAME}")
	case s.To == nil:
		return invalid("a receive node needs somewhere to deliver, such as to: {queue: NAME}")
	case s.Confirm == ConfirmAuto:
		return invalid("a receive node never deletes a message before it has been delivered: confirm is %s, %s or %s",
			ConfirmOnSuccess, ConfirmOnSuccessAndFailure, ConfirmManual)
	case s.MaxMessages < 0 || s.MaxMessages > intake.MaxBatch:
		return invalid("max_messages must be from 1 to %d, not %d", intake.MaxBatch, s.MaxMessages)
	case s.Workers < 0 || s.Workers > maxWorkers:
		return invalid("workers must be from 1 to %d, not %d", maxWorkers, s.Workers)
	case s.Hold != 0 && (s.Hold < time.Second || s.Hold > intake.MaxHold):
		return invalid("hold must be from 1s to %s, not %s", intake.MaxHold, s.Hold)
	case s.ContentDedup && !s.Create:
		return invalid("content_dedup needs create: true")
	}
	_, _, err := s.Expressions()
	return cmp.Or(s.checkNotOwnSource(), err)
}

// Expressions are nil where they are not set.
func (s Settings) Expressions() (key, bundleID *search.Field, err error) {
	if s.SequenceKey != "" {
		if key, err = search.CompileField(s.SequenceKey); err != nil {
			return nil, nil, invalid("sequence_key: %w", err)
		}
	}
	if s.JobID != "" {
		if bundleID, err = search.CompileField(s.JobID); err != nil {
			return nil, nil, invalid("job_id: %w", err)
		}
	}
	return key, bundleID, nil
}

// BundleSize is MaxMessages or its default.
func (s Settings) BundleSize() int { return cmp.Or(s.MaxMessages, 1) }

// WorkerCount is Workers or its default.
func (s Settings) WorkerCount() int { return cmp.Or(s.Workers, defaultWorkers) }

// HoldTime is Hold or its default.
func (s Settings) HoldTime() time.Duration { return cmp.Or(s.Hold, intake.Hold) }

func (s Settings) describeReceive(status *Status) {
	status.Details.Add("max_messages", backend.Int(s.BundleSize()))
	status.Details.Add("workers", backend.Int(s.WorkerCount()))
	status.Details.Add("hold", backend.Text(s.HoldTime().String()))
	if s.SequenceKey != "" {
		status.Details.Add("sequence_key", backend.Text(s.SequenceKey))
	}
	if s.JobID != "" {
		status.Details.Add("job_id", backend.Text(s.JobID))
	}
}
