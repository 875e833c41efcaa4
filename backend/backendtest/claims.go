package backendtest

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"qdesk/backend"
)

var claimCases = []testCase{
	{"AClaimRemovesOnlyWhatItIsToldTo", has[backend.Claimer], claimAndSettle},
	{"ClaimsAndAReaderNeverShareAMessage", has[backend.Claimer], claimsBesideAReader},
}

func claimAndSettle(f *fixture) {
	queue, claimer := f.queue(numbered(4)...), as[backend.Claimer](f)
	browsed := f.stored(queue)
	f.mustAll(1, as[backend.Remover](f).Remove(f.Context(), queue, browsed[3:]))

	claim, err := claimer.Claim(f.Context(), queue, browsed[1:], backend.ClaimOptions{})
	f.must(err)
	f.must(claim.Refusals()[:2]...)
	f.wantNotFound("the claim of a message that is gone", claim.Refusals()[2])
	f.mustAll(1, claim.Settle(f.Context(), browsed[1:2]))

	want := bodies([]backend.Message{browsed[0], browsed[2]})
	f.wantEqual("left on the queue", bodies(f.stored(queue)), want)
	held, err := as[backend.Receiver](f).
		Receive(f.Context(), queue, backend.ReceiveOptions{Max: 1, Wait: time.Minute, Hold: longHold})
	f.must(err)
	if len(held) != 1 || string(held[0].Body) != want[0] || held[0].ReceiveCount.N != 1 {
		f.Fatalf("the next reader got %+v", held)
	}
	claim, err = claimer.Claim(f.Context(), queue, browsed[:1], backend.ClaimOptions{})
	f.must(err)
	claim.Settle(f.Context(), nil)
	if claim.Refusals()[0] == nil {
		f.Error("a message that a reader holds was claimed")
	}
}

func claimsBesideAReader(f *fixture) {
	const n = 120
	queue := f.queue(numbered(n)...)
	browsed := f.stored(queue)
	var mu sync.Mutex
	var taken []string
	take := func(messages []backend.Message, errs ...error) {
		mu.Lock()
		defer mu.Unlock()
		taken = append(taken, bodies(messages)...)
		for _, err := range errs {
			if err != nil {
				f.Errorf("unexpected error: %v", err)
			}
		}
	}
	var rivals sync.WaitGroup
	for range 2 {
		claimer := as[backend.Claimer](f.another())
		rivals.Go(func() {
			for batch := range slices.Chunk(browsed, min(4, cmp.Or(backend.FeaturesOf(claimer).ClaimSize, 4))) {
				claim, err := claimer.Claim(f.Context(), queue, batch, backend.ClaimOptions{})
				if err != nil {
					take(nil, err)
					return
				}
				var held []backend.Message
				for i, refusal := range claim.Refusals() {
					if refusal == nil {
						held = append(held, batch[i])
					}
				}
				take(held, claim.Settle(f.Context(), held)...)
			}
		})
	}
	receiver := as[backend.Receiver](f)
	for more := true; more; {
		messages, err := receiver.Receive(f.Context(), queue, backend.ReceiveOptions{Max: 1, Hold: longHold})
		take(messages, append(receiver.Confirm(f.Context(), queue, receipts(messages)), err)...)
		more = err == nil && len(f.stored(queue)) > 0
	}
	rivals.Wait()
	slices.Sort(taken)
	if !slices.Equal(taken, bodies(browsed)) {
		f.Errorf("%d messages were taken, of which %d differ; want %d", len(taken), len(slices.Compact(taken)), n)
	}
}

func (f *fixture) stored(queue string) []backend.Message {
	f.Helper()
	messages, err := f.browse(queue)
	f.must(err)
	return messages
}
