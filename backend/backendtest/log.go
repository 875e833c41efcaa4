package backendtest

import (
	"context"
	"iter"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
)

var logCases = []testCase{
	{"LogQueries", has[store.LogStore], logQueries},
	{"FollowLog", has[store.LogStore], followLog},
}

// newEntries are advisories and admin entries in turn, later than any written before.
func newEntries(n int) []backend.Entry {
	entries, now := make([]backend.Entry, n), time.Now().UTC()
	for i := range entries {
		entries[i] = backend.Entry{
			Time: now.Add(time.Duration(i)), Class: backend.ClassInfo, Name: uniqueName(), Node: "node", Summary: "a <summary>",
			Source: []backend.Source{backend.SourceRVCM, backend.SourceAdmin}[i%2],
			Fields: backend.Fields{{Name: "seqno", Value: backend.Int(i)}},
		}
	}
	return entries
}

func logQueries(f *fixture) {
	log, entries := as[store.LogStore](f), newEntries(6)
	f.must(log.AppendLog(f.Context(), entries))
	read := func(query store.LogQuery) (got []backend.Entry) {
		for batch, err := range log.ReadLog(f.Context(), query) {
			f.must(err)
			got = append(got, batch.Entries...)
		}
		return got
	}
	f.wantEqual("since the first", read(store.LogQuery{Since: entries[0].Time}), entries)
	f.wantEqual("since the third", read(store.LogQuery{Since: entries[2].Time}), entries[2:])
	f.wantEqual("last three", read(store.LogQuery{Last: 3}), entries[3:])
}

func followLog(f *fixture) {
	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	log, query := as[store.LogStore](f), store.LogQuery{Since: time.Now(), Follow: true}
	var followers []func() (store.LogBatch, error, bool)
	for range 2 {
		next, stop := iter.Pull2(as[store.LogStore](f.another()).ReadLog(ctx, query))
		defer stop()
		first, err, _ := next()
		f.must(err)
		f.wantEqual("the first batch", len(first.Entries), 0)
		followers = append(followers, next)
	}
	entries := newEntries(4)
	f.must(log.AppendLog(ctx, entries))
	for _, next := range followers {
		var got []backend.Entry
		for len(got) < len(entries) {
			batch, err, more := next()
			f.must(err)
			if !more {
				f.Fatalf("the log ended after %d entries", len(got))
			}
			got = append(got, batch.Entries...)
		}
		f.wantEqual("followed", got, entries)
	}
}
