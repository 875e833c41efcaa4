package kit

import (
	"qdesk/admin"
	"qdesk/messages/trash"
)

// NoUndo is the warning of a removal that keeps no copy.
const NoUndo = "There is no undo: the messages are not kept in the trash."

// CloseBin ends a bin, and tells the operator how to get its messages back.
func CloseBin(call *admin.Call, bin *trash.Bin) {
	if err := bin.Close(); err != nil {
		call.Notef("warning: the copies are in the trash, but its entry was not closed: %v", err)
	}
	if id := bin.ID(); id != "" {
		call.Notef("a copy is in the trash: qdesk trash restore %s", id)
	}
}
