package nats_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/store"
)

func (u queueUser) browse(queue string) (messages []backend.Message) {
	u.Helper()
	for message, err := range u.conn.Browse(u.Context(), queue) {
		u.must(err)
		messages = append(messages, message)
	}
	return messages
}

// counts waits for the figures of the queue q.
func (u queueUser) counts(depth, inFlight int64) {
	u.Helper()
	backendtest.Eventually(u.T, fmt.Sprintf("%d ready and %d in flight", depth, inFlight), func() bool {
		got := must(u.conn.InquireQueue(u.Context(), "q"))
		return got.Depth.N == depth && got.InFlight.N == inFlight
	})
}

func TestABrowseCrossesGapsOnEveryVersion(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		u := userOf(t, nats.Settings{URL: start(t, plainConfig)})
		var bodies, left []string
		for i := range 300 {
			bodies = append(bodies, fmt.Sprint(i))
		}
		u.create("q", nil, bodies...)
		var gone []backend.Message
		for i, message := range u.browse("q") {
			if i%7 == 3 || i > 100 && i < 200 {
				gone = append(gone, message)
			} else {
				left = append(left, bodies[i])
			}
		}
		u.must(u.conn.Remove(t.Context(), "q", gone)...)
		u.holds("q", left...)
	})
}

func TestAReaderGetsOnlyWhatAClaimLeavesOnEveryVersion(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		settings := nats.Settings{URL: start(t, plainConfig)}
		mover, reader := userOf(t, settings), userOf(t, settings)
		mover.create("q", nil, "held", "released", "moved", "left")
		taken := reader.receive("q", 2)
		browsed := mover.browse("q")
		reader.must(reader.conn.Release(t.Context(), "q", []string{taken[1].Receipt})...)
		mover.counts(3, 1)

		claim := must(mover.conn.Claim(t.Context(), "q", browsed[:3], backend.ClaimOptions{}))
		mover.refused(claim.Refusals()[0], backend.Invalid, "in flight")
		mover.must(claim.Refusals()[1:]...)
		impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if got, _ := reader.conn.Receive(impatient, "q", backend.ReceiveOptions{Max: 4}); len(got) > 0 {
			t.Fatalf("a reader got %+v during a claim", got)
		}
		mover.must(claim.Settle(t.Context(), browsed[1:3])...)
		mover.counts(1, 1)
		if got := reader.receive("q", 4); len(got) != 1 || string(got[0].Body) != "left" {
			t.Errorf("the reader got %+v", got)
		}
		mover.counts(0, 2)
	})
}

func TestAWaitingReaderDoesNotPassOnWhatAClaimRemoves(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		settings := nats.Settings{URL: start(t, plainConfig)}
		mover, reader := userOf(t, settings), userOf(t, settings)
		mover.create("q", nil, "moved")
		held := mover.receive("q", 1)
		received := make(chan []backend.Message, 1)
		go func() {
			messages, _ := reader.conn.Receive(t.Context(), "q", backend.ReceiveOptions{Max: 1, Wait: time.Minute})
			received <- messages
		}()
		backendtest.Eventually(t, "the reader to wait", func() bool {
			return must(mover.conn.InquireQueue(t.Context(), "q")).Details.Get("waiting_readers").String() == "1"
		})
		claim := must(mover.conn.Claim(t.Context(), "q", held, backend.ClaimOptions{InFlight: true}))
		mover.must(mover.conn.Release(t.Context(), "q", []string{held[0].Receipt})...) // an old server delivers it at once
		mover.must(claim.Settle(t.Context(), held)...)
		mover.send("q", backend.Message{Body: []byte("next")})
		if got := <-received; len(got) != 1 || string(got[0].Body) != "next" {
			t.Errorf("the reader got %+v", got)
		}
	})
}

func TestAReceiptOfADeletedQueueIsRefusedOnEveryVersion(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		u := userOf(t, nats.Settings{URL: start(t, plainConfig)})
		u.create("q", nil, "first")
		stale := u.receive("q", 1)[0].Receipt
		u.must(u.conn.DeleteQueue(t.Context(), "q"))
		u.create("q", nil, "second")
		u.receive("q", 1)
		u.refused(u.conn.Confirm(t.Context(), "q", []string{stale})[0], backend.Invalid, "not a receipt")
	})
}

func TestASizeLimitCostsNoMessageOnEveryVersion(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		u := userOf(t, nats.Settings{URL: start(t, plainConfig)})
		bodies := slices.Repeat([]string{strings.Repeat("x", 10)}, 100)
		sent := u.create("q", backend.Options{"max-bytes": {"2000"}}, bodies...)
		stored := slices.IndexFunc(sent, func(s backend.Sent) bool { return s.Err != nil })
		if stored < 1 {
			t.Fatalf("the first refusal is of message %d", stored)
		}
		u.refused(sent[stored].Err, backend.Failed, "max-bytes")
		u.refused(second(u.conn.SetQueue(t.Context(), "q", backend.Options{"max-bytes": {"100"}})), backend.Invalid, "only be raised")
		u.holds("q", bodies[:stored]...)
		u.must(second(u.conn.SetQueue(t.Context(), "q", backend.Options{"max-bytes": {"100000"}})))
		u.must(u.send("q", backend.Message{})[0].Err)
	})
}

func TestALedgerKeepsItsPositionsAndItsOldestOnEveryVersion(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		base := uint64(40)
		ledger := userOf(t, nats.Settings{URL: start(t, plainConfig)}).conn.Ledger("sender")
		err := ledger.Create(t.Context(), store.LedgerConfig{Base: base, MaxBytes: 4000})
		if strings.Contains(t.Name(), "v2.9.") {
			queueUser{T: t}.refused(err, backend.Unsupported, "position 41")
			base, err = 0, ledger.Create(t.Context(), store.LedgerConfig{MaxBytes: 4000})
		}
		backendtest.Must(t, err)
		stored, err := ledger.Append(t.Context(), base, slices.Repeat([]store.LedgerMessage{{Subject: "A"}}, 100))
		info := must(ledger.Info(t.Context()))
		if !errors.Is(err, store.ErrLedgerFull) || stored == 0 || info.Messages != uint64(stored) || info.Last != base+info.Messages {
			t.Errorf("stored %d with %v, and the ledger is %+v", stored, err, info)
		}
	})
}
