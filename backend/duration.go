package backend

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads a length of time as operators write it: Go's form (90s,
// 1h30m), days (4d), or a bare number of seconds. It is never negative.
func ParseDuration(text string) (time.Duration, error) {
	number, unit := strings.TrimSpace(text), time.Second
	if days, found := strings.CutSuffix(number, "d"); found {
		number, unit = days, 24*time.Hour
	}
	if n, err := strconv.ParseFloat(number, 64); err == nil && n >= 0 && n*float64(unit) < math.MaxInt64 {
		return time.Duration(n * float64(unit)), nil
	}
	if d, err := time.ParseDuration(strings.TrimSpace(text)); err == nil && d >= 0 {
		return d, nil
	}
	return 0, fmt.Errorf("%q is not a duration such as 30s, 5m or 4d", text)
}

// UnitOf is the unit in which to write a duration, and its letter. Minutes and hours
// are used from least of them, and days from two.
func UnitOf(d time.Duration, least float64) (time.Duration, string) {
	switch {
	case d >= 48*time.Hour:
		return 24 * time.Hour, "d"
	case d.Hours() >= least:
		return time.Hour, "h"
	case d.Minutes() >= least:
		return time.Minute, "m"
	}
	return time.Second, "s"
}
