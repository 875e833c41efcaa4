package backendtest

import (
	"errors"
	"slices"
	"sync"

	"qdesk/backend"
	"qdesk/backend/store"
)

var storeCases = []testCase{
	{"LedgerLog", has[store.LedgerStore], ledgerLog},
	{"LedgerRecords", has[store.LedgerStore], ledgerRecords},
	{"OneOfManyClaimsWinsANode", has[store.NodeDirectory], oneClaimWins},
	{"AHostThatDiesIsTakenOver", has[store.NodeDirectory], hostDies},
	{"ALeaseHasOneHolderAndIsNoNode", has[store.Leases], lease},
}

func (f *fixture) wantCause(what string, err, cause error) {
	f.Helper()
	if !errors.Is(err, cause) {
		f.Errorf("%s: error %v, want %v", what, err, cause)
	}
}

func ledgerLog(f *fixture) {
	ctx, ledger := f.Context(), as[store.LedgerStore](f).Ledger(uniqueName())
	_, err := ledger.Read(ctx, ">", 0, 1)
	f.wantNotFound("read a missing log", err)
	f.must(ledger.Create(ctx, store.LedgerConfig{}))
	messages := []store.LedgerMessage{{Subject: "A"}, {Subject: "B"}, {Subject: "A"}}
	_, err = ledger.Append(ctx, 0, messages)
	f.must(err)
	wantPositions := func(pattern string, after uint64, limit int, want ...uint64) {
		Eventually(f, "the messages on "+pattern, func() bool { // a replica may lag
			read, err := ledger.Read(ctx, pattern, after, limit)
			f.must(err)
			return slices.EqualFunc(read, want, func(m store.LedgerMessage, position uint64) bool {
				return m.Label.Position == position && m.Subject == messages[position-1].Subject
			})
		})
	}
	wantPositions("A", 0, 9, 1, 3)
	wantPositions(">", 1, 1, 2)
	_, err = ledger.Append(ctx, 1, messages)
	f.wantCause("append after an old position", err, store.ErrLedgerChanged)
	f.must(ledger.Purge(ctx, "", 0), ledger.Purge(ctx, "A", 2))
	wantPositions(">", 0, 9, 2, 3)

	f.must(ledger.Create(ctx, store.LedgerConfig{MaxBytes: 8 << 10}))
	large := store.LedgerMessage{Subject: "A", Message: backend.Message{Body: make([]byte, 7700)}}
	stored, err := ledger.Append(ctx, 3, []store.LedgerMessage{{Subject: "A"}, large, {Subject: "A"}})
	f.wantCause("append past the limit", err, store.ErrLedgerFull)
	f.wantEqual("stored before the limit", stored, 1)
	_, err = ledger.Append(ctx, 4, messages)
	f.must(err)
}

func ledgerRecords(f *fixture) {
	ctx, ledger := f.Context(), as[store.LedgerStore](f).Ledger(uniqueName())
	records := []store.LedgerRecord{{Key: "a", Value: []byte("1")}, {Key: "b", Value: []byte("2")}}
	f.must(ledger.Write(ctx, records))
	f.wantCause("a guarded write", ledger.Write(ctx, []store.LedgerRecord{{Key: "b", Guarded: true}}),
		store.ErrLedgerChanged)
	later, err := ledger.Records(ctx, records[0].Revision)
	f.must(err)
	f.wantEqual("the records after the first", later, records[1:])
}

func isTaken(err error) bool {
	_, taken := errors.AsType[*store.NodeTakenError](err)
	return taken
}

func echo(request []byte) []byte { return request }

func oneClaimWins(f *fixture) {
	name, errs := uniqueName(), make([]error, 8)
	var rivals sync.WaitGroup
	for i := range errs {
		directory := as[store.NodeDirectory](f.another())
		rivals.Go(func() { _, errs[i] = directory.ClaimNode(f.Context(), store.NodeClaim{Name: name, Answer: echo}) })
	}
	rivals.Wait()
	f.mustAll(1, slices.DeleteFunc(errs, isTaken))
}

func hostDies(f *fixture) {
	ctx, name, dying, survivor := f.Context(), uniqueName(), f.another(), as[store.NodeDirectory](f)
	claim := func(directory store.NodeDirectory, answer func([]byte) []byte) (store.NodeLease, store.NodeHost) {
		lease, err := directory.ClaimNode(ctx, store.NodeClaim{Name: name, Answer: answer})
		f.must(err)
		record, err := directory.NodeRecord(ctx, name)
		f.must(err)
		return lease, *record.Host
	}
	_, dead := claim(as[store.NodeDirectory](dying), func(request []byte) []byte {
		_ = dying.conn.Close()
		return request
	})
	_, err := survivor.CallNode(ctx, dead, []byte("hello"))
	f.wantKind("the call that was in hand", err, backend.Unknown)
	_, err = survivor.CallNode(ctx, dead, []byte("hello"))
	f.wantCause("a later call", err, store.ErrNoHost)

	lease, next := claim(survivor, echo)
	f.wantEqual("the record names the dead host", next.ID == dead.ID, false)
	f.must(lease.Release(ctx, store.NodeEnding{}))
	_, err = survivor.CallNode(ctx, next, []byte("hello"))
	f.wantCause("a call after the release", err, store.ErrNoHost)
}

func lease(f *fixture) {
	ctx, name, rival := f.Context(), uniqueName(), as[store.Leases](f.another())
	held, err := as[store.Leases](f).ClaimLease(ctx, name)
	f.must(err)
	if _, err := rival.ClaimLease(ctx, name); !isTaken(err) {
		f.Errorf("a second claim: %v", err)
	}
	_, err = as[store.NodeDirectory](f).NodeRecord(ctx, name)
	f.wantNotFound("the lease as a node", err)
	f.must(held.Release(ctx, store.NodeEnding{}))
	_, err = rival.ClaimLease(ctx, name)
	f.must(err)
}
