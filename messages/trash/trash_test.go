package trash

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"qdesk/backend"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTrash(t *testing.T, limits Limits) *Trash {
	return New(filepath.Join(t.TempDir(), "trash"), limits)
}

func open(trash *Trash) *Bin { return trash.Open(QueueOrigin("prod", "orders"), "queue get", "oncall") }

func sized(n int) []backend.Message { return []backend.Message{{Body: bytes.Repeat([]byte("x"), n)}} }

// add makes a closed entry that was last written that long ago.
func add(t *testing.T, trash *Trash, age time.Duration, messages []backend.Message) string {
	t.Helper()
	bin := open(trash)
	check(t, bin.Keep(messages))
	check(t, bin.Close())
	check(t, os.Chtimes(trash.path(bin.ID(), messagesFile), time.Time{}, time.Now().Add(-age)))
	return bin.ID()
}

func wantEntries(t *testing.T, trash *Trash, want ...string) {
	t.Helper()
	entries, err := trash.List()
	check(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.ID)
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("entries %v, want %v", got, want)
	}
}

func read(t *testing.T, trash *Trash, id string) (messages []backend.Message) {
	t.Helper()
	entry, err := trash.Entry(id)
	check(t, err)
	for message, err := range trash.Messages(entry) {
		check(t, err)
		messages = append(messages, message)
	}
	return messages
}

func TestKeepsExactMessagesInPrivate(t *testing.T) {
	trash := newTrash(t, Limits{})
	want := []backend.Message{{
		ID: "1", Body: []byte{0, 0xff, '\n'}, GroupID: "g",
		Attributes: []backend.Attribute{{Name: "z", Type: "Binary.gz", Value: []byte{0, 0xff}}},
		Details:    backend.Fields{{Name: "trace_header", Value: backend.Text("Root=1")}},
	}}
	if got := read(t, trash, add(t, trash, 0, want)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	check(t, filepath.Walk(trash.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		return err
	}))
}

func TestUnusedBinMakesNoFile(t *testing.T) {
	trash := newTrash(t, Limits{})
	for _, bin := range []*Bin{open(trash), nil} {
		check(t, bin.Fits(10))
		check(t, bin.Keep(nil))
		check(t, bin.Close())
	}
	wantEntries(t, trash)
	if _, err := os.Stat(trash.dir); !os.IsNotExist(err) {
		t.Errorf("the folder is there: %v", err)
	}
}

func TestOldestGoFirstButNeverOneBeingWritten(t *testing.T) {
	trash := newTrash(t, Limits{MaxSize: 3 * SizeOf(sized(1000)...)})
	writing := open(trash)
	defer writing.Close()
	check(t, writing.Keep(sized(1000)))
	check(t, os.Chtimes(trash.path(writing.ID(), messagesFile), time.Time{}, time.Now().Add(-2*defaultMaxAge)))
	add(t, trash, 2*time.Hour, sized(1000))
	newer := add(t, trash, time.Hour, sized(1000))
	newest := add(t, trash, 0, sized(1000))
	wantEntries(t, trash, newest, newer, writing.ID())

	for _, err := range []error{open(trash).Fits(3000), open(trash).Keep(sized(3000))} {
		if err == nil || !strings.Contains(backend.Describe(err).Hint, "--no-trash") {
			t.Errorf("too much gave %v", err)
		}
	}
	wantEntries(t, trash, newest, newer, writing.ID())
}

func TestEntriesExpire(t *testing.T) {
	trash := newTrash(t, Limits{MaxAge: time.Hour})
	young := add(t, trash, time.Minute, sized(1))
	add(t, trash, 2*time.Hour, sized(1))
	wantEntries(t, trash, young)
}

func TestSurvivesACrashInMidLine(t *testing.T) {
	trash := newTrash(t, Limits{})
	bin := open(trash)
	defer bin.Close()
	check(t, bin.Keep(append(sized(1), sized(2)...)))
	_, err := bin.file.WriteAt([]byte(`{"id":null,"body":"to`), bin.entry.Bytes)
	check(t, err)
	if got := read(t, trash, bin.ID()); len(got) != 2 {
		t.Errorf("read %d messages, want 2", len(got))
	}
}

func TestConcurrentWriters(t *testing.T) {
	trash := newTrash(t, Limits{})
	bins := []*Bin{open(trash), open(New(trash.dir, Limits{}))}
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			if err := bins[i%2].Keep(sized(i)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	for _, bin := range bins {
		check(t, bin.Close())
		if got := read(t, trash, bin.ID()); len(got) != 10 {
			t.Errorf("read %d messages, want 10", len(got))
		}
	}
}

func TestUnreadableEntriesAreNamed(t *testing.T) {
	trash := newTrash(t, Limits{})
	add(t, trash, 0, sized(1))
	newer := add(t, trash, 0, sized(1))
	check(t, os.WriteFile(trash.path(newer, entryFile), []byte(`{"version":2}`), 0o600))
	entries, err := trash.List()
	if len(entries) != 1 || backend.KindOf(err) != backend.Partial || !strings.Contains(err.Error(), newer+" is in format 2") {
		t.Errorf("got %d entries and %v", len(entries), err)
	}
	if _, err := trash.Entry("../trash/" + entries[0].ID); backend.KindOf(err) != backend.NotFound {
		t.Errorf("a path as an id gave %v", err)
	}
}
