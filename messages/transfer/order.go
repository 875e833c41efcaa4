package transfer

import (
	"sync"

	"qdesk/backend"
)

// GroupOrder keeps the messages of a group from overtaking one that stayed behind. It is safe for concurrent use.
type GroupOrder struct{ stopped sync.Map }

// Stop says that a message of the group stayed. Messages with no group have no order.
func (o *GroupOrder) Stop(group string) {
	if group != "" {
		o.stopped.Store(group, true)
	}
}

// Check refuses a message of a group that has been stopped.
func (o *GroupOrder) Check(group string) error {
	if _, stopped := o.stopped.Load(group); stopped {
		return backend.Errorf(backend.Invalid, "it must not overtake an earlier message of the group %s", group)
	}
	return nil
}
