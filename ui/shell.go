// Package ui is the console's shell and its widgets: the stack of screens, the
// table, forms and dialogs. It knows nothing of queues or nodes, and holds no
// global state, so one process can serve many consoles.
//
// Screens and dialogs are touched by one goroutine, which does no I/O.
// Background work starts with [Shell.Go] and answers with [Shell.Post].
package ui

import (
	"context"
	"sync"

	tea "charm.land/bubbletea/v2"

	"qdesk/themes"
)

// Shell routes keys and draws the frame around the screens. Set its exported fields before Run.
type Shell struct {
	Tabs []Tab
	// Badge is shown at the top right of every screen, in full where there is room.
	Badge func() (full, brief Line)
	// Commands serves the `:` prompt.
	Commands Commands
	// Extra, if set, gives more keys for whatever screen is shown.
	Extra func() []Binding
	// History is the prompt's earlier lines, oldest first.
	History []string
	// ASCII draws without Unicode. A locale that lacks it does the same.
	ASCII bool

	ctx     context.Context
	program *tea.Program
	tasks   sync.WaitGroup
	effects []tea.Cmd
	pastes  chan string // from the [pasteReader], one for each paste that Bubble Tea has yet to report

	theme      themes.Theme
	scheme     themes.Scheme
	background tea.BackgroundColorMsg // without a colour until the terminal tells
	noColour   bool
	size       Size
	sized      func()

	tab     int
	stack   []layer
	dialogs []Dialog
	input   *inputLine
	status  Span
}

func (s *Shell) press(key tea.KeyPressMsg) {
	s.status = Span{}
	switch {
	case key.String() == "ctrl+c", s.tooSmall() && key.String() == "q":
		s.Quit()
	case s.tooSmall(): // nothing is done that the user cannot see
	case len(s.dialogs) > 0:
		s.dialogs[len(s.dialogs)-1].press(s, key)
	case s.input != nil:
		s.input.press(s, key)
	default:
		binding, found := bound(s.bindings(), key.String())
		if binding.Unavailable != "" {
			s.NotNow(binding.Unavailable)
		} else if found {
			binding.Do()
		}
	}
}

// paste goes only into a text field, and is never read as keys.
func (s *Shell) paste(text string) {
	switch {
	case s.tooSmall():
	case len(s.dialogs) > 0:
		s.dialogs[len(s.dialogs)-1].paste(text)
	case s.input != nil:
		s.input.paste(text)
	default:
		s.Say(themes.Warn, "Paste ignored: no text field is open")
	}
}

// bindings are the top screen's keys and then the shell's.
func (s *Shell) bindings() []Binding {
	bindings := s.Top().Bindings()
	if s.Extra != nil {
		bindings = append(bindings, s.Extra()...)
	}
	general := func(hint, help string, do func(), keys ...string) {
		if len(s.stack) == 1 {
			hint = "" // a first screen has it among the last hints
		}
		bindings = append(bindings, Binding{Keys: keys, Hint: hint, Help: help, Group: generalGroup, Do: do})
	}
	if screen, ok := s.Top().(Filterable); ok {
		general("filter", "Filter: words, patterns, !not, column:word", func() { s.openFilter(screen) }, "/")
	}
	general("", "Clear the filter, or go back", s.escape, "esc")
	general("command", "Run a command; tab completes", s.openPrompt, ":")
	for i, tab := range s.Tabs {
		general("", tab.Screen.Title(), func() { s.OpenTab(i) }, tab.Key)
	}
	general("", "Next view", func() { s.OpenTab((s.tab + 1) % len(s.Tabs)) }, "tab")
	general("", "Previous view", func() { s.OpenTab((s.tab + len(s.Tabs) - 1) % len(s.Tabs)) }, "shift+tab")
	general("", "This help", s.ToggleHelp, "?")
	general("", "Go back; from a first screen, quit", s.leave, "q")
	general("", "Quit", s.Quit, "ctrl+c")
	return unshadowed(bindings)
}

// IsAsking reports whether a dialog or the input line has the keys.
func (s *Shell) IsAsking() bool { return len(s.dialogs) > 0 || s.input != nil }

func (s *Shell) escape() {
	if screen, ok := s.Top().(Filterable); ok && screen.Filter() != "" {
		screen.SetFilter("")
		return
	}
	s.Back()
}

func (s *Shell) leave() {
	if len(s.stack) == 1 {
		s.Quit()
	}
	s.Back()
}

// Say shows a status line until the next key.
func (s *Shell) Say(tone themes.Tone, text string) { s.status = Text(tone, text) }

// NotNow says why a key did nothing.
func (s *Shell) NotNow(why string) { s.Say(themes.Warn, "Not now: "+why) }

// Copy sends text to the user's clipboard by OSC 52, which works over SSH.
func (s *Shell) Copy(what, text string) {
	s.effects = append(s.effects, tea.SetClipboard(text))
	s.Say(themes.Good, "Sent "+what+" to the terminal's clipboard")
}

// Quit ends the console.
func (s *Shell) Quit() { s.effects = append(s.effects, tea.Quit) }
