// Package ui is the console's shell and its widgets: the stack of screens, the
// table, forms and dialogs. It knows nothing of queues or nodes, and holds no
// global state, so one process can serve many consoles.
//
// Screens and dialogs are touched by one goroutine, which does no I/O.
// Background work starts with [Shell.Go] and answers with [Shell.Post].
package ui

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"qdesk/themes"
)

// Screen is one view.
type Screen interface {
	// Title is the screen's step in the trail at the top.
	Title() string
	// Start begins the screen's background work, which ends with ctx when the
	// screen is left. A tab's first screen is started on each visit.
	Start(ctx context.Context)
	// Bindings are the keys for the screen as it is now.
	Bindings() []Binding
	// Draw returns at most height lines.
	Draw(width, height int) []Line
}

// Filterable is a screen that `/` narrows or searches.
type Filterable interface {
	Filter() string
	SetFilter(filter string)
}

// Tab is a screen that a digit leads to.
type Tab struct {
	Key    string
	Screen Screen
}

// Terminal is where a console runs.
type Terminal struct {
	Input  io.Reader
	Output io.Writer
	// Environ is the user's environment, as KEY=value: TERM, COLORTERM, NO_COLOR and the locale count.
	Environ []string
	// Resizes brings the size, first and at each change, of a terminal that is
	// not the process's own. Such a console leaves the process's signals alone.
	Resizes <-chan Size
}

// Size is a terminal's size in cells.
type Size struct{ Width, Height int }

// Shell routes keys and draws the frame around the screens. Set its exported fields before Run.
type Shell struct {
	Tabs []Tab
	// Badge is shown at the top right of every screen.
	Badge func() Line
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

	theme      themes.Theme
	scheme     themes.Scheme
	background background
	noColour   bool
	size       Size
	sized      func()

	tab     int
	stack   []layer
	dialogs []Dialog
	input   *inputLine
	status  Line
}

type layer struct {
	screen Screen
	stop   context.CancelFunc
}

// Run shows the first tab until the user quits or ctx ends, and then waits for background work.
// started runs first, with a context that ends with the console.
func (s *Shell) Run(ctx context.Context, terminal Terminal, started func(context.Context)) error {
	ctx, stop := context.WithCancel(ctx)
	defer s.tasks.Wait()
	defer stop()
	s.ctx, s.ASCII = ctx, s.ASCII || terminal.lacksUnicode()
	s.program = tea.NewProgram(model{s}, s.programOptions(terminal)...)
	s.chooseTheme()
	// The program announces its first size by itself; a resize must not overtake that.
	s.sized = sync.OnceFunc(func() { s.Go(func() { s.relay(terminal.Resizes) }) })
	started(ctx)
	s.OpenTab(0)
	_, err := s.program.Run()
	if errors.Is(err, tea.ErrInterrupted) || ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		return nil
	}
	return err
}

func (s *Shell) programOptions(terminal Terminal) []tea.ProgramOption {
	options := []tea.ProgramOption{
		tea.WithContext(s.ctx), tea.WithInput(terminal.Input), tea.WithOutput(terminal.Output),
		tea.WithEnvironment(terminal.Environ),
	}
	if terminal.Resizes != nil {
		var size Size
		select {
		case size = <-terminal.Resizes:
		case <-s.ctx.Done():
		}
		options = append(options, tea.WithWindowSize(size.Width, size.Height), tea.WithoutSignalHandler(),
			tea.WithColorProfile(colorprofile.Env(terminal.Environ)))
	}
	// The library reads NO_COLOR as a boolean; the convention is any non-empty value.
	s.noColour = terminal.variable("NO_COLOR") != ""
	return options
}

// relay passes on resizes, and redraws each second so that ages stay true.
func (s *Shell) relay(resizes <-chan Size) {
	clock := time.NewTicker(time.Second)
	defer clock.Stop()
	for {
		select {
		case size, open := <-resizes:
			if !open {
				resizes = nil
				continue
			}
			s.program.Send(tea.WindowSizeMsg(size))
		case <-clock.C:
			s.Post(s.ctx, func() {})
		case <-s.ctx.Done():
			return
		}
	}
}

// model is the shell as Bubble Tea sees it.
type model struct{ *Shell }

func (m model) Init() tea.Cmd {
	if m.noColour {
		return nil
	}
	return tea.RequestBackgroundColor
}

func (m model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case posted:
		msg()
	case tea.KeyPressMsg:
		m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.WindowSizeMsg:
		m.size = Size(msg)
		m.sized()
	case tea.BackgroundColorMsg:
		if m.background = lightBackground; msg.IsDark() {
			m.background = darkBackground
		}
		m.chooseTheme()
	}
	effects := tea.Batch(m.effects...)
	m.effects = nil
	return m, effects
}

func (m model) View() tea.View {
	frame := paint(&m.theme, m.draw(), m.size.Width)
	if m.ASCII {
		frame = asciiGlyphs.Replace(frame)
	}
	view := tea.NewView(frame)
	view.AltScreen = true
	return view
}

func (s *Shell) press(key tea.KeyPressMsg) {
	s.status = nil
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
			s.Say(themes.Warn, "Not now: "+binding.Unavailable)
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
		bindings = append(bindings, Binding{Keys: keys, Hint: hint, Help: help, Group: generalGroup, Do: do})
	}
	if screen, ok := s.Top().(Filterable); ok {
		label := "filter"
		if len(s.stack) == 1 {
			label = "" // it is among the last hints
		}
		general(label, "Filter: words, patterns, !not, column:word", func() { s.openFilter(screen) }, "/")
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
	return bindings
}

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

// Top is the screen being shown.
func (s *Shell) Top() Screen { return s.stack[len(s.stack)-1].screen }

// Screens are those that are open, the top one last.
func (s *Shell) Screens() []Screen {
	screens := make([]Screen, len(s.stack))
	for i, layer := range s.stack {
		screens[i] = layer.screen
	}
	return screens
}

// Push opens a screen over the present one, which keeps running.
func (s *Shell) Push(screen Screen) {
	ctx, stop := context.WithCancel(s.ctx)
	s.stack = append(s.stack, layer{screen, stop})
	screen.Start(ctx)
}

// Back closes the top screen, unless it is the only one.
func (s *Shell) Back() { s.closeDownTo(max(len(s.stack)-1, 1)) }

func (s *Shell) closeDownTo(depth int) {
	for _, layer := range s.stack[depth:] {
		layer.stop()
	}
	s.stack = slices.Delete(s.stack, depth, len(s.stack))
}

// OpenTab closes every screen and opens Tabs[index].
func (s *Shell) OpenTab(index int) {
	s.closeDownTo(0)
	s.tab = index
	s.Push(s.Tabs[index].Screen)
}

// RestartTab opens the present tab afresh.
func (s *Shell) RestartTab() { s.OpenTab(s.tab) }

// Say shows a status line until the next key.
func (s *Shell) Say(tone themes.Tone, text string) { s.status = Line{Space(1), Text(tone, text)} }

// Copy sends text to the user's clipboard by OSC 52, which works over SSH.
func (s *Shell) Copy(what, text string) {
	s.effects = append(s.effects, tea.SetClipboard(text))
	s.Say(themes.Good, "Sent "+what+" to the terminal's clipboard")
}

// Quit ends the console.
func (s *Shell) Quit() { s.effects = append(s.effects, tea.Quit) }
