package ui

import (
	"fmt"
	"time"

	"qdesk/backend"

	"github.com/dustin/go-humanize"
)

// Grouped writes a number with commas between thousands.
func Grouped[N ~int | ~int64 | ~uint64](n N) string { return humanize.Comma(int64(n)) }

// Age writes a duration in its largest whole unit.
func Age(d time.Duration) string {
	unit, name := backend.UnitOf(d, 1)
	return fmt.Sprintf("%d%s", max(d, 0)/unit, name)
}

// Bytes writes a size in binary units.
func Bytes[N ~int | ~int64 | ~uint64](n N) string { return humanize.IBytes(uint64(n)) }
