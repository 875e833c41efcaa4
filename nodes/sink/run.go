package sink

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"iter"
	"slices"

	"qdesk/codec/rows"
	"qdesk/codec/tuple"
)

// Input is a row that outlasts the reader's next one.
type Input struct {
	rows.Record
	// Number counts rows from 1.
	Number int64
	// Offset is how many bytes had been read with it.
	Offset int64
	// Notes say what the reader skipped or assumed on the way to it.
	Notes []string
}

// Reject is the row as one that failed.
func (in Input) Reject(reason error) Reject {
	return Reject{Row: in.Number, Line: in.Line, Reason: reason, Input: in.Raw}
}

// Run takes an input to a Writer, and keeps its place.
type Run struct {
	// Next is the number of the first row that is not settled, and NextLine its line, or 0 if that is not known.
	Next     int64
	NextLine int

	checkpoint *Checkpoint
	// settled digests the text of the rows before Next.
	settled hash.Hash
}

// NewRun begins at a checkpoint, or with a nil one at the first row.
func NewRun(checkpoint *Checkpoint) *Run {
	r := &Run{Next: 1, checkpoint: checkpoint, settled: sha256.New()}
	if checkpoint != nil {
		r.Next += checkpoint.Rows
	}
	return r
}

// Remaining reads past the rows that the checkpoint covers, makes sure that they
// are the same ones, and returns the rest. An error ends the sequence.
func (r *Run) Remaining(reader *rows.Reader) (iter.Seq2[Input, error], error) {
	first := r.Next
	for range first - 1 {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil, r.checkpoint.errChangedInput()
		} else if err != nil {
			return nil, err
		}
		r.digest(record)
	}
	if first > 1 && r.sum() != r.checkpoint.RowsSHA256 {
		return nil, r.checkpoint.errChangedInput()
	}
	return func(yield func(Input, error) bool) {
		for number, told := first, 0; ; number++ {
			record, err := reader.Next()
			record.Row = slices.Clone(record.Row)
			notes := reader.Notes()
			if errors.Is(err, io.EOF) || !yield(Input{record, number, reader.Offset(), notes[told:]}, err) || err != nil {
				return
			}
			told = len(notes)
		}
	}, nil
}

func (r *Run) digest(record rows.Record) { _, _ = io.WriteString(r.settled, record.Raw+"\n") }

func (r *Run) sum() string { return hex.EncodeToString(r.settled.Sum(nil)) }

// Begin writes the checkpoint, so that one that cannot be written is found before anything is sent.
func (r *Run) Begin() error { return r.advance(nil, 0) }

// Deliver sends a batch, gives keep the rows that failed, and only then moves
// the checkpoint. So a crash repeats at most this batch, and loses nothing.
func (r *Run) Deliver(ctx context.Context, writer *Writer, batch []Input, keep func([]Reject) error) error {
	fit := make([]tuple.Row, 0, len(batch))
	for _, input := range batch {
		if input.Err == nil {
			fit = append(fit, input.Row)
		}
	}
	refusals, done, halt := writer.Write(ctx, fit)
	refusals = refusals[:done]

	var rejects []Reject
	for i, input := range batch {
		reason := input.Err
		if reason == nil && len(refusals) == 0 {
			batch, r.NextLine = batch[:i], input.Line
			break
		}
		if reason != nil {
			writer.CountFailed()
		} else {
			reason, refusals = refusals[0], refusals[1:]
		}
		if reason != nil {
			rejects = append(rejects, input.Reject(reason))
		}
	}
	if len(rejects) > 0 {
		if err := keep(rejects); err != nil {
			r.NextLine = batch[0].Line
			return err
		}
	}
	return cmp.Or(r.advance(batch, len(rejects)), halt)
}

func (r *Run) advance(settled []Input, failed int) error {
	r.Next += int64(len(settled))
	if r.checkpoint == nil {
		return nil
	}
	for _, input := range settled {
		r.digest(input.Record)
	}
	r.checkpoint.Rows, r.checkpoint.RowsSHA256 = r.Next-1, r.sum()
	r.checkpoint.Failed += int64(failed)
	return r.checkpoint.save()
}
