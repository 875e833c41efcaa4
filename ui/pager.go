package ui

import (
	"context"
	"slices"

	"qdesk/themes"
)

// Pager is a screen of text that scrolls and can be searched.
type Pager struct {
	// Extra are keys besides the pager's own.
	Extra []Binding

	title  string
	layout func(width int) []Line

	lines            []Line
	width, page, top int
	search           string
	matches          []int // indexes in lines
	match            int
}

// NewPager shows what layout returns, and calls it again only when the width changes.
func NewPager(title string, layout func(width int) []Line) *Pager {
	return &Pager{title: title, layout: layout}
}

// Title implements [Screen].
func (p *Pager) Title() string { return p.title }

// Start implements [Screen].
func (*Pager) Start(context.Context) {}

// Filter implements [Filterable].
func (p *Pager) Filter() string { return p.search }

// SetFilter searches. Unlike a table, a page keeps the lines that do not match.
func (p *Pager) SetFilter(search string) {
	p.search, p.matches, p.match = search, nil, 0
	terms := parseFilter(search, nil)
	for i := 0; i < len(p.lines) && len(terms) > 0; i++ {
		text := p.lines[i].String()
		if !slices.ContainsFunc(terms, func(t term) bool { return t.matches(text) == t.negated }) {
			p.matches = append(p.matches, i)
		}
	}
	p.jump(0)
}

func (p *Pager) jump(by int) {
	if len(p.matches) > 0 {
		p.match = (p.match + by + len(p.matches)) % len(p.matches)
		p.top = p.matches[p.match] - p.page/3
	}
}

// Bindings implements [Screen].
func (p *Pager) Bindings() []Binding {
	return slices.Concat(p.Extra, moveBindings(p.page, func(by int) { p.top += by }), p.matchBindings(p.jump))
}

func (p *Pager) matchBindings(jump func(by int)) []Binding {
	if p.search == "" {
		return nil
	}
	return []Binding{
		{Keys: []string{"n"}, Hint: "next", Help: "Next match", Do: func() { jump(1) }},
		{Keys: []string{"N"}, Hint: "previous", Help: "Previous match", Do: func() { jump(-1) }},
	}
}

func (p *Pager) fit(width, height int) {
	p.page = height - 1
	if width != p.width {
		p.width, p.lines = width, p.layout(width-2)
		p.SetFilter(p.search)
	}
}

// Draw implements [Screen].
func (p *Pager) Draw(width, height int) []Line {
	p.fit(width, height)
	p.top = max(min(p.top, len(p.lines)-p.page), 0)
	end := min(p.top+p.page, len(p.lines))

	var note Line
	if p.search != "" {
		note = Line{Text(themes.Accent, "/"+p.search), Muted("  " + Grouped(len(p.matches)) + " match  ")}
	}
	if len(p.lines) > p.page {
		note = append(note, Muted(Grouped(p.top+1)+"-"+Grouped(end)+" of "+Grouped(len(p.lines))))
	}
	lines := []Line{Rule(p.title, note, width)}
	for i := p.top; i < end; i++ {
		margin := Space(1)
		if at, found := slices.BinarySearch(p.matches, i); found && at == p.match {
			margin = Text(themes.Accent, "▌")
		} else if found {
			margin = Text(themes.Accent, "·")
		}
		lines = append(lines, append(Line{margin}, p.lines[i]...))
	}
	return lines
}
