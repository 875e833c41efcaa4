package alerts

import (
	"fmt"
	"testing"
	"time"
)

func TestAFullOutboxGivesUpOnlyWhatCameAndWentUnheard(t *testing.T) {
	box, now := newOutbox(), time.Now()
	start := func(id string) { box.start(newEvent(Start, Subject{ID: id}, now)) }
	start("in doubt")
	box.attempt()
	box.end("in doubt", Resolved, now)
	start("past")
	box.end("past", Resolved, now)
	for i := range maxWaiting {
		start(fmt.Sprint(i))
	}
	if len(box.Waiting) != maxWaiting || box.Dropped != 1 || box.Waiting[1].Finding.ID != "in doubt" || box.Waiting[2].Finding.ID != "0" {
		t.Fatalf("%d wait and %d are dropped; the first are %+v", len(box.Waiting), box.Dropped, box.Waiting[:3])
	}
	// What finds no room is neither open nor ended, so the next reading brings it again.
	box.end("0", Resolved, now)
	last := fmt.Sprint(maxWaiting - 1)
	if box.Open["0"].ID == "" || box.Open[last].ID != "" {
		t.Fatal("an event that found no room counts as told")
	}
	box.accepted()
	start(last)
	if box.Waiting[maxWaiting-1].Finding.ID != last {
		t.Error("the room that came free was not used")
	}
}
