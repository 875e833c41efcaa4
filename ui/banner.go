package ui

import "qdesk/themes"

// drawWithBanner puts a dialog's banner above its text, where it never scrolls away.
func drawWithBanner(dialog Dialog, width, height int) box {
	text := dialog.banner()
	if text == "" {
		return dialog.draw(width, height)
	}
	content := dialog.draw(width, height-1)
	line := Line{Text(themes.Alarm, " "+text)}.Clip(width)
	content.lines = append([]Line{append(line, repeat(themes.Alarm, " ", width-line.Width()))}, content.lines...)
	return content
}

func (c *Confirm) banner() string  { return c.Banner }
func (n *Notice) banner() string   { return n.Banner }
func (p *Progress) banner() string { return p.Banner }

func (f *Form) banner() string {
	if f.Banner == nil {
		return ""
	}
	return f.Banner(f.values())
}
