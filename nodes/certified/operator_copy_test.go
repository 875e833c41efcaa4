package certified_test

import (
	"testing"

	"qdesk/nodes/certified"
)

func TestCommandWaitsForACopyOfAllThatItDrops(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A"))
	w.send(s, "A A A")
	command := certified.RemoveListener("BILLING", "A")
	command.Copied = &certified.Copied{"A": 2}
	effect, err := s.Apply(t.Context(), command)
	w.check(err)
	equal(t, effect.Deferred, true)
	equal(t, w.stored(), 3)

	// An operator who never comes back holds sends up for a moment only.
	w.send(s, "A")

	command.Copied = &certified.Copied{"A": 4}
	effect, err = s.Apply(t.Context(), command)
	w.check(err)
	equal(t, effect.Deferred, false)
	equal(t, effect.Messages, 4)
	equal(t, w.stored(), 0)
}
