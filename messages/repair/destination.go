package repair

import (
	"cmp"
	"context"
	"sync"

	"qdesk/backend"
	"qdesk/messages/transfer"
	"qdesk/messages/trash"
)

// Destination changes each message on its way to another destination.
// One that cannot be changed is refused, and so stays.
type Destination struct {
	Change Change
	Next   transfer.Destination
	// Check, if set, refuses a changed message before its original is copied to the trash.
	Check func(context.Context, backend.Message) error
	// Bin keeps the originals. It may be nil.
	Bin *trash.Bin
	// Ordered says that the messages of a group must not overtake one that stays.
	Ordered bool
	// OnChange, if set, is told of each changed message that was stored, one at a time.
	OnChange func(before, after backend.Message)

	order transfer.GroupOrder
	// mu lets OnChange be told one at a time.
	mu sync.Mutex
}

// Store keeps the originals before it sends their copies.
func (d *Destination) Store(ctx context.Context, messages []backend.Message) []error {
	errs := make([]error, len(messages))
	var places []int
	var originals, copies []backend.Message
	for i, original := range messages {
		changed, err := d.Change.Apply(original)
		if err == nil && d.Check != nil {
			err = d.Check(ctx, changed)
		}
		if errs[i] = cmp.Or(d.order.Check(original.GroupID), err); errs[i] == nil {
			places, originals, copies = append(places, i), append(originals, original), append(copies, changed)
		} else if d.Ordered {
			d.order.Stop(original.GroupID)
		}
	}
	if len(places) == 0 {
		return errs
	}
	if err := d.Bin.Keep(originals); err != nil {
		for _, i := range places {
			errs[i] = err
		}
		return errs
	}
	stored := d.Next.Store(ctx, copies)
	d.mu.Lock()
	defer d.mu.Unlock()
	for k, i := range places {
		errs[i] = stored[k]
		if errs[i] == nil && d.OnChange != nil && Differs(originals[k], copies[k]) {
			d.OnChange(originals[k], copies[k])
		}
	}
	return errs
}
