package topics

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"math"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/dump"
)

const (
	recordingVersion = 1
	// summaryStart makes the summary an empty list of messages, which every release's reader of dumps passes over.
	summaryStart = `{"Messages":[],"recording":`
	// maxPipedBytes bounds a recording that cannot be read twice, and so is held in memory.
	maxPipedBytes = 256 << 20
	// scanBytes is the longest piece of a line that the search for summaries holds.
	scanBytes = 64 << 10
)

// recordingSummary is the last line of a recording. It is a stored format.
type recordingSummary struct {
	Version   int       `json:"version"`
	Topic     string    `json:"topic"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at"`
	Messages  int       `json:"messages"`
	Dropped   int64     `json:"dropped"`
	Gaps      int64     `json:"gaps"`
	GapCause  string    `json:"gap_cause,omitempty"`
}

func (s recordingSummary) writeTo(file io.Writer) error {
	encoded, err := backend.MarshalJSON(s)
	if err == nil {
		_, err = fmt.Fprintf(file, "%s%s}\n", summaryStart, encoded)
	}
	return err
}

// recording is a dump as it was when it was opened, however it has grown since.
type recording struct {
	call *admin.Call
	name string
	// piped is the content of what is no regular file.
	piped *bytes.Buffer
	size  int64
	sum   uint32

	// summaries are several where recordings were joined.
	summaries []recordingSummary
	// isTorn says that the last line was never finished. It lies beyond size.
	isTorn bool
}

func openRecording(call *admin.Call, name string) (*recording, error) {
	r := &recording{call: call, name: name, size: math.MaxInt64}
	if !call.IsRegularFile(name) {
		piped := &bytes.Buffer{}
		r.size = maxPipedBytes + 1
		if err := r.copyTo(piped); err != nil {
			return nil, err
		}
		if piped.Len() > maxPipedBytes {
			return nil, backend.Errorf(backend.Invalid, "a recording from a pipe is limited to %d MiB", maxPipedBytes>>20).
				WithHint("name a file")
		}
		r.piped = piped
	}
	err := r.read(r.scan)
	if err == nil {
		r.sum, err = r.checksum()
	}
	return r, err
}

func (r *recording) read(use func(io.Reader) error) error {
	if r.piped != nil {
		return use(io.LimitReader(bytes.NewReader(r.piped.Bytes()), r.size))
	}
	file, err := r.call.Open(r.name)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(io.LimitReader(file, r.size))
}

func (r *recording) copyTo(to io.Writer) error {
	return r.read(func(file io.Reader) error {
		_, err := io.Copy(to, file)
		return err
	})
}

func (r *recording) checksum() (uint32, error) {
	hash := crc32.NewIEEE()
	err := r.copyTo(hash)
	return hash.Sum32(), err
}

// checkUnchanged keeps a plan from running on other messages than it was made for.
func (r *recording) checkUnchanged() error {
	sum, err := r.checksum()
	if err == nil && sum != r.sum {
		return backend.Errorf(backend.Invalid, "%s has changed since it was checked, so nothing was sent", r.name)
	}
	return err
}

// scan finds the summaries, and where the whole lines end.
func (r *recording) scan(file io.Reader) error {
	lines := bufio.NewReaderSize(file, scanBytes)
	var lineStart, offset int64
	var isOurs bool
	for {
		piece, err := lines.ReadSlice('\n')
		if offset == lineStart {
			isOurs = bytes.HasPrefix(piece, []byte(`{"id":`)) || bytes.HasPrefix(piece, []byte(`{"Messages":[]`))
			if err := r.takeSummary(piece); err != nil {
				return err
			}
		}
		offset += int64(len(piece))
		switch {
		case err == nil:
			lineStart = offset
		case errors.Is(err, io.EOF):
			r.size = offset
			if isOurs {
				return r.leaveOutIfTorn(lineStart)
			}
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

// leaveOutIfTorn looks at a last line that has no line break.
func (r *recording) leaveOutIfTorn(start int64) error {
	return r.read(func(file io.Reader) error {
		if _, err := io.CopyN(io.Discard, file, start); err != nil {
			return err
		}
		if r.isTorn = errors.Is(json.NewDecoder(file).Decode(&struct{}{}), io.ErrUnexpectedEOF); r.isTorn {
			r.size = start
		}
		return nil
	})
}

func (r *recording) takeSummary(line []byte) error {
	var last struct {
		Recording recordingSummary `json:"recording"`
	}
	if isSummary := bytes.HasPrefix(line, []byte(summaryStart)) && json.Unmarshal(line, &last) == nil; !isSummary {
		return nil
	}
	if version := last.Recording.Version; version > recordingVersion {
		return backend.Errorf(backend.Invalid, "%s is in format %d, and this qdesk reads up to %d; upgrade qdesk", r.name,
			version, recordingVersion)
	}
	r.summaries = append(r.summaries, last.Recording)
	return nil
}

// messages ends with an error, if there is one.
func (r *recording) messages(ctx context.Context) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		err := r.read(func(file io.Reader) error {
			for message, err := range dump.ReadAsItIs(file, r.call.Core.Settings().Drivers) {
				if err != nil {
					return fmt.Errorf("%s: %w", r.name, err)
				}
				if err := ctx.Err(); err != nil || !yield(message, nil) {
					return err
				}
			}
			return nil
		})
		if err != nil {
			yield(backend.Message{}, err)
		}
	}
}

// flaws say why a file of so many messages is not all that was published.
func (r *recording) flaws(messages int) (flaws []string) {
	var loss backend.Loss
	counted := 0
	for _, summary := range r.summaries {
		counted += summary.Messages
		loss.Dropped += summary.Dropped
		if summary.Gaps > 0 {
			loss.Gaps = backend.Gaps{Count: loss.Gaps.Count + summary.Gaps, Cause: summary.GapCause}
		}
	}
	if loss != (backend.Loss{}) {
		flaws = append(flaws, fmt.Sprintf("The recording missed messages: %s.", loss))
	}
	if len(r.summaries) == 0 {
		flaws = append(flaws,
			"The file has no summary: its recording was cut short or still runs, so what it missed is not known.")
	} else if counted != messages {
		flaws = append(flaws,
			fmt.Sprintf("The file has %s, and its summary counts %d.", admin.Plural(messages, "message"), counted))
	}
	if r.isTorn {
		flaws = append(flaws, "Its last line is unfinished, and is left out.")
	}
	return flaws
}
