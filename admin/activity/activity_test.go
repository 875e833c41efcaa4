package activity

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
)

func delivery(name, listener string, seqno int) backend.Entry {
	return backend.Entry{Source: backend.SourceRVCM, Name: "DELIVERY." + name, Summary: fmt.Sprint(name, " ", seqno), Fields: backend.Fields{
		{Name: "seqno", Value: backend.Int(seqno)}, {Name: "listener", Value: backend.Text(listener)},
	}}
}

func TestFolding(t *testing.T) {
	var b batch
	for _, entry := range []backend.Entry{
		delivery("CONFIRM.A", "X", 1), delivery("CONFIRM.A", "Y", 2), delivery("CONFIRM.B", "X", 2), delivery("CONFIRM.A", "X", 2),
		{Name: "DELIVERY.CONFIRM.A", Fields: backend.Fields{
			{Name: "listener", Value: backend.Text("X")}, {Name: "seqno_begin", Value: backend.Int(3)}, {Name: "seqno_end", Value: backend.Int(9)},
		}},
		delivery("CONFIRM.A", "X", 11),
		delivery("FAILED.A", "X", 12), delivery("FAILED.A", "X", 13),
		delivery("UNAVAILABLE.A", "X", 1), delivery("UNAVAILABLE.A", "X", 2),
	} {
		if !b.fold(entry) {
			b.append(entry)
		}
	}
	var got []string
	for _, entry := range b.entries() {
		got = append(got, entry.Summary)
	}
	want := []string{
		"9 messages (1 to 9) confirmed by X", "CONFIRM.A 2", "CONFIRM.B 2", "CONFIRM.A 11",
		"2 messages (12 to 13) expired, unconfirmed by X", "UNAVAILABLE.A 1", "UNAVAILABLE.A 2",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if fields, _ := b.entries()[0].Fields.MarshalJSON(); string(fields) != `{"listener":"X","seqno_begin":1,"seqno_end":9}` {
		t.Errorf("folded fields are %s", fields)
	}
}

// outage is a real store that refuses entries until it is over.
type outage struct {
	store.LogStore
	over atomic.Bool
}

func (o *outage) AppendLog(ctx context.Context, entries []backend.Entry) error {
	if !o.over.Load() {
		return errors.New("the engine is away")
	}
	return o.LogStore.AppendLog(ctx, entries)
}

func read(t *testing.T, logs store.LogStore) (entries []backend.Entry) {
	for batch, err := range logs.ReadLog(t.Context(), store.LogQuery{}) {
		if err != nil {
			t.Fatal(err)
		}
		entries = append(entries, batch.Entries...)
	}
	return entries
}

func TestWriterStoresInTheBackground(t *testing.T) {
	logs := natstest.Start(t)
	writer := NewWriter(logs)
	defer writer.Close()
	writer.Add(backend.Entry{Name: "one"})
	backendtest.Eventually(t, "the entry, with a time", func() bool {
		entries := read(t, logs)
		return len(entries) == 1 && !entries[0].Time.IsZero()
	})
}

func TestWriterKeepsAdminEntriesThroughAFloodAndAnOutage(t *testing.T) {
	logs := &outage{LogStore: natstest.Start(t)}
	writer := NewWriter(logs)
	for range maxWaiting + 10 {
		writer.Add(backend.Entry{Source: backend.SourceSystem})
	}
	writer.Add(backend.Entry{Source: backend.SourceAdmin, Name: "expireMessages"})
	if writer.Flush(t.Context()) == nil {
		t.Error("a flush succeeded during the outage")
	}
	logs.over.Store(true)
	if err := errors.Join(writer.Flush(t.Context()), writer.Close()); err != nil {
		t.Fatal(err)
	}
	entries := read(t, logs)
	if len(entries) != maxWaiting+2 {
		t.Fatalf("stored %d entries, want %d", len(entries), maxWaiting+2)
	}
	admin, report := entries[maxWaiting], entries[maxWaiting+1]
	if admin.Name != "expireMessages" || report.Name != DroppedName || report.Fields.Get("dropped") != backend.Int(10) {
		t.Errorf("the log ends with %+v and %+v", admin, report)
	}
}

func TestFilter(t *testing.T) {
	entry := delivery("FAILED.A", "BILLING", 1)
	entry.Class, entry.Node = backend.ClassError, "out"
	for filter, want := range map[Filter]bool{
		{}: true,
		{Class: "error", Source: "rvcm", Node: "out"}: true,
		{Grep: regexp.MustCompile("^BILL")}:           true,
		{Grep: regexp.MustCompile("AUDIT")}:           false,
		{Class: "warn"}:                               false,
		{Source: "admin"}:                             false,
		{Node: "in"}:                                  false,
	} {
		if filter.Match(entry) != want {
			t.Errorf("%+v: want %v", filter, want)
		}
	}
}

func TestSelection(t *testing.T) {
	warning := backend.Entry{Source: backend.SourceRVCM, Class: backend.ClassWarn}
	for selection, want := range map[Selection]bool{
		{}: true, {"CM", "Warn"}: true, {"all", "all"}: true, {"system", ""}: false, {"none", ""}: false, {"", "error"}: false,
	} {
		if selection.Validate() != nil || selection.Allows(warning) != want || !selection.Allows(backend.Entry{Source: backend.SourceAdmin}) {
			t.Errorf("%+v: want it valid, allowing admin entries, and %v for a warning", selection, want)
		}
	}
	for _, selection := range []Selection{{Types: "some"}, {Level: "info"}} {
		if backend.KindOf(selection.Validate()) != backend.Invalid {
			t.Errorf("%+v was accepted", selection)
		}
	}
}
