package backend

import (
	"context"
	"time"
)

// Trouble is something wrong with a system as a whole, such as a full disk.
type Trouble struct {
	// Rule names the kind of finding, such as "disk-full".
	Rule     string
	Critical bool
	// Summary says what is wrong, and Hint what to do.
	Summary, Hint string
	// Since is zero if it is not known.
	Since time.Time
}

// Diagnoser is a system that knows of its own troubles.
type Diagnoser interface {
	// Troubles is cheap enough to be asked every few seconds. An error means that it cannot tell.
	Troubles(ctx context.Context) ([]Trouble, error)
}
