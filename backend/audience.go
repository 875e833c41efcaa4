package backend

import "context"

// Audience is who listens on one subject, by the system's own word.
type Audience struct {
	Count Count
	// Names are empty where the system only counts.
	Names []string
}

// AudienceReader is a system whose topics are dotted subjects, and which may know who listens.
type AudienceReader interface {
	// Audiences has an entry for each literal subject. It leaves out the caller's own tail, whose pattern covers them all.
	Audiences(ctx context.Context, subjects []string, ownTail string) ([]Audience, error)
}
