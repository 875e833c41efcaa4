package ui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"qdesk/themes"
)

// Commands is what the `:` prompt can do.
type Commands interface {
	// Complete returns the words that could stand last in line, and the usage of the command so far.
	Complete(line string) (words []string, usage string)
	Execute(line string)
	// Help lists the commands.
	Help() Document
}

const historyLimit = 100

// inputLine is the `:` prompt or the `/` filter.
type inputLine struct {
	editor
	// filtered is the screen being filtered, or nil at the prompt.
	filtered Filterable
	commands Commands
	words    []string
	usage    string
	chosen   int // index in words, or -1
	recalled int // how far back in the history
}

func (s *Shell) openPrompt() {
	s.input = &inputLine{editor: editor{exact: true}, commands: s.Commands} // a command may hold a body
	s.input.changed()
}

// Forget takes a line out of the prompt's history.
func (s *Shell) Forget(line string) { s.History = without(s.History, line) }

// Remember makes a line the newest of a history, which holds each once and is bounded.
func Remember(history []string, line string) []string {
	history = append(without(history, line), line)
	return history[max(len(history)-historyLimit, 0):]
}

func without(history []string, line string) []string {
	return slices.DeleteFunc(history, func(old string) bool { return old == line })
}

func (s *Shell) openFilter(screen Filterable) {
	s.input = &inputLine{filtered: screen}
	s.input.set(screen.Filter())
}

func (l *inputLine) changed() {
	if l.filtered != nil {
		l.filtered.SetFilter(l.text)
		return
	}
	l.words, l.usage = l.commands.Complete(l.text)
	l.chosen = -1
}

func (l *inputLine) paste(text string) {
	l.editor.paste(text)
	l.changed()
}

func (l *inputLine) press(s *Shell, key tea.KeyPressMsg) {
	switch name := key.String(); name {
	case "esc":
		s.input = nil
		l.set("")
		l.changed()
	case "enter":
		s.input = nil
		if line := strings.TrimSpace(l.text); l.filtered == nil && line != "" {
			s.History = Remember(s.History, line)
			l.commands.Execute(line)
		}
	case "tab":
		l.complete()
	case "up", "down", "pgup", "pgdown":
		if l.filtered == nil {
			l.recall(s.History, name == "up")
		} else if binding, found := bound(s.Top().Bindings(), name); found {
			binding.Do()
		}
	default:
		l.editor.press(key)
		l.changed()
	}
}

// complete puts the next candidate in place of the last word.
func (l *inputLine) complete() {
	if len(l.words) == 0 {
		return
	}
	head := l.text[:strings.LastIndexAny(l.text, " \t\n")+1]
	l.chosen = (l.chosen + 1) % len(l.words)
	l.set(head + l.words[l.chosen])
	if len(l.words) == 1 {
		l.insert(" ")
		l.changed()
	}
}

func (l *inputLine) recall(history []string, older bool) {
	if older {
		l.recalled = min(l.recalled+1, len(history))
	} else {
		l.recalled = max(l.recalled-1, 0)
	}
	l.set("")
	if l.recalled > 0 {
		l.set(history[len(history)-l.recalled])
	}
	l.changed()
}

func (l *inputLine) draw(width int) []Line {
	if l.filtered != nil {
		return []Line{
			append(Line{Text(themes.Accent, " /")}, l.editor.draw(width-3, true)...),
			append(hints("enter", "keep", "esc", "clear"), Muted("  words, patterns, !not, column:word")),
		}
	}
	lines := []Line{append(Line{Text(themes.Accent, " :")}, l.editor.draw(width-3, true)...)}
	if len(l.words) > 0 {
		lines = append(lines, l.candidates(width))
	}
	if l.usage != "" {
		lines = append(lines, Line{Space(1), Muted(l.usage)})
	}
	return append(lines, hints("enter", "run", "tab", "complete", "↑", "history", "esc", "cancel"))
}

// candidates lists the words that fit, scrolled so that the chosen one shows.
func (l *inputLine) candidates(width int) Line {
	var line Line
	for i := max(l.chosen-2, 0); i < len(l.words) && line.Width() <= width; i++ {
		tone := themes.Plain
		if i == l.chosen {
			tone = themes.Inverse
		}
		line = append(line, Space(1), Text(tone, l.words[i]), Space(1))
	}
	return line
}
