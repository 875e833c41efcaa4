// Package trash keeps copies of the messages that qdesk removes. It is a private
// folder that any number of processes share, and it needs no engine.
//
// Each run of an action that removed something is one entry: a folder with
// entry.json, which says where the messages came from, and messages.jsonl, a dump.
package trash

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"qdesk/backend"
)

const (
	entryFile    = "entry.json"
	messagesFile = "messages.jsonl"
	// lockFile guards the accounts in the trash's own folder. In an entry's, it
	// is held by the writer, and so is freed by a crash.
	lockFile = "lock"
	// bookmarkFile says which of an entry's messages have been restored.
	bookmarkFile = "restored.jsonl"
)

// Trash is one folder of entries.
type Trash struct {
	dir    string
	limits Limits
}

// New names a trash. Nothing is made until a message is kept.
func New(dir string, limits Limits) *Trash {
	return &Trash{dir, limits.OrDefaults()}
}

func (t *Trash) path(id, file string) string { return filepath.Join(t.dir, id, file) }

// Bookmark is the path of the record of an entry's restores.
func (t *Trash) Bookmark(entry Entry) string { return t.path(entry.ID, bookmarkFile) }

func newLock(path string) *flock.Flock { return flock.New(path, flock.SetPermissions(0o600)) }

// locked runs a change to the set of entries, alone among all processes.
func (t *Trash) locked(change func() error) error {
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	lock := newLock(filepath.Join(t.dir, lockFile))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(change(), lock.Unlock())
}

// usage is what one entry takes up.
type usage struct {
	id      string
	size    Size
	written time.Time
}

// usages lists the entries, oldest first.
func (t *Trash) usages() ([]usage, error) {
	folders, err := os.ReadDir(t.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var usages []usage
	for _, folder := range folders {
		if !idPattern.MatchString(folder.Name()) {
			continue
		}
		// A folder that a crash left without messages has the zero time, and so has expired.
		used := usage{id: folder.Name()}
		info, err := os.Stat(t.path(used.id, messagesFile))
		if err == nil {
			used.size, used.written = Size(info.Size()), info.ModTime()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		usages = append(usages, used)
	}
	slices.SortStableFunc(usages, func(a, b usage) int { return a.written.Compare(b.written) })
	return usages, nil
}

func (t *Trash) isBeingWritten(id string) bool {
	lock := newLock(t.path(id, lockFile))
	defer lock.Close()
	free, _ := lock.TryLock()
	return !free
}

// givesWay reports whether an entry may go before its time. One that cannot be read may not.
func (t *Trash) givesWay(id string) bool {
	entry, err := t.load(id)
	return err == nil && entry.wasShown()
}

// victims picks the entries that must go for need more bytes to fit, and says
// how much is spare after that.
func (t *Trash) victims(need Size) (ids []string, spare Size, err error) {
	usages, err := t.usages()
	if err != nil {
		return nil, 0, err
	}
	spare = t.limits.MaxSize - need
	for _, used := range usages {
		spare -= used.size
	}
	for _, used := range usages {
		expired := time.Since(used.written) > t.limits.MaxAge
		if (expired || (need > 0 && spare < 0 && t.givesWay(used.id))) && !t.isBeingWritten(used.id) {
			ids, spare = append(ids, used.id), spare+used.size
		}
	}
	if need > 0 && spare < 0 {
		return nil, 0, backend.Errorf(backend.Denied,
			"%s of messages will not fit in the trash, which has room for %s of its %s",
			need, max(0, need+spare), t.limits.MaxSize).
			WithHint(
				"--no-trash removes them with no undo; or raise trash.max_size in the settings, or remove an entry's folder")
	}
	return ids, spare, nil
}

// makeRoom removes what has expired, and then the oldest entries that give way
// until need more bytes fit. If they never would, it removes nothing. The caller holds the lock.
func (t *Trash) makeRoom(need Size) (spare Size, err error) {
	ids, spare, err := t.victims(need)
	for _, id := range ids {
		if err := os.RemoveAll(filepath.Join(t.dir, id)); err != nil {
			return 0, fmt.Errorf("remove the old entry %s: %w", id, err)
		}
	}
	return spare, err
}

// Use returns how much of the trash's limit is taken by entries that will not make room. It changes nothing.
func (t *Trash) Use() (taken, limit Size, err error) {
	usages, err := t.usages()
	for _, used := range usages {
		if time.Since(used.written) <= t.limits.MaxAge && !t.givesWay(used.id) {
			taken += used.size
		}
	}
	return taken, t.limits.MaxSize, err
}

// Lapses says when an entry expires, and whether it would go sooner if the trash needed its room.
func (t *Trash) Lapses(entry Entry) (at time.Time, givesWay bool, err error) {
	info, err := os.Stat(t.path(entry.ID, messagesFile))
	if err != nil {
		return time.Time{}, false, err
	}
	return info.ModTime().Add(t.limits.MaxAge), entry.wasShown(), nil
}
