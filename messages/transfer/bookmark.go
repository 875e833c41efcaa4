package transfer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"qdesk/backend"
	"qdesk/durable"
)

const bookmarkVersion = 1

// Bookmark records which messages of a file have been sent, so that a run that was cut short can be
// finished without repeating them. On disk it is a line for each batch. Messages count from 1.
type Bookmark struct {
	// Begun says that there has been a run.
	Begun bool
	// Sent counts the messages that earlier runs have stored.
	Sent int64
	// InDoubt is the most messages that they may have stored besides.
	InDoubt int64

	path string
	salt string
	// spans are those messages, in order.
	spans []span
	lock  *flock.Flock
}

// span is the first and the last of a run of messages.
type span [2]int64

type bookmarkLine struct {
	// Version, Salt and Batch begin a run. Batch is the most that it has in hand.
	Version int    `json:"version,omitempty"`
	Salt    string `json:"salt,omitempty"`
	Batch   int    `json:"batch,omitempty"`
	Sent    []span `json:"sent,omitempty"`
	InDoubt int64  `json:"in_doubt,omitempty"`
	Ended   bool   `json:"ended,omitempty"`
}

// ReadBookmark reads the bookmark at path. Where there is none, nothing has been sent.
func ReadBookmark(path string) (*Bookmark, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, backend.Errorf(backend.Failed, "read how far an earlier run came: %w", err)
	}
	b := &Bookmark{path: path, salt: rand.Text()}
	inHand := 0 // of a run that has not ended
	for text := range bytes.Lines(content) {
		var line bookmarkLine
		if json.Unmarshal(text, &line) != nil {
			continue // torn by a crash, so its batch is the one in doubt
		}
		if line.Version > bookmarkVersion {
			return nil, backend.Errorf(backend.Unsupported, "%s is in format %d, and this qdesk reads up to %d", path,
				line.Version, bookmarkVersion).
				WithHint("upgrade qdesk")
		}
		if line.Version > 0 {
			b.InDoubt += int64(inHand)
			inHand = cmp.Or(line.Batch, usualBatch)
		} else if line.Ended {
			inHand = 0
		}
		b.Begun, b.salt = true, cmp.Or(line.Salt, b.salt)
		b.InDoubt += line.InDoubt
		for _, sent := range line.Sent {
			b.spans = append(b.spans, sent)
			b.Sent += sent[1] - sent[0] + 1
		}
	}
	b.InDoubt += int64(inHand)
	slices.SortFunc(b.spans, func(x, y span) int { return cmp.Compare(x[0], y[0]) })
	return b, nil
}

// LockBookmark reads a bookmark and keeps other runs off it, until Close or the end of the process.
func LockBookmark(path string) (*Bookmark, error) {
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	// A full disk must not stand between the operator and the messages, so only a rival stops the run.
	if locked, err := lock.TryLock(); err == nil && !locked {
		return nil, backend.Errorf(backend.Denied, "another run is sending these messages now, so nothing was sent").
			WithHint("wait for it to end; if it is cut short, the same command finishes it")
	}
	b, err := ReadBookmark(path)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	b.lock = lock
	return b, nil
}

// Forget starts again from the first message.
func (b *Bookmark) Forget() error {
	b.Sent, b.InDoubt, b.spans, b.salt = 0, 0, nil, rand.Text()
	if err := os.Remove(b.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Close lets other runs in.
func (b *Bookmark) Close() error { return b.lock.Close() }

func (b *Bookmark) has(number int64) bool {
	i, _ := slices.BinarySearchFunc(b.spans, number, func(s span, n int64) int { return cmp.Compare(s[1], n) })
	return i < len(b.spans) && b.spans[i][0] <= number
}

// Resume returns a transfer's source and destination for the messages that are still to be sent, and what to call at
// its end. Each message needs an ID of its own, which is the same in every run.
func (b *Bookmark) Resume(
	messages iter.Seq2[backend.Message, error], queue *QueueDestination, note func(string),
) (Source, Destination, func()) {
	r := &resumed{Bookmark: b, queue: queue, numbers: map[string]int64{}, note: note}
	// With the same salt, a FIFO queue drops what a run that was killed a moment ago had in hand.
	queue.Salt = b.salt
	r.record(bookmarkLine{Version: bookmarkVersion, Salt: b.salt, Batch: queue.Batch})
	return FromMessages(r.unsent(messages)), r, func() { r.record(bookmarkLine{Ended: true}) }
}

// resumed is one run under a bookmark.
type resumed struct {
	*Bookmark
	queue *QueueDestination
	// numbers are those of the batch that is being read.
	numbers map[string]int64
	note    func(string)
	failed  bool
}

func (r *resumed) unsent(messages iter.Seq2[backend.Message, error]) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		var number int64
		var recent [fileBatch]string
		yielded := 0
		for message, err := range messages {
			number++
			if err == nil && r.has(number) {
				continue
			}
			oldest := &recent[yielded%fileBatch]
			delete(r.numbers, *oldest)
			*oldest, r.numbers[message.ID] = message.ID, number
			yielded++
			if !yield(message, err) {
				return
			}
		}
	}
}

func (r *resumed) Store(ctx context.Context, messages []backend.Message) []error {
	errs := r.queue.Store(ctx, messages)
	var line bookmarkLine
	for i, err := range errs {
		number, last := r.numbers[messages[i].ID], len(line.Sent)-1
		switch {
		case backend.KindOf(err) == backend.Unknown:
			line.InDoubt++
		case err != nil:
		case last >= 0 && line.Sent[last][1] == number-1:
			line.Sent[last][1] = number
		default:
			line.Sent = append(line.Sent, span{number, number})
		}
	}
	r.record(line)
	return errs
}

func (r *resumed) record(line bookmarkLine) {
	if r.failed {
		return
	}
	text, _ := json.Marshal(line) // plain fields always encode
	if err := durable.AppendLines(r.path, append(text, '\n')); err != nil {
		r.failed = true
		r.note("how far this run comes cannot be recorded, so another would repeat what it sends from here on: " +
			err.Error())
	}
}
