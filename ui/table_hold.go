package ui

import (
	"slices"
	"time"
)

// holdTime is how long after the cursor was last used the rows keep their places.
const holdTime = 10 * time.Second

// Steering has each of the keys count as a use of the cursor, which from then on stays on its row.
func (t *Table[T]) Steering(bindings []Binding) []Binding {
	for i, binding := range bindings {
		bindings[i].Do = func() {
			t.steer()
			binding.Do()
		}
	}
	return bindings
}

func (t *Table[T]) steer() {
	if len(t.shown) > 0 {
		t.steered, t.usedAt = true, time.Now()
	}
}

// Settle puts the rows in order now, even if the cursor was just used.
func (t *Table[T]) Settle() {
	t.usedAt = time.Time{}
	t.arrange()
}

// isHeld reports whether a new snapshot must leave the rows and the cursor where they are.
func (t *Table[T]) isHeld() bool {
	if t.Busy == nil {
		return false
	}
	busy := t.Busy()
	if busy && t.steered {
		t.usedAt = time.Now()
	}
	return busy || time.Since(t.usedAt) < holdTime
}

// keepPlaces puts the rows back in the order that they had. New ones go to the end, except
// where the order has a meaning: there a new row, which may be the gravest, takes its place at once.
func (t *Table[T]) keepPlaces(before []*T) {
	places := make(map[string]int, len(before))
	for place, row := range before {
		places[t.identity(row)] = place
	}
	kept := make([]*T, len(before), len(before)+len(t.shown))
	for _, row := range t.shown {
		if place, was := places[t.identity(row)]; was && kept[place] == nil {
			kept[place] = row
		} else if t.KeepOrder {
			return
		} else {
			kept = append(kept, row)
		}
	}
	t.shown = slices.DeleteFunc(kept, func(row *T) bool { return row == nil })
}
