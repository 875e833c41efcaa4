package safetext

import "strings"

// MarkdownCode returns text as a code span on one line. Unlike a backslash, that
// also keeps an address from becoming a link and a name from becoming a mention.
func MarkdownCode(text string) string {
	text = Line(text)
	longest, run := 0, 0
	for _, char := range []byte(text) {
		run++
		if char != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	// A reader takes one space off each end.
	if text == "" || strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}
	fence := strings.Repeat("`", longest+1)
	return fence + text + fence
}
