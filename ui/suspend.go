package ui

import (
	"io"

	tea "charm.land/bubbletea/v2"
)

// Suspend gives the terminal to work, and calls done once the console has it back.
// Input is nil unless the terminal is a file, which is all that another program can share.
func (s *Shell) Suspend(work func(input io.Reader, output io.Writer) error, done func(error)) {
	s.effects = append(s.effects, tea.Exec(&guest{work: work}, func(err error) tea.Msg {
		return posted(func() { done(err) })
	}))
}

// guest is work as Bubble Tea runs it.
type guest struct {
	work   func(io.Reader, io.Writer) error
	input  io.Reader
	output io.Writer
}

func (g *guest) Run() error { return g.work(g.input, g.output) }

func (g *guest) SetStdin(input io.Reader) {
	if terminal, isFile := input.(pasteFile); isFile {
		g.input = terminal.File
	}
}

func (g *guest) SetStdout(output io.Writer) { g.output = output }

func (*guest) SetStderr(io.Writer) {}
