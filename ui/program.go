package ui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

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
	s.pastes = make(chan string, 1024) // more than two reads can hold, so the reader never waits
	var input io.Reader = &pasteReader{Reader: terminal.Input, pastes: s.pastes}
	if file, ok := terminal.Input.(*os.File); ok {
		input = pasteFile{file, input}
	}
	options := []tea.ProgramOption{
		tea.WithContext(s.ctx), tea.WithInput(input), tea.WithOutput(terminal.Output),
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
	s.noColour = terminal.Variable("NO_COLOR") != ""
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
		if len(m.pastes) > 0 { // the Windows console is read past the pasteReader
			msg.Content = <-m.pastes
		}
		m.paste(msg.Content)
	case tea.WindowSizeMsg:
		if m.size != (Size{}) {
			// A frame for the old size may reach the terminal after the resize, and leave it scrolling at the old bottom.
			m.effects = append(m.effects, tea.Sequence(tea.Raw(ansi.SetTopBottomMargins(0, 0)), tea.ClearScreen))
		}
		m.size = Size(msg)
		m.sized()
	case tea.BackgroundColorMsg:
		m.background = msg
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

// Variable is one of the user's environment, or "".
func (t Terminal) Variable(name string) string {
	for _, entry := range t.Environ {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// lacksUnicode trusts a terminal with no locale, as most are over SSH and on Windows.
func (t Terminal) lacksUnicode() bool {
	locale := strings.ToLower(cmp.Or(t.Variable("LC_ALL"), t.Variable("LC_CTYPE"), t.Variable("LANG")))
	return locale != "" && !strings.Contains(strings.ReplaceAll(locale, "-", ""), "utf8")
}
