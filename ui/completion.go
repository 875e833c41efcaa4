package ui

import (
	"strings"

	"qdesk/themes"
)

// Completion is how a text could go on: Head stays, and any of Words could stand in place of the rest.
type Completion struct {
	Head  string
	Words []string
}

// completionRows is the most rows that the words take.
const completionRows = 6

// completer goes through the words that complete an editor's text. The chosen one
// stands in the editor, so that enter never takes anything but what is seen.
type completer struct {
	Completion
	// typed is the operator's own text, which the words are for.
	typed string
	// chosen counts from 1, and is 0 while the editor has the operator's own text.
	chosen int
}

// refresh asks for the words again, since names come from the background. They stand still while one is chosen.
func (c *completer) refresh(text string, complete func(text string) Completion) {
	if c.chosen == 0 || text != c.Head+c.Words[c.chosen-1] {
		*c = completer{Completion: complete(text), typed: text}
	}
}

// step goes round through the words and the operator's own text.
func (c *completer) step(e *editor, by int) {
	places := len(c.Words) + 1
	c.chosen, e.selected = (c.chosen+by+places)%places, false
	if c.chosen == 0 {
		e.set(c.typed)
	} else {
		e.set(c.Head + c.Words[c.chosen-1])
	}
}

// part is what was typed of the word.
func (c *completer) part() string { return c.typed[len(c.Head):] }

// draw lays the words out in columns, and turns to the page of the chosen one.
func (c *completer) draw(width, rows int) []Line {
	cell := 1
	for _, word := range c.Words {
		cell = max(cell, min(Plain(word).width+columnGap, width))
	}
	perPage := rows * max(width/cell, 1)
	first := max(c.chosen-1, 0) / perPage * perPage
	page := c.Words[first:min(first+perPage, len(c.Words))]
	lines := make([]Line, min(rows, len(page)))
	for i, word := range page {
		line := c.drawWord(word, first+i+1 == c.chosen)
		lines[i%rows] = append(lines[i%rows], line.ClipMiddle(cell).Fit(cell)...)
	}
	return lines
}

func (c *completer) drawWord(word string, isChosen bool) Line {
	if isChosen {
		return Line{Text(themes.Inverse, word)}
	}
	part := c.part()
	for at := range word {
		if end := at + len(part); end <= len(word) && strings.EqualFold(word[at:end], part) {
			return Line{Plain(word[:at]), Text(themes.Accent, word[at:end]), Plain(word[end:])}
		}
	}
	return Line{Plain(word)}
}

// count says how many words there are, and which is chosen.
func (c *completer) count() Line {
	switch {
	case c.chosen > 0:
		return Line{Muted(Grouped(c.chosen) + " of " + Grouped(len(c.Words)))}
	case len(c.Words) == 1:
		return Line{Muted("1 match")}
	}
	return Line{Muted(Grouped(len(c.Words)) + " matches")}
}
