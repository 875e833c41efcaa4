package ui

import (
	"strings"

	"qdesk/themes"
)

// Document is text to be read: labelled values and paragraphs, laid out for any width.
type Document []Paragraph

// Paragraph is one part of a document.
type Paragraph struct {
	// Label stands to the left of the text. Without one the text takes the whole width.
	Label string
	Text  string
	Tone  themes.Tone
	// Typed marks a label that is a key to press or a command to type.
	Typed bool
}

// Add appends a labelled value, unless it is empty.
func (d *Document) Add(label string, tone themes.Tone, text string) {
	if text != "" {
		*d = append(*d, Paragraph{Label: label, Text: text, Tone: tone})
	}
}

// Offer is a key or a command, and what it does.
func Offer(typed, does string) Paragraph { return Paragraph{Label: typed, Text: does, Typed: true} }

// Section starts a part with a blank line and a title.
func (d *Document) Section(title string) {
	if len(*d) > 0 {
		*d = append(*d, Paragraph{})
	}
	d.Add("", themes.Strong, title)
}

// Lines lays the document out.
func (d Document) Lines(width int) []Line {
	labelWidth := 0
	for _, paragraph := range d {
		labelWidth = max(labelWidth, min(Plain(paragraph.Label).width, width/2-2))
	}
	var lines []Line
	for _, paragraph := range d {
		if paragraph.Label == "" {
			lines = append(lines, Wrap(paragraph.Tone, paragraph.Text, width)...)
			continue
		}
		tone := themes.Muted
		if paragraph.Typed {
			tone = themes.Accent
		}
		label := Line{Text(tone, paragraph.Label)}.ClipMiddle(labelWidth)
		for _, line := range Wrap(paragraph.Tone, paragraph.Text, width-labelWidth-2) {
			lines, label = append(lines, append(label.Fit(labelWidth+2), line...)), nil
		}
	}
	return lines
}

// String is the document as plain text, for the clipboard.
func (d Document) String() string {
	var text strings.Builder
	for _, paragraph := range d {
		if paragraph.Label != "" {
			text.WriteString(paragraph.Label + ": ")
		}
		text.WriteString(paragraph.Text + "\n")
	}
	return text.String()
}
