package trash

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"qdesk/backend"
	"qdesk/durable"
)

// maxAllowance is how much a bin may write before it measures the trash again,
// and so how far each of several writers at once can overshoot the size limit.
const maxAllowance Size = 1 << 20

// Bin writes one entry. It is safe for concurrent use. A nil Bin keeps nothing.
type Bin struct {
	trash *Trash

	mu        sync.Mutex
	entry     Entry
	file      *os.File
	writing   *flock.Flock
	allowance Size
	closed    bool
}

// Open returns a bin for one run of an action. It touches no file until the
// first message, so a plan may open one that never runs.
func (t *Trash) Open(origin Origin, action, user string) *Bin {
	return &Bin{trash: t, entry: Entry{Origin: origin, Action: action, User: user}}
}

// Undo is the text for a plan's Undo: empty if nothing is kept.
func (b *Bin) Undo() string {
	if b == nil {
		return ""
	}
	undo := "trash restore, from a copy kept for " + ageText(b.trash.limits.MaxAge)
	if b.entry.wasShown() {
		undo += ", or until its room is needed"
	}
	return undo
}

func ageText(age time.Duration) string {
	const day = 24 * time.Hour
	if age > day && age%day == 0 {
		return fmt.Sprintf("%d days", age/day)
	}
	return age.String()
}

// ID names the entry, and is empty until a message is kept.
func (b *Bin) ID() string {
	if b == nil {
		return ""
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.entry.ID
}

// Fits returns why that many bytes could not be kept, or nil. It changes nothing.
func (b *Bin) Fits(size Size) error {
	if b == nil || size == 0 {
		return nil
	}
	if _, err := os.Stat(b.trash.dir); err != nil {
		_, _, err := b.trash.victims(size)
		return err
	}
	return b.trash.locked(func() error { _, _, err := b.trash.victims(size); return err })
}

// Exceeds reports whether that many bytes are more than even an empty trash holds. It does no I/O.
func (b *Bin) Exceeds(size Size) bool { return b != nil && size > b.trash.limits.MaxSize }

// SizeOf is the room that messages take in the trash.
func SizeOf(messages ...backend.Message) Size {
	lines, _ := backend.DumpLines(messages) // what cannot be encoded is refused by Keep
	return Size(len(lines))
}

// Keep returns nil once all the messages are safely on disk. After an error
// none of them is kept, and none may be removed.
func (b *Bin) Keep(messages []backend.Message) error {
	if b == nil || len(messages) == 0 {
		return nil
	}
	lines, err := backend.DumpLines(messages)
	if err == nil {
		err = b.append(lines, len(messages))
	}
	if backend.KindOf(err) == backend.Failed {
		return backend.Errorf(backend.Failed, "keep a copy in the trash: %w", durable.NameFull(err)).
			WithHint("--no-trash removes messages with no undo")
	}
	return err
}

// Store is Keep in the shape of a transfer's destination.
func (b *Bin) Store(_ context.Context, messages []backend.Message) []error {
	return slices.Repeat([]error{b.Keep(messages)}, len(messages))
}

func (b *Bin) append(lines []byte, count int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return fs.ErrClosed
	}
	size := Size(len(lines))
	if size > b.allowance {
		if err := b.trash.locked(func() error { return b.reserve(size) }); err != nil {
			return err
		}
	}
	_, err := b.file.WriteAt(lines, b.entry.Bytes)
	if err := errors.Join(err, b.file.Sync()); err != nil {
		return errors.Join(err, b.file.Truncate(b.entry.Bytes))
	}
	b.allowance -= size
	b.entry.Bytes += int64(size)
	b.entry.Messages += int64(count)
	return nil
}

func (b *Bin) reserve(size Size) error {
	spare, err := b.trash.makeRoom(size)
	if err == nil && b.file == nil {
		err = b.create()
	}
	if err == nil {
		b.allowance = size + min(spare, maxAllowance, b.trash.limits.MaxSize/100)
	}
	return err
}

// create makes the entry. What a failure leaves has no messages file, so the next writer removes it.
func (b *Bin) create() error {
	entry, t := b.entry, b.trash
	entry.Time = time.Now().UTC()
	err := fs.ErrExist
	for errors.Is(err, fs.ErrExist) {
		entry.ID = fmt.Sprintf("%s-%04x", entry.Time.Format("20060102-150405"), rand.N(1<<16))
		err = os.Mkdir(filepath.Join(t.dir, entry.ID), 0o700)
	}
	if err != nil {
		return err
	}
	if err := t.save(entry); err != nil {
		return err
	}
	writing := newLock(t.path(entry.ID, lockFile))
	if err := writing.Lock(); err != nil {
		return err
	}
	file, err := os.OpenFile(t.path(entry.ID, messagesFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return errors.Join(err, writing.Unlock())
	}
	for _, folder := range []string{filepath.Join(t.dir, entry.ID), t.dir, filepath.Dir(t.dir)} {
		_ = durable.SyncFolder(folder) // not every file system can
	}
	b.entry, b.file, b.writing = entry, file, writing
	return nil
}

// Close ends the entry. What was kept is safe even if it fails or is never called.
func (b *Bin) Close() error {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	wasOpen := b.file != nil && !b.closed
	b.closed = true
	if !wasOpen {
		return nil
	}
	err := b.trash.update(b.entry.ID, func(entry *Entry) { entry.Messages, entry.Bytes = b.entry.Messages, b.entry.Bytes })
	return errors.Join(err, b.file.Close(), b.writing.Unlock())
}
