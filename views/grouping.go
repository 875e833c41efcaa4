package views

import (
	"context"
	"errors"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/search"
	"qdesk/ui"
)

// grouper names a message's group, and counts it if it has no true answer. It runs in the background.
type grouper func(ctx context.Context, row inHand, misses *search.Misses) (string, error)

// groupKey is a value or, for messages that have no answer, the reason.
type groupKey struct {
	name   string
	missed bool
}

var (
	pastLimit  = groupKey{"(too large to search)", true}
	undecoded  = groupKey{"(could not be decoded)", true}
	unanswered = groupKey{"(the expression failed)", true}
)

// sorted is the rows by group. Misses tell of those that have no answer.
type sorted struct {
	groups map[groupKey][]resultRow
	misses []string
}

// sortInto groups the rows shown, away from the screen's goroutine, since a jq expression may be slow.
func (s *resultScreen) sortInto(form *ui.Form, key grouper, done func(sorted)) {
	if s.Unsearched() > 0 {
		form.Refuse("The filter is still reading; try again in a moment.")
		return
	}
	c, rows := s.invocation.console, takeInHand(s.Rows())
	c.await("Reading "+admin.Plural(len(rows), "message"), func(ctx context.Context) func() {
		result, err := sortRows(ctx, rows, key)
		if err != nil {
			return func() { form.Refuse(sentence(err)) }
		}
		return func() {
			c.shell.Close(form)
			done(result)
		}
	})
}

// sortRows fails if no message had an answer.
func sortRows(ctx context.Context, rows []inHand, grouper grouper) (sorted, error) {
	result, misses := sorted{groups: map[groupKey][]resultRow{}}, &search.Misses{}
	for i := 0; i < len(rows) && ctx.Err() == nil; i++ {
		key, err := keyOf(ctx, rows[i], grouper, misses)
		if err != nil {
			return result, err
		}
		result.groups[key] = append(result.groups[key], *rows[i].resultRow)
	}
	var err error
	result.misses, err = tellMisses(misses)
	return result, err
}

// keyOf fails only if no other message should be tried either.
func keyOf(ctx context.Context, row inHand, grouper grouper, misses *search.Misses) (groupKey, error) {
	wereUndecoded, wereUnanswered := misses.Counts()
	name, err := grouper(ctx, row, misses)
	switch notDecoded, notAnswered := misses.Counts(); {
	case errors.Is(err, search.ErrBodyPastLimit):
		return pastLimit, nil
	case notDecoded > wereUndecoded:
		return undecoded, err
	case notAnswered > wereUnanswered:
		return unanswered, err
	}
	return groupKey{name: name}, err
}

func fieldGrouper(field *search.Field) grouper {
	return func(_ context.Context, row inHand, misses *search.Misses) (string, error) {
		return field.Read(row.read(), misses)
	}
}

// tellMisses fails if no message had an answer.
func tellMisses(misses *search.Misses) ([]string, error) {
	note, err := misses.Outcome()
	if backend.KindOf(err) == backend.Partial {
		note, err = backend.Tell(err), nil
	}
	if note == "" {
		return nil, err
	}
	return []string{note}, err
}
