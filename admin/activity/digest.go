package activity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
)

// The fields by which a command's entries are put together, and the values of the phase and the outcome.
const (
	CommandField = "audit_id"
	PhaseField   = "phase"
	UserField    = "user"
	OutcomeField = "outcome"

	PhaseStart  = "start"
	PhaseResult = "result"
	PhaseEnd    = "end"
	OutcomeDone = "done"
)

const (
	// repeatWindow is the silence after which the same thing is news again.
	repeatWindow = 10 * time.Minute
	// mostOpen bounds the commands and the repeats that a digest remembers.
	mostOpen = 4096
)

// Started is the summary of a command's first entry.
func Started(user, effect string) string { return user + " started: " + effect }

// Line is an entry as a person reads it.
type Line struct {
	backend.Entry
	// Text also tells of the earlier entries that this one stands for.
	Text string
	// command and repeat are shared with those, or nil.
	command, repeat *thread
}

// thread is the entries of one command, or the repeats of one event.
type thread struct {
	count int
	last  time.Time
	// effect and result are a command's.
	effect, result string
	// pass is the last call of Fold that met it.
	pass int
}

type repeatKey struct {
	source        backend.Source
	class         backend.Class
	context, node backend.OptionalText
	name, words   string
}

// Digest makes a command one line, and an event that repeats one line. The zero Digest is ready.
type Digest struct {
	commands map[string]*thread
	repeats  map[repeatKey]*thread
	passes   int
}

// Add takes the log's next entry.
func (d *Digest) Add(entry backend.Entry) *Line {
	if d.commands == nil || len(d.commands)+len(d.repeats) > mostOpen {
		d.commands, d.repeats = map[string]*thread{}, map[repeatKey]*thread{}
	}
	line := &Line{Entry: entry, Text: entry.Summary}
	key := repeatKey{entry.Source, entry.Class, entry.Context, entry.Node, entry.Name, ""}
	if entry.Source != backend.SourceAdmin {
		key.words = withoutNumbers(entry.Summary)
	} else if ended := d.addToCommand(line); ended {
		key.words = line.Text
	} else {
		return line
	}
	if line.repeat = d.repeats[key]; line.repeat == nil || entry.Time.Sub(line.repeat.last) > repeatWindow {
		line.repeat = &thread{}
		d.repeats[key] = line.repeat
	}
	line.repeat.last = entry.Time
	if line.repeat.count++; line.repeat.count > 1 {
		line.Text = fmt.Sprintf("%dx %s", line.repeat.count, cmp.Or(line.Text, entry.Name))
	}
	return line
}

// addToCommand reports whether nothing more will follow the line.
func (d *Digest) addToCommand(line *Line) (ended bool) {
	field := func(name string) string { return line.Fields.Get(name).String() }
	id, phase, user := field(CommandField), field(PhaseField), field(UserField)
	if phase == PhaseStart {
		d.commands[id] = &thread{effect: user + ": " + strings.TrimPrefix(line.Summary, Started(user, ""))}
	}
	command := d.commands[id]
	line.command = command
	if command == nil {
		return true // a login, a refusal, or the rest of a command that began out of sight
	}
	switch phase {
	case PhaseResult:
		if command.count++; command.count > 1 {
			command.result = fmt.Sprintf("%d results, the last: %s", command.count, line.Summary)
		} else {
			command.result = line.Summary
		}
		line.Text = command.effect + " -> " + command.result
	case PhaseEnd:
		outcome := line.Summary
		if field(OutcomeField) == OutcomeDone {
			outcome = cmp.Or(command.result, OutcomeDone)
		}
		line.Text = command.effect + " -> " + outcome
		delete(d.commands, id)
	}
	return phase == PhaseEnd
}

// withoutNumbers keeps the digits that are part of a name.
func withoutNumbers(text string) string {
	isNumber := func(word string) bool { return strings.Trim(word, "0123456789.,:;()") == "" }
	return strings.Join(slices.DeleteFunc(strings.Fields(text), isNumber), " ")
}

// Fold removes, in place, each line that a later one of them stands for.
func (d *Digest) Fold(lines []*Line) []*Line {
	d.passes++
	met := func(t *thread) (before bool) {
		if t != nil {
			before, t.pass = t.pass == d.passes, d.passes
		}
		return before
	}
	slices.Reverse(lines)
	lines = slices.DeleteFunc(lines, func(line *Line) bool {
		commandMet, repeatMet := met(line.command), met(line.repeat)
		return commandMet || repeatMet
	})
	slices.Reverse(lines)
	return lines
}
