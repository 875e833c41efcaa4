package alerts

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"qdesk/durable"
)

const (
	outboxVersion = 1
	// maxWaiting bounds the events that wait for one webhook.
	maxWaiting = 1000
)

// outbox is what one webhook has been told, and what it is still to be told.
type outbox struct {
	Version int `json:"version"`
	// Open has the start of each alert that has no end yet, by its finding's id.
	Open map[string]Event `json:"open"`
	// Waiting are in the order of sending. Each stays until it is accepted.
	Waiting []Event `json:"waiting"`
	// InDoubt says that the receiver may have the first of them.
	InDoubt bool `json:"in_doubt"`
	// Dropped counts the alerts that gave way to newer ones, since the webhook was last up to date.
	Dropped int `json:"dropped"`

	changed bool
}

func newOutbox() *outbox { return &outbox{Version: outboxVersion, Open: map[string]Event{}} }

func readOutbox(path string) (*outbox, error) {
	box := newOutbox()
	switch err := durable.ReadJSON(path, outboxVersion, box); {
	case durable.IsNewer(err):
		return nil, errors.New("its outbox is in a newer format; upgrade qdesk")
	case err != nil:
		return nil, fmt.Errorf("its outbox cannot be read: %w", err)
	case box.Open == nil:
		return nil, durable.ErrDamaged
	}
	return box, nil
}

func (o *outbox) save(path string) error {
	if !o.changed {
		return nil
	}
	err := durable.WriteJSON(path, o)
	o.changed = err != nil
	return err
}

// start and end do nothing while there is no room, so the next reading asks again.
func (o *outbox) start(event Event) {
	if o.makeRoom() {
		o.Open[event.Finding.ID], o.Waiting, o.changed = event, append(o.Waiting, event), true
	}
}

func (o *outbox) end(finding string, reason Reason, now time.Time) {
	start := o.Open[finding]
	switch {
	case reason == Muted && o.withdraw(start.Alert):
	case o.makeRoom():
		o.Waiting = append(o.Waiting, endOf(start, reason, now))
	default:
		return
	}
	delete(o.Open, finding)
	o.changed = true
}

// unheard are the waiting events that the receiver certainly does not have.
func (o *outbox) unheard() []Event {
	if o.InDoubt && len(o.Waiting) > 0 {
		return o.Waiting[1:]
	}
	return o.Waiting
}

// withdraw takes back a whole alert, unless the receiver may know of it.
func (o *outbox) withdraw(alert string) bool {
	if !slices.ContainsFunc(o.unheard(), func(e Event) bool { return e.ID == alert }) {
		return false
	}
	o.Waiting, o.changed = slices.DeleteFunc(o.Waiting, func(e Event) bool { return e.Alert == alert }), true
	return true
}

// makeRoom gives up, if need be, the oldest alert that came and went unheard.
func (o *outbox) makeRoom() bool {
	if len(o.Waiting) < maxWaiting {
		return true
	}
	for _, event := range o.unheard() {
		if event.Kind == Start && o.Open[event.Finding.ID].ID != event.ID {
			o.Dropped++
			return o.withdraw(event.Alert)
		}
	}
	return false
}

// attempt marks the first event as on its way, and says whether an earlier attempt had left it in doubt.
func (o *outbox) attempt() (event Event, wasInDoubt bool) {
	wasInDoubt = o.InDoubt
	o.InDoubt, o.changed = true, o.changed || !wasInDoubt
	return o.Waiting[0], wasInDoubt
}

func (o *outbox) accepted() {
	o.Waiting, o.InDoubt, o.changed = o.Waiting[1:], false, true
	if len(o.Waiting) == 0 {
		o.Dropped = 0
	}
}

// refused notes that the receiver does not have the first event. If that was muted on its way, it need never have it.
func (o *outbox) refused() {
	o.InDoubt, o.changed = false, true
	first := o.Waiting[0]
	if slices.ContainsFunc(o.Waiting, func(e Event) bool { return e.Alert == first.ID && e.Reason == Muted }) {
		o.withdraw(first.ID)
	}
}
