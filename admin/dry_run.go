package admin

import (
	"context"

	"qdesk/backend"
)

// DryRun is a plan as --dry-run prints it.
type DryRun struct {
	Command  string               `json:"command"`
	Effect   string               `json:"effect"`
	Danger   backend.Danger       `json:"danger"`
	Targets  []Target             `json:"targets"`
	Warnings []string             `json:"warnings"`
	Undo     backend.OptionalText `json:"undo"`
	Filter   backend.OptionalText `json:"filter"`
	Messages backend.Count        `json:"messages"`
	Steps    []string             `json:"steps,omitempty"`
	// NeedsConsent says that a script would need --yes.
	NeedsConsent bool `json:"needs_consent"`
}

// DryRun shows the plan, or its rehearsal, without running it.
func (p *Prepared) DryRun(ctx context.Context) error {
	if p.Rehearse != nil {
		p.call.Notef("dry run: %s", p.Effect)
		return p.failure(p.call.within(ctx, p.Rehearse))
	}
	return p.call.Show(Object(DryRun{
		Command: p.CommandLine(), Effect: p.Effect, Danger: p.Danger(), Undo: backend.OptionalText(p.Undo),
		Targets: append([]Target{}, p.Targets...), Warnings: append([]string{}, p.Warnings...),
		Filter: backend.OptionalText(p.Filter), Messages: p.Messages, Steps: p.Steps, NeedsConsent: p.NeedsConfirmation(),
	}))
}
