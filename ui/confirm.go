package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"qdesk/themes"
)

// Choice is a button.
type Choice struct {
	Label string
	Do    func()
}

// Confirm asks before something is done. It opens on Cancel, and no single key says yes.
type Confirm struct {
	Title  string
	Banner string
	Tone   themes.Tone
	Text   Document
	// TypeName, if set, must be typed before Yes can be chosen.
	TypeName string
	Yes      Choice
	// Others are any further ways.
	Others []Choice
	Cancel func()

	scroller
	typed    editor
	chosen   int
	mistyped bool
}

// The buttons, from the left.
const (
	cancelButton = iota
	yesButton
)

// OpenOnYes is for a question about something that changes nothing.
func (c *Confirm) OpenOnYes() { c.chosen = yesButton }

func (c *Confirm) choices() []Choice {
	return append([]Choice{{"Cancel", c.Cancel}, c.Yes}, c.Others...)
}

func (c *Confirm) unlocked() bool { return c.typed.text == c.TypeName }

func (c *Confirm) press(s *Shell, key tea.KeyPressMsg) {
	name := key.String()
	c.mistyped = name == "enter" && c.chosen == cancelButton && c.typed.text != "" && !c.unlocked()
	switch {
	case c.mistyped, c.scroll(name):
	case name == "esc":
		s.Close(c)
		c.Cancel()
	case name == "enter":
		s.Close(c)
		c.choices()[c.chosen].Do()
	case name == "tab", name == "right":
		c.step(1)
	case name == "shift+tab", name == "left":
		c.step(len(c.choices()) - 1)
	case c.TypeName != "":
		c.typed.press(key)
		c.retyped()
	}
}

func (c *Confirm) step(by int) {
	if c.chosen = (c.chosen + by) % len(c.choices()); c.chosen == yesButton && !c.unlocked() {
		c.step(by)
	}
}

func (c *Confirm) retyped() {
	c.chosen = cancelButton
	if c.unlocked() {
		c.chosen = yesButton
	}
}

func (c *Confirm) paste(text string) {
	if c.TypeName != "" {
		c.typed.paste(text)
		c.retyped()
	}
}

func (c *Confirm) draw(width, height int) box {
	var controls []Line
	if c.TypeName != "" {
		ask := Line{Plain("Type "), Text(themes.Strong, c.TypeName), Plain(" to confirm: ")}
		if ask.Width()+len(c.TypeName) >= width {
			controls, ask = Wrap(themes.Plain, ask.String(), width), Line{Muted("> ")}
		}
		controls = append(controls, append(ask, c.typed.draw(width-ask.Width(), true)...))
	}
	var buttons Line
	for i, choice := range c.choices() {
		// The brackets mark the chosen one on terminals without reverse video.
		button := Plain("  " + choice.Label + "  ")
		if i == c.chosen {
			button = Text(themes.Inverse, "[ "+choice.Label+" ]")
		} else if i == yesButton && !c.unlocked() {
			button.tone = themes.Muted
		}
		buttons = append(buttons, button, Space(1))
	}
	keys := hints("tab", "choose", "enter", "accept", "esc", "cancel")
	if c.mistyped {
		keys = Line{Text(themes.Bad, "That is not the name")}
	}
	foot := []Line{Spread(buttons, keys, width)}
	if buttons.Width()+keys.Width() > width {
		foot = []Line{buttons, keys}
	}
	return box{c.Title, c.Tone, c.fit(c.Text.Lines(width), slices.Concat(controls, foot), height)}
}
