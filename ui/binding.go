package ui

import (
	"math"
	"slices"

	"qdesk/themes"
)

// Binding is a key and what it does. Dispatch, hints and help all read the same value.
type Binding struct {
	Keys []string
	// Hint is the word shown at the foot of the screen. Without one the key is only in the help.
	Hint string
	// Common puts the hint before the others, for which a small screen may have no room.
	Common bool
	Help   string
	// Group is the heading that the key stands under in the help; "" is the view's own.
	Group string
	// Unavailable says why the key does nothing now.
	Unavailable string
	Do          func()
}

// Groups of the help.
const (
	ActionGroup  = "Actions"
	viewGroup    = "This view"
	moveGroup    = "Moving"
	generalGroup = "Everywhere"
)

// toEnd is a move further than any list is long.
const toEnd = math.MaxInt32

func moveBindings(page int, move func(by int)) []Binding {
	bind := func(by int, help string, keys ...string) Binding {
		return Binding{Keys: keys, Help: help, Group: moveGroup, Do: func() { move(by) }}
	}
	return []Binding{
		bind(1, "Down", "j", "down"), bind(-1, "Up", "k", "up"),
		bind(page, "A page down", "pgdown"), bind(-page, "A page up", "pgup"),
		bind(-toEnd, "To the top", "g", "home"), bind(toEnd, "To the end", "G", "end"),
	}
}

func bound(bindings []Binding, key string) (Binding, bool) {
	at := slices.IndexFunc(bindings, func(b Binding) bool { return slices.Contains(b.Keys, key) })
	if at < 0 {
		return Binding{}, false
	}
	return bindings[at], true
}

// unshadowed leaves each key to the first binding that has it, so that no hint offers a key that
// the settings gave to an action.
func unshadowed(bindings []Binding) (kept []Binding) {
	taken := map[string]bool{}
	for _, binding := range bindings {
		keys := slices.DeleteFunc(slices.Clone(binding.Keys), func(key string) bool { return taken[key] })
		if len(keys) == 0 && len(binding.Keys) > 0 {
			continue
		}
		for _, key := range keys {
			taken[key] = true
		}
		binding.Keys = keys
		kept = append(kept, binding)
	}
	return kept
}

// hints lays out pairs of key and label on one line.
func hints(pairs ...string) Line {
	var line Line
	for pair := range slices.Chunk(pairs, 2) {
		line = append(line, Space(1), Text(themes.Accent, pair[0]), Space(1), Muted(pair[1]), Space(1))
	}
	return line
}

func (b Binding) hintRank() int {
	switch {
	case slices.Contains(b.Keys, "enter"):
		return 0
	case b.Common:
		return 1
	}
	return 2
}

// hintLines fills height lines with as many hints as fit, and always ends with last.
func hintLines(bindings []Binding, last Line, width, height int) []Line {
	lines, row := make([]Line, height), 0
	byRank := func(a, b Binding) int { return a.hintRank() - b.hintRank() }
	for _, binding := range slices.SortedStableFunc(slices.Values(bindings), byRank) {
		if binding.Hint == "" || binding.Unavailable != "" || len(binding.Keys) == 0 {
			continue
		}
		next := hints(binding.Keys[0], binding.Hint)
		if row < height-1 && lines[row].Width()+next.Width() > width {
			row++
		}
		if row < height-1 || lines[row].Width()+next.Width()+last.Width() <= width {
			lines[row] = append(lines[row], next...)
		}
	}
	if row < height-1 && lines[row].Width()+last.Width() > width {
		row++
	}
	lines[row] = append(lines[row], last...)
	return lines
}
