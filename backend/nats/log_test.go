package nats_test

import (
	"context"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
)

// followLog returns a function that waits for the follower's next batch.
func followLog(t *testing.T, conn *nats.Conn) func() store.LogBatch {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	next, stop := iter.Pull2(conn.ReadLog(ctx, store.LogQuery{Follow: true}))
	t.Cleanup(func() { cancel(); stop() })
	return func() store.LogBatch {
		t.Helper()
		batch, err, more := next()
		if err != nil || !more {
			t.Fatalf("the follower ended: %v", err)
		}
		return batch
	}
}

func storedLog(u queueUser) (entries []backend.Entry) {
	for batch, err := range u.conn.ReadLog(u.Context(), store.LogQuery{}) {
		u.must(err)
		entries = append(entries, batch.Entries...)
	}
	return entries
}

func TestLogAndFollowerSurviveARestart(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	u := queueUser{t, engine.Connect()}
	next := followLog(t, engine.Connect())
	next()
	for _, name := range []string{"first", "second", "third"} {
		entry := []backend.Entry{{Time: time.Now(), Name: name}}
		u.must(engine.Connect().AppendLog(t.Context(), entry))
		if batch := next(); len(batch.Entries) != 1 || batch.Entries[0].Name != name || batch.Dropped != 0 {
			t.Fatalf("followed %+v, want %s alone", batch, name)
		}
		engine.Restart()
	}
	backendtest.Eventually(t, "the connection to be back", func() bool {
		_, err := u.conn.ListQueues(t.Context())
		return err == nil
	})
	if got := storedLog(u); len(got) != 3 {
		t.Errorf("stored %+v, want three entries", got)
	}
}

func TestFloodSparesAdminEntriesAndIsCounted(t *testing.T) {
	u := newQueueUser(t)
	next := followLog(t, u.conn)
	next()
	start := time.Now()
	u.must(u.conn.AppendLog(t.Context(), []backend.Entry{{Time: start, Source: backend.SourceAdmin, Name: "expireMessages"}}))
	// Large entries reach the limit of 64 MiB quickly.
	flood := slices.Repeat([]backend.Entry{{Time: start.Add(1), Source: backend.SourceRVCM, Summary: strings.Repeat("x", 60<<10)}}, 1200)
	u.must(u.conn.AppendLog(t.Context(), flood))

	first := next()
	kept := len(flood) - int(first.Dropped)
	if first.Entries[0].Name != "expireMessages" {
		t.Error("the admin entry is gone")
	}
	if kept < 1000 || kept*60<<10 > 64<<20 {
		t.Errorf("%d of %d advisories were counted as dropped", first.Dropped, len(flood))
	}
}

func TestOversizedEntryIsCutDown(t *testing.T) {
	u := newQueueUser(t)
	u.must(u.conn.AppendLog(t.Context(), []backend.Entry{{Name: "big", Summary: strings.Repeat("x", 1<<20)}}))
	got := storedLog(u)
	if len(got) != 1 || len(got[0].Summary) > 2<<10 || !got[0].Fields.Get("truncated_from_bytes").Known() {
		t.Errorf("stored %.100v", got)
	}
}

func TestFollowerFindsEntriesWhoseNumbersAreGivenOutAgain(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	u := queueUser{t, engine.Connect()}
	u.must(u.conn.AppendLog(t.Context(), []backend.Entry{{Name: "lost"}, {Name: "lost"}}))
	next := followLog(t, u.conn)
	next()
	engine.Stop()
	u.must(os.RemoveAll(filepath.Join(engine.Config.Dir, "jetstream")))
	engine.Restart()
	u.must(engine.Connect().AppendLog(t.Context(), []backend.Entry{{Name: "new"}}))
	if batch := next(); len(batch.Entries) != 1 || batch.Entries[0].Name != "new" {
		t.Errorf("followed %+v, want the new entry", batch)
	}
}

// BenchmarkAppendLog shows that the log does not pay for an engine that syncs every queue message.
func BenchmarkAppendLog(b *testing.B) {
	entries := slices.Repeat([]backend.Entry{{Time: time.Now(), Name: "DELIVERY.CONFIRM.ORDERS.NEW", Summary: "confirmed by BILLING"}}, 20_000)
	measure := func(noSync bool) time.Duration {
		config := engine.Config{Dir: natstest.Dir(b), NoSync: noSync}
		if _, err := engine.Start(config); err != nil {
			b.Fatal(err)
		}
		conn, err := nats.OpenLocal(b.Context(), config, false, slog.New(slog.DiscardHandler))
		backendtest.Must(b, err)
		defer conn.Close()
		start := time.Now()
		backendtest.Must(b, conn.AppendLog(b.Context(), entries))
		return time.Since(start)
	}
	for b.Loop() {
		synced, unsynced := measure(false), measure(true)
		b.ReportMetric(float64(len(entries))/synced.Seconds(), "entries/s")
		b.ReportMetric(synced.Seconds()/unsynced.Seconds(), "sync/nosync-ratio")
	}
}
