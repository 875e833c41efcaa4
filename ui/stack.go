package ui

import (
	"context"
	"slices"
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
	// Alert, if set, gives what stands beside the tab while another is open.
	Alert func() Line
}

type layer struct {
	screen Screen
	stop   context.CancelFunc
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
	if table, is := screen.(interface{ reopen() }); is {
		table.reopen()
	}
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
