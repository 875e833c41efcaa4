package node

import "cmp"

// LimitPolicy says which messages go when an event queue is full.
type LimitPolicy string

// The limit policies.
const (
	DiscardNone LimitPolicy = "discard_none"
	// DiscardNew drops the message that arrives.
	DiscardNew LimitPolicy = "discard_new"
	// DiscardFirst drops the oldest that wait.
	DiscardFirst LimitPolicy = "discard_first"
	// DiscardLast drops the youngest that wait.
	DiscardLast LimitPolicy = "discard_last"
)

// LimitPolicies are in the order of Rendezvous's numbers for them.
var LimitPolicies = []LimitPolicy{DiscardNone, DiscardNew, DiscardFirst, DiscardLast}

// maxEvents is the highest limit that a policy may have.
const maxEvents = 65536

// QueueLimit bounds the messages that an input node has heard and not yet begun to deliver.
type QueueLimit struct {
	// Policy says which messages go when the queue is full: discard_none, discard_new, discard_first or discard_last.
	// Default: `discard_none`
	Policy LimitPolicy `yaml:"limit_policy"`
	// MaxEvents is how many messages may wait, up to 65,536. A policy that discards needs it.
	MaxEvents int `yaml:"max_events"`
	// DiscardAmount is how many waiting messages go at once.
	// Default: `1`
	DiscardAmount int `yaml:"discard_amount"`
}

// Validate requires a policy and a limit together.
func (l QueueLimit) Validate() error {
	switch err := oneOf("limit_policy", l.Policy, LimitPolicies...); {
	case err != nil:
		return err
	case l.PolicyInUse() == DiscardNone && (l.MaxEvents != 0 || l.DiscardAmount != 0):
		return invalid("max_events and discard_amount need a limit_policy: %s", joined(LimitPolicies[1:], ", "))
	case l.PolicyInUse() != DiscardNone && (l.MaxEvents < 1 || l.MaxEvents > maxEvents):
		return invalid("limit_policy %s needs max_events from 1 to %d", l.Policy, maxEvents)
	case l.DiscardAmount < 0 || l.DiscardAmount > l.MaxEvents:
		return invalid("discard_amount must be from 1 to max_events, not %d", l.DiscardAmount)
	case l.Policy == DiscardNew && l.DiscardAmount > 1:
		return invalid("%s drops only the message that arrives, so discard_amount is 1", l.Policy)
	}
	return nil
}

// PolicyInUse is Policy or its default.
func (l QueueLimit) PolicyInUse() LimitPolicy { return cmp.Or(l.Policy, DiscardNone) }
