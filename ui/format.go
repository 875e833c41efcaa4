package ui

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// Grouped writes a number with commas between thousands.
func Grouped[N ~int | ~int64 | ~uint64](n N) string { return humanize.Comma(int64(n)) }

// Age writes a duration in its largest whole unit.
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}

// Bytes writes a size in binary units.
func Bytes[N ~int | ~int64 | ~uint64](n N) string {
	size, unit := float64(n), -1
	const units = "KMGTPE"
	for ; size >= 1024; size /= 1024 {
		unit++
	}
	if unit < 0 {
		return fmt.Sprintf("%d B", n)
	}
	return fmt.Sprintf("%.1f %ciB", size, units[unit])
}
