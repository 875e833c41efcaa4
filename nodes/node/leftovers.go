package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
)

// Leftovers say what became of the messages that a node could not deliver as it ended, and that no sender holds.
type Leftovers struct {
	Trashed int64 `json:"trashed"`
	// Entries are those of the trash that have them, on the node's machine.
	Entries []string `json:"entries"`
	Lost    int64    `json:"lost"`
	// Refusal is why the trash could not take the lost ones. It is empty where a context keeps no trash.
	Refusal string `json:"refusal"`
}

// String is empty if nothing was left.
func (l Leftovers) String() string {
	var parts []string
	if l.Trashed > 0 {
		parts = append(parts,
			fmt.Sprintf("undelivered messages in the trash: %d (entry %s)", l.Trashed, strings.Join(l.Entries, ", ")))
	}
	if l.Lost > 0 {
		parts = append(parts,
			fmt.Sprintf("undelivered messages lost: %d (%s)", l.Lost, cmp.Or(l.Refusal, "the context has trash: false")))
	}
	return strings.Join(parts, "; ")
}

// Fields has the figures that are not 0.
func (l Leftovers) Fields() (fields backend.Fields) {
	if l.Trashed > 0 {
		fields.Add("trashed", backend.Int(l.Trashed))
		fields.Add("trash", backend.Text(strings.Join(l.Entries, ", ")))
	}
	if l.Lost > 0 {
		fields.Add("lost", backend.Int(l.Lost))
	}
	return fields
}

// Add counts more in.
func (l *Leftovers) Add(more Leftovers) {
	l.Trashed += more.Trashed
	l.Lost += more.Lost
	l.Refusal = cmp.Or(more.Refusal, l.Refusal)
	l.Entries = append(l.Entries, more.Entries...)
	slices.Sort(l.Entries)
	l.Entries = slices.Compact(l.Entries)
}
