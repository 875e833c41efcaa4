package sink

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/codec/rows"
	"qdesk/nodes/sink"
)

// sinkInput is a run's rows, from where its checkpoint left off.
type sinkInput struct {
	*sink.Run
	remaining iter.Seq2[sink.Input, error]
	size      backend.Count
	// skipped rows were settled by earlier runs, and failedBefore of those were not sent.
	skipped, failedBefore int64
	close                 func()
}

func checkSinkFiles(args admin.Args) error {
	errorsFile, checkpoint := args.Text("errors"), args.Text("checkpoint")
	switch {
	case errorsFile == admin.Stdio || checkpoint == admin.Stdio:
		return backend.Errorf(backend.Invalid, "--errors and --checkpoint must name files, not -")
	case errorsFile != "" && (isSamePath(errorsFile, checkpoint) || isSamePath(errorsFile, args.Text("file"))):
		return backend.Errorf(backend.Invalid, "--errors must name a file of its own, not the input or the checkpoint")
	case checkpoint != "" && isSamePath(checkpoint, args.Text("file")):
		return backend.Errorf(backend.Invalid, "--checkpoint must name a file of its own, not the input")
	}
	return nil
}

func isSamePath(a, b string) bool {
	a, errA := filepath.Abs(config.ExpandHome(a))
	b, errB := filepath.Abs(config.ExpandHome(b))
	return errA == nil && errB == nil && a == b
}

func (j *sinkJob) openInput() (*sinkInput, error) {
	name := j.call.Args.Text("file")
	file, err := j.call.Open(name)
	if err != nil {
		return nil, err
	}
	input := &sinkInput{close: func() { _ = file.Close() }}
	if info, err := os.Stat(config.ExpandHome(name)); err == nil && j.call.IsRegularFile(name) {
		input.size = backend.CountOf(info.Size())
	}
	if err := j.resume(input, file); err != nil {
		input.close()
		return nil, invalidInput(err)
	}
	return input, nil
}

func (j *sinkJob) resume(input *sinkInput, file io.Reader) error {
	// A pipe can be read only once.
	var whole *io.SectionReader
	if regular, canReread := file.(io.ReaderAt); canReread && input.size.Known {
		whole = io.NewSectionReader(regular, 0, input.size.N)
	}
	checkpoint, err := j.loadCheckpoint(whole)
	if err != nil {
		return err
	}
	if checkpoint != nil {
		input.skipped, input.failedBefore = checkpoint.Rows, checkpoint.Failed
	}
	columns, options := j.config.Resolved.Layout.Columns(), sinkRowOptions(j.call.Args)
	if whole != nil {
		if options, err = rows.Survey(whole, columns, options); err != nil {
			return fmt.Errorf("%w; this run sent nothing", err)
		}
	}
	reader, err := rows.NewReader(file, columns, options)
	if err != nil {
		return err
	}
	input.Run = sink.NewRun(checkpoint)
	input.remaining, err = input.Remaining(reader)
	if err == nil && input.skipped > 0 {
		j.call.Notef("the checkpoint covers %s; going on from there", admin.Plural(input.skipped, "row"))
	}
	return err
}

// loadCheckpoint returns nil for a run that keeps none.
func (j *sinkJob) loadCheckpoint(whole *io.SectionReader) (checkpoint *sink.Checkpoint, err error) {
	if !j.call.Args.Has("checkpoint") {
		return checkpoint, nil
	}
	sum := ""
	if whole != nil {
		digest := sha256.New()
		if _, err := io.Copy(digest, io.NewSectionReader(whole, 0, whole.Size())); err != nil {
			return nil, err
		}
		sum = hex.EncodeToString(digest.Sum(nil))
	}
	return sink.LoadCheckpoint(config.ExpandHome(j.call.Args.Text("checkpoint")), j.destination(), sum)
}

// invalidInput gives a row reader's error its kind.
func invalidInput(err error) error {
	if backend.KindOf(err) == backend.Failed {
		return backend.AsInvalid(err)
	}
	return err
}

func (j *sinkJob) eachBatch(ctx context.Context, input *sinkInput, handle func([]sink.Input) error) error {
	for batch, err := range kit.Batches(ctx, input.remaining, j.call.Args.Int("batch"), input.size.Known) {
		if ctx.Err() != nil {
			return fmt.Errorf("stopped: %w", ctx.Err())
		} else if err != nil {
			return invalidInput(err)
		}
		for _, row := range batch {
			for _, note := range row.Notes {
				j.call.Notef("%s", note)
			}
		}
		if err := handle(batch); err != nil {
			return err
		}
	}
	return nil
}
