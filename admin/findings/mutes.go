package findings

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/durable"
)

const mutesVersion = 2

// Mute keeps one finding from counting.
type Mute struct {
	Finding string    `json:"finding"`
	Until   time.Time `json:"until"`
	// Owner answers for the mute. Version 1 kept neither owner nor reason.
	Owner  backend.OptionalText `json:"owner"`
	Reason backend.OptionalText `json:"reason"`
}

// Context is that of the muted finding.
func (m Mute) Context() string {
	name, _, _ := strings.Cut(m.Finding, "/")
	return name
}

// Mutes say until when each finding is muted, by ID.
type Mutes map[string]time.Time

type mutesFile struct {
	Version int    `json:"version"`
	Mutes   []Mute `json:"mutes"`
	// Until is all that version 1 holds.
	Until Mutes `json:"muted_until,omitempty"`
}

// ListMutes returns the mutes in force, the first to end first. The file need not exist.
func ListMutes(path string) ([]Mute, error) {
	var file mutesFile
	switch err := durable.ReadJSON(path, mutesVersion, &file); {
	case durable.IsNewer(err):
		return nil, backend.Errorf(backend.Invalid, "%w", err).WithHint("upgrade qdesk")
	case err != nil:
		return nil, backend.Errorf(backend.Failed, "read the mutes: %w", err).
			WithHint("removing the file unmutes everything")
	}
	for id, until := range file.Until {
		file.Mutes = append(file.Mutes, Mute{Finding: id, Until: until})
	}
	slices.SortFunc(file.Mutes, func(a, b Mute) int {
		return cmp.Or(a.Until.Compare(b.Until), cmp.Compare(a.Finding, b.Finding))
	})
	return slices.DeleteFunc(file.Mutes, Mute.hasEnded), nil
}

func (m Mute) hasEnded() bool { return !m.Until.After(time.Now()) }

// ReadMutes is [ListMutes] in the form that the rules take.
func ReadMutes(path string) (Mutes, error) {
	listed, err := ListMutes(path)
	mutes := Mutes{}
	for _, mute := range listed {
		mutes[mute.Finding] = mute.Until
	}
	return mutes, err
}

// SetMute replaces a finding's mute; one whose time has passed unmutes it. Processes take turns.
func SetMute(ctx context.Context, path string, mute Mute) error {
	return durable.Update(ctx, path, func() ([]byte, error) {
		mutes, err := ListMutes(path)
		if err != nil {
			return nil, err
		}
		mutes = slices.DeleteFunc(mutes, func(other Mute) bool { return other.Finding == mute.Finding })
		mute.Until = mute.Until.UTC()
		return json.Marshal(mutesFile{Version: mutesVersion, Mutes: slices.DeleteFunc(append(mutes, mute), Mute.hasEnded)})
	})
}
