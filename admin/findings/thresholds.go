package findings

import (
	"cmp"
	"errors"
	"time"
)

// Thresholds are the `findings` settings. A zero value stands for the default.
type Thresholds struct {
	// NearFullPercent is the share of its maximum depth at which a queue is nearly full.
	NearFullPercent uint32 `yaml:"near_full_percent"`
	// GrowthMessages is how many a queue must gain within GrowthWindow to count as growing.
	GrowthMessages uint32 `yaml:"growth_messages"`
	// GrowthWindow is the time over which growth is measured.
	GrowthWindow time.Duration `yaml:"growth_window"`
	// ConfirmWithin is how long an online listener may confirm nothing while messages wait.
	ConfirmWithin time.Duration `yaml:"confirm_within"`
	// LogAfter is how long a finding must last, or be gone, before the activity log says so.
	LogAfter time.Duration `yaml:"log_after"`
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
	return Thresholds{
		NearFullPercent: cmp.Or(t.NearFullPercent, 80),
		GrowthMessages:  cmp.Or(t.GrowthMessages, 100),
		GrowthWindow:    cmp.Or(t.GrowthWindow, 2*time.Minute),
		ConfirmWithin:   cmp.Or(t.ConfirmWithin, 30*time.Second),
		LogAfter:        cmp.Or(t.LogAfter, 10*time.Second),
	}
}
