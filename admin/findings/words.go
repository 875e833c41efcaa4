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

// someOf names the first few items, and counts the rest.
func someOf[T any](items []T, nameOf func(T) string) string {
	const most = 3
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, nameOf(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("%d more", len(items)-most))
	}
	return strings.Join(names, ", ")
}

// span rounds up, so that a bound stays one.
func span(d time.Duration) string {
	unit, name := backend.UnitOf(d, 2)
	return fmt.Sprintf("%d%s", int64((d+unit-1)/unit), name)
}

// spanAtLeast rounds down.
func spanAtLeast(d time.Duration) string {
	unit, name := backend.UnitOf(d, 2)
	return fmt.Sprintf("%d%s", int64(d/unit), name)
}

// exactSpan is a duration for a command: short where that is exact.
func exactSpan(d time.Duration) string {
	if parsed, err := backend.ParseDuration(span(d)); err == nil && parsed == d {
		return span(d)
	}
	return fmt.Sprintf("%ds", d/time.Second)
}
