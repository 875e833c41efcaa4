package ui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"qdesk/themes"
)

// Commands is what the `:` prompt can do.
type Commands interface {
	// Complete says how a line could go on, and Usage what its command takes. They are asked while drawing.
	Complete(line string) Completion
	Usage(line string) string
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
	words    completer
	recalled int // how far back in the history
}

func (s *Shell) openPrompt() {
	s.input = &inputLine{editor: editor{exact: true}, commands: s.Commands} // a command may hold a body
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
	}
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
		l.complete(1)
	case "shift+tab":
		l.complete(-1)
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

// complete puts the next candidate, or the one before, in place of the last word.
func (l *inputLine) complete(by int) {
	if l.filtered != nil {
		return
	}
	l.words.refresh(l.text, l.commands.Complete)
	l.words.step(&l.editor, by)
	if len(l.words.Words) == 1 {
		l.insert(" ")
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

func (l *inputLine) draw(width, height int) []Line {
	if l.filtered != nil {
		return []Line{
			append(Line{Text(themes.Accent, " /")}, l.editor.draw(width-3, true)...),
			append(hints("enter", "keep", "esc", "clear"), Muted("  words, patterns, !not, column:word")),
		}
	}
	line := append(Line{Text(themes.Accent, " :")}, l.editor.draw(width-3, true)...)
	keys := hints("enter", "run", "tab", "complete", "shift+tab", "back", "↑", "history", "esc", "cancel")
	usage := Line{Space(1), Muted(l.commands.Usage(l.text))}
	if height < 3 {
		return []Line{line, append(keys, usage...)}
	}
	return []Line{line, usage, keys}
}

// drawOffered covers the last lines of the screen with the words that could come next.
func (l *inputLine) drawOffered(screen []Line, width int) {
	if l.filtered != nil {
		return
	}
	l.words.refresh(l.text, l.commands.Complete)
	if len(l.words.Words) == 0 {
		return
	}
	words := Indent(l.words.draw(width-2, min(completionRows, len(screen)/2)), 2)
	lines := append([]Line{Rule("tab completes", l.words.count(), width)}, words...)
	copy(screen[len(screen)-len(lines):], lines)
}
