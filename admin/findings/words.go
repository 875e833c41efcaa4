package findings

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"qdesk/backend"
)

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }

func messages(n int64) string { return english.Plural(int(n), "message", "") }

// someOf gives the first few names, and counts the rest.
func someOf(names []string) string {
	const most = 3
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s, %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// span rounds up, so that a bound stays one.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	unit, name := time.Second, "s"
	switch {
	case d >= 2*day:
		unit, name = day, "d"
	case d >= 2*time.Hour:
		unit, name = time.Hour, "h"
	case d >= 2*time.Minute:
		unit, name = time.Minute, "m"
	}
	return fmt.Sprintf("%d%s", int64((d+unit-1)/unit), name)
}

// exactSpan is a duration for a command: short where that is exact.
func exactSpan(d time.Duration) string {
	if parsed, err := backend.ParseDuration(span(d)); err == nil && parsed == d {
		return span(d)
	}
	return fmt.Sprintf("%ds", d/time.Second)
}
