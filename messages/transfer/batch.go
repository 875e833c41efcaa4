package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"qdesk/backend"
	"qdesk/messages/search"
)

// claimer sets messages of a source aside, so that they can be stored and then removed.
type claimer func(ctx context.Context, messages []backend.Message, options backend.ClaimOptions) (backend.Claim, error)

// remover takes messages out of a source, and returns one error or nil for each.
type remover func(ctx context.Context, messages []backend.Message) []error

// claim is for messages that are held already, or that their system cannot hold.
func (remove remover) claim(
	_ context.Context, messages []backend.Message, _ backend.ClaimOptions,
) (backend.Claim, error) {
	return plainClaim{remove, len(messages)}, nil
}

type plainClaim struct {
	remove remover
	size   int
}

func (c plainClaim) Refusals() []error { return make([]error, c.size) }

func (c plainClaim) Settle(ctx context.Context, messages []backend.Message) []error {
	if len(messages) == 0 {
		return nil
	}
	return c.remove(ctx, messages)
}

// process chooses, holds, stores and removes one batch, and returns the messages that it removed.
func (r *run) process(ctx context.Context, batch []backend.Message, setAside claimer) (removed []backend.Message) {
	matches, unjudged := r.match(batch)
	chosen := r.choose(ctx, matches)
	inHand, gone := r.allowed(chosen), 0
	var claim backend.Claim
	if r.Remove && !r.DestinationRemoves && len(inHand) > 0 {
		claim, inHand, gone = r.claimBatch(ctx, inHand, setAside)
	}
	ctx, cancel := backend.Finishing(ctx, stepTimeout)
	defer cancel()
	tally := Counts{Skipped: int64(len(batch) - len(chosen) - unjudged)}
	for i := range batch {
		if batch[i].Unreadable != nil {
			tally.Unreadable++
		}
	}

	if r.Destination != nil && len(inHand) > 0 {
		var goneSince int
		inHand, goneSince = r.present(inHand, r.Destination.Store(ctx, inHand), "was not "+cmp.Or(r.SentWord, "sent"))
		tally.Sent, gone = int64(len(inHand)), gone+goneSince
	}
	if claim != nil {
		removed = r.succeeded(inHand, explainGone(claim.Settle(ctx, inHand), takenMeanwhile), "could not be removed")
	} else if r.DestinationRemoves {
		removed = inHand
	}
	if r.Destination == nil {
		inHand = removed
	}
	if r.OnRemoved != nil {
		r.OnRemoved(removed)
	}
	tally.Read, tally.Deleted = int64(len(batch)-gone), int64(len(removed))
	tally.Failed = int64(len(chosen) + unjudged - gone - len(inHand))
	r.add(tally, gone)
	return removed
}

// claimBatch returns a claim, or nil, with the messages that it holds and the number that are gone.
func (r *run) claimBatch(
	ctx context.Context, messages []backend.Message, setAside claimer,
) (backend.Claim, []backend.Message, int) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	claim, err := setAside(ctx, messages, r.Claim)
	if err != nil {
		r.stop(fmt.Errorf("stopped before the end: %w", err))
		return nil, nil, 0
	}
	held, gone := r.present(messages, explainRefusals(claim.Refusals()), "stays")
	return claim, held, gone
}

// present is succeeded, but only counts the messages that somebody else has taken.
func (r *run) present(messages []backend.Message, errs []error, failed string) (good []backend.Message, gone int) {
	var others []backend.Message
	var outcomes []error
	for i, err := range errs {
		if !errors.Is(err, errGone) {
			others, outcomes = append(others, messages[i]), append(outcomes, err)
		}
	}
	return r.succeeded(others, outcomes, failed), len(messages) - len(others)
}

// allowed also keeps an empty stand-in from being sent, and its original from being removed.
func (r *run) allowed(messages []backend.Message) []backend.Message {
	errs := make([]error, len(messages))
	for i, message := range messages {
		if message.Unreadable != nil && !r.TakesUnreadable {
			errs[i] = backend.Errorf(backend.Invalid, "%w", message.Unreadable)
		} else if r.Refuse != nil {
			errs[i] = r.Refuse(message)
		}
	}
	return r.succeeded(messages, errs, "was left alone")
}

// match applies the filter, and counts the messages of which it cannot tell.
func (r *run) match(batch []backend.Message) (matches []backend.Message, unjudged int) {
	if r.Match == nil {
		return batch, 0
	}
	for i, message := range batch {
		switch passes, err := r.Match(message); {
		case errors.Is(err, search.ErrBodyPastLimit):
			r.succeeded(batch[i:i+1], []error{err}, "was left alone")
			unjudged++
		case err != nil:
			r.stop(fmt.Errorf("message %s: %w", message.ID, err))
			return nil, unjudged
		case passes:
			matches = append(matches, message)
		}
	}
	return matches, unjudged
}

// choose applies the limit and the rate.
func (r *run) choose(ctx context.Context, matches []backend.Message) []backend.Message {
	// Nothing more is sent once the operator has said stop.
	if ctx.Err() != nil || r.Rate > 0 && r.limiter.WaitN(ctx, len(matches)) != nil {
		r.stop(fmt.Errorf("stopped before the end: %w", cmp.Or(ctx.Err(), context.DeadlineExceeded)))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fatal != nil {
		return nil
	}
	if r.Limit > 0 {
		matches = matches[:min(len(matches), r.Limit-r.chosen)]
	}
	r.chosen += len(matches)
	return matches
}
