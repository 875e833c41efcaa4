package ui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"qdesk/themes"
)

// Progress holds the keys while an action runs, and lets the operator cancel it.
type Progress struct {
	Title  string
	Banner string
	Note   string
	// Total is 0 when it is not known.
	Done, Total int64
	Cancel      func()
	// Leave, if set, lets the operator go while the work carries on.
	Leave func()

	cancelled bool
	due       bool
}

// progressDelay keeps a quick action from flashing a box on the screen.
const progressDelay = 200 * time.Millisecond

// OpenProgress takes the keys at once, and shows the box if the work is not quick.
func (s *Shell) OpenProgress(progress *Progress) {
	s.Open(progress)
	time.AfterFunc(progressDelay, func() { s.Post(s.ctx, func() { progress.due = true }) })
}

func (p *Progress) press(_ *Shell, key tea.KeyPressMsg) {
	if key.String() == "esc" {
		p.cancelled = true
		p.Cancel()
	} else if key.String() == "b" && p.Leave != nil && !p.cancelled {
		p.Leave()
	}
}

func (*Progress) paste(string) {}

func (p *Progress) draw(width, _ int) box {
	lines := []Line{{Plain(p.Note)}}
	switch {
	case p.Total > 0:
		count := Line{Plain(" " + Grouped(p.Done) + " of " + Grouped(p.Total))}
		room := width - count.Width()
		full := int(int64(room) * min(p.Done, p.Total) / p.Total)
		lines = append(lines, append(Line{repeat(themes.Accent, "█", full), repeat(themes.Muted, "░", room-full)}, count...))
	case p.Done > 0:
		lines = append(lines, Line{Plain(Grouped(p.Done) + " so far")})
	}
	keys := hints("esc", "cancel")
	if p.Leave != nil {
		keys = hints("b", "leave it running", "esc", "cancel")
	}
	if p.cancelled {
		keys = Line{Text(themes.Warn, "Cancelling…")}
	}
	return box{p.Title, themes.Accent, append(lines, nil, keys)}
}
