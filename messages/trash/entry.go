package trash

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/durable"
)

// version is the format of an entry.
const version = 1

var idPattern = regexp.MustCompile(`^\d{8}-\d{6}-[0-9a-f]{4}$`)

// Origin is where messages were removed from: a queue, or a node. With both, the node had them for that queue.
type Origin struct {
	Context string               `json:"context"`
	Queue   backend.OptionalText `json:"queue"`
	Node    backend.OptionalText `json:"node"`
}

// QueueOrigin is a queue of a context.
func QueueOrigin(context, queue string) Origin {
	return Origin{Context: context, Queue: backend.OptionalText(queue)}
}

// Entry describes what one run of an action removed.
type Entry struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	Origin
	Action   string `json:"action"`
	User     string `json:"user"`
	Messages int64  `json:"messages"`
	// Bytes is the length of the messages on disk.
	Bytes int64 `json:"bytes"`
	// Restored is the last restore, if there was one.
	Restored *Restore `json:"restored"`
}

// Place names the queue, the node or its ledger.
func (e Entry) Place() string {
	switch {
	case e.Node == "":
		return string(e.Queue)
	case strings.HasPrefix(e.Action, "node "):
		return "node " + string(e.Node)
	}
	return "ledger of " + string(e.Node)
}

// wasShown reports whether the operator was given the messages, so that the entry is only a spare copy.
func (e Entry) wasShown() bool {
	return slices.Contains([]string{"queue get", "queue receive", "queue request"}, e.Action)
}

// Restore records that an entry's messages were put somewhere.
type Restore struct {
	Time time.Time `json:"time"`
	User string    `json:"user"`
	To   string    `json:"to"`
	// Complete is false for a restore that failed or was stopped part of the way.
	Complete bool `json:"complete"`
}

type storedEntry struct {
	Version int `json:"version"`
	Entry
}

// save replaces an entry's description in one step.
func (t *Trash) save(entry Entry) error {
	content, err := backend.MarshalJSON(storedEntry{version, entry})
	if err != nil {
		return err
	}
	return durable.Replace(t.path(entry.ID, entryFile), append(content, '\n'))
}

// update changes an entry's description.
func (t *Trash) update(id string, change func(*Entry)) error {
	return t.locked(func() error {
		entry, err := t.load(id)
		if err != nil {
			return err
		}
		change(&entry)
		return t.save(entry)
	})
}

// MarkRestored records a restore, for the list and for the next one. Nil clears the mark.
func (t *Trash) MarkRestored(id string, restore *Restore) error {
	return t.update(id, func(entry *Entry) { entry.Restored = restore })
}

// NoEntry is the error for an id that is not in the trash.
func NoEntry(id string) error {
	return backend.Errorf(backend.NotFound, "the trash has no entry %q", id).
		WithHint("qdesk trash list shows what it holds")
}

func (t *Trash) load(id string) (Entry, error) {
	if !idPattern.MatchString(id) {
		return Entry{}, NoEntry(id)
	}
	content, err := os.ReadFile(t.path(id, entryFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Entry{}, NoEntry(id)
	}
	var stored storedEntry
	if err == nil {
		err = json.Unmarshal(content, &stored)
	}
	if stored.Version > version {
		return Entry{}, backend.Errorf(backend.Unsupported,
			"the trash entry %s is in format %d, and this qdesk reads up to %d", id, stored.Version, version).
			WithHint("upgrade qdesk")
	}
	if err != nil {
		return Entry{}, backend.Errorf(backend.Failed, "read the trash entry %s: %w", id, err).
			WithHint("qdesk queue load reads its messages from %s", t.path(id, messagesFile))
	}
	stored.ID = id
	return stored.Entry, nil
}

// Entry returns one entry as it is now.
func (t *Trash) Entry(id string) (Entry, error) {
	entry, err := t.load(id)
	if err != nil {
		return Entry{}, err
	}
	// The stored figures lag behind while the writer runs, and for good if it crashed.
	for line, err := range t.lines(id, entry.Bytes) {
		if err != nil {
			return Entry{}, err
		}
		entry.Messages++
		entry.Bytes += int64(len(line))
	}
	return entry, nil
}

// List returns the entries, newest first, once those past the age limit are
// removed. Entries that cannot be read are left out and named in a Partial error.
func (t *Trash) List() ([]Entry, error) {
	usages, err := t.usages()
	if err != nil || len(usages) == 0 {
		return nil, err
	}
	if err := t.locked(func() error { _, err := t.makeRoom(0); return err }); err != nil {
		return nil, err
	}
	var entries []Entry
	var unread []error
	for _, used := range slices.Backward(usages) {
		entry, err := t.Entry(used.id)
		if err == nil && entry.Messages > 0 {
			entries = append(entries, entry)
		} else if err != nil && backend.KindOf(err) != backend.NotFound {
			unread = append(unread, err)
		}
	}
	if len(unread) > 0 {
		return entries, backend.Errorf(backend.Partial, "%w", errors.Join(unread...))
	}
	return entries, nil
}

// Messages yields the messages that the entry counts, in the order they were kept.
func (t *Trash) Messages(entry Entry) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		var number int64
		for line, err := range t.lines(entry.ID, 0) {
			if number++; number > entry.Messages {
				return
			}
			var message backend.Message
			if err == nil && !message.ReadOwnJSON(line) {
				err = json.Unmarshal(bytes.TrimSpace(line), &message)
			}
			if err != nil {
				err = fmt.Errorf("%s:%d: %w", t.path(entry.ID, messagesFile), number, err)
			}
			if !yield(message, err) || err != nil {
				return
			}
		}
		if number < entry.Messages {
			yield(backend.Message{},
				fmt.Errorf("the trash entry %s ends after %d of its %d messages", entry.ID, number, entry.Messages))
		}
	}
}

// lines yields whole lines from an offset on. A last line without its end was
// torn by a crash before Keep returned, so its message was never removed.
func (t *Trash) lines(id string, offset int64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		file, err := os.Open(t.path(id, messagesFile))
		if errors.Is(err, fs.ErrNotExist) {
			err = NoEntry(id)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		if _, err := file.Seek(offset, io.SeekStart); err != nil {
			yield(nil, err)
			return
		}
		for reader := bufio.NewReader(file); ; {
			line, err := reader.ReadBytes('\n')
			if errors.Is(err, io.EOF) || !yield(line, err) || err != nil {
				return
			}
		}
	}
}
