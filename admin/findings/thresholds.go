package findings

import (
	"cmp"
	"errors"
	"time"

	"qdesk/codec/pattern"
)

// Thresholds are the `findings` settings. A zero value stands for the default.
type Thresholds struct {
	// NearFullPercent is the share of its limit at which a queue, a ledger or the trash is nearly full,
	// and of its retention at which a message is about to expire.
	NearFullPercent uint32 `yaml:"near_full_percent"`
	// GrowthMessages is how many a queue must gain within GrowthWindow to count as growing.
	GrowthMessages uint32 `yaml:"growth_messages"`
	// GrowthWindow is the time over which growth is measured.
	GrowthWindow time.Duration `yaml:"growth_window"`
	// StallAfter is how long messages may wait with none taken.
	StallAfter time.Duration `yaml:"stall_after"`
	// InFlightFor is how long messages may be in flight with none finished.
	// Default: StallAfter, or the queue's visibility timeout if that is longer
	InFlightFor time.Duration `yaml:"in_flight_for"`
	// MaxAge is how old a queue's oldest message may be.
	MaxAge time.Duration `yaml:"max_age"`
	// ConfirmWithin is how long an online listener may confirm nothing while messages wait, or a node keep failing.
	ConfirmWithin time.Duration `yaml:"confirm_within"`
	// LogAfter is how long a finding must last, or be gone, before the activity log says so.
	LogAfter time.Duration `yaml:"log_after"`
	// Rules are for some queues only. For each key, the pattern that spells out most of a name counts.
	Rules []QueueRule `yaml:"rules"`
}

// QueueRule sets thresholds for the queues that it names.
type QueueRule struct {
	// Queues are patterns, such as prod/pay-*. They are required.
	Queues []pattern.Pattern `yaml:"queues"`
	// MaxDepth is how many messages may wait.
	// Default: no limit
	MaxDepth *uint32 `yaml:"max_depth"`
	// MaxAge is how old the oldest message may be. Until then messages may also wait with no reader.
	// Default: that of all queues
	MaxAge time.Duration `yaml:"max_age"`
	// DeadLetters says whether the queues take dead letters, whatever their names and sources say.
	// Default: detected
	DeadLetters *bool `yaml:"dead_letters"`
	// Ignore exempts the queues from every finding, except that they could not be read.
	// Default: `false`
	Ignore *bool `yaml:"ignore"`
}

// Validate refuses a rule that would do nothing.
func (r QueueRule) Validate() error {
	switch {
	case len(r.Queues) == 0:
		return errors.New("a rule needs queues")
	case r.MaxDepth == nil && r.MaxAge == 0 && r.DeadLetters == nil && r.Ignore == nil:
		return errors.New("a rule needs max_depth, max_age, dead_letters or ignore")
	}
	return nil
}

// Validate refuses a share that no queue can reach.
func (t Thresholds) Validate() error {
	if t.NearFullPercent > 100 {
		return errors.New("near_full_percent must be from 1 to 100")
	}
	return nil
}

// WithDefaults fills in what the settings leave out.
func (t Thresholds) WithDefaults() Thresholds {
	t.NearFullPercent = cmp.Or(t.NearFullPercent, 80)
	t.GrowthMessages = cmp.Or(t.GrowthMessages, 100)
	t.GrowthWindow = cmp.Or(t.GrowthWindow, 2*time.Minute)
	t.StallAfter = cmp.Or(t.StallAfter, 15*time.Minute)
	t.MaxAge = cmp.Or(t.MaxAge, time.Hour)
	t.ConfirmWithin = cmp.Or(t.ConfirmWithin, 30*time.Second)
	t.LogAfter = cmp.Or(t.LogAfter, 10*time.Second)
	return t
}

func (t Thresholds) isNear(used, limit int64) bool {
	return limit > 0 && float64(used)*100 >= float64(limit)*float64(t.NearFullPercent)
}

// ruleFor merges the rules that name a queue.
func (t Thresholds) ruleFor(context, queue string) QueueRule {
	return QueueRule{
		MaxDepth:    closest(t.Rules, context, queue, func(r QueueRule) *uint32 { return r.MaxDepth }),
		MaxAge:      closest(t.Rules, context, queue, func(r QueueRule) time.Duration { return r.MaxAge }),
		DeadLetters: closest(t.Rules, context, queue, func(r QueueRule) *bool { return r.DeadLetters }),
		Ignore:      closest(t.Rules, context, queue, func(r QueueRule) *bool { return r.Ignore }),
	}
}

// closest is one key of the rule that sets it and names the queue most closely; of equals, the first.
func closest[V comparable](rules []QueueRule, context, queue string, key func(QueueRule) V) (value V) {
	var unset V
	best := 0
	for _, rule := range rules {
		if key(rule) == unset {
			continue
		}
		if closeness := pattern.Closeness(rule.Queues, context, queue); closeness > best {
			best, value = closeness, key(rule)
		}
	}
	return value
}

func (r QueueRule) ignores() bool { return r.Ignore != nil && *r.Ignore }
