package views

import (
	"strings"

	"qdesk/admin"
	"qdesk/themes"
	"qdesk/ui"
)

// markdownPage is the Markdown that an invocation showed, or nil.
// It stays as written, so that a copy of it is Markdown.
func (inv *invocation) markdownPage() (text ui.Document) {
	for _, result := range inv.objects {
		pages, _ := admin.Items[admin.Page](result)
		if len(pages) == 0 || pages[0].Format != admin.Markdown {
			continue
		}
		for line := range strings.Lines(pages[0].Text) {
			paragraph := ui.Paragraph{Text: strings.TrimSuffix(line, "\n")}
			if strings.HasPrefix(line, "#") {
				paragraph.Tone = themes.Strong
			} else if strings.HasPrefix(line, "**") {
				paragraph.Tone = themes.Bad
			}
			text = append(text, paragraph)
		}
	}
	return text
}
