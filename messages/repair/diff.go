package repair

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"github.com/rogpeppe/go-internal/diff"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/messages/content"
)

// A diff is for reading in a dialog.
const (
	maxDiffLines     = 200
	maxDiffLineBytes = 1000
	maxDiffedBytes   = 2 << 20
)

// Diff is a unified diff of the attributes and of the body: as it is decoded or, where that shows no change, as stored.
func Diff(reader content.Reader, before, after backend.Message) []string {
	var lines []string
	if was, is := content.AttributesLine(before), content.AttributesLine(after); was != is {
		lines = append(lines, "-attributes: "+was, "+attributes: "+is)
	}
	if destination := mqmsg.Destination(before); destination != "" && mqmsg.Destination(after) == "" {
		lines = append(lines, "-dead-letter header, for "+destination)
		before, _, _ = mqmsg.Revive(before) // the header has been read
	}
	lines = append(lines, diffBodies(reader.Read(before), reader.Read(after))...)
	if more := len(lines) - maxDiffLines; more > 0 {
		lines = append(lines[:maxDiffLines], "… and "+english.Plural(more, "more line", ""))
	}
	for i, line := range lines {
		if len(line) > maxDiffLineBytes {
			lines[i] = strings.ToValidUTF8(line[:maxDiffLineBytes], "") + "…"
		}
	}
	return lines
}

func diffBodies(before, after *content.Content) []string {
	was, is := before.Message().Body, after.Message().Body
	// MQ keeps attributes in the body's headers, and their change has been shown.
	if before.MQ != nil && after.MQ != nil &&
		content.AttributesLine(before.Message()) != content.AttributesLine(after.Message()) {
		was, is = before.MQ.Body, after.MQ.Body
	}
	if bytes.Equal(was, is) {
		return nil
	}
	var lines []string
	wasDraft, wasErr := before.Draft()
	isDraft, isErr := after.Draft()
	if wasErr == nil && isErr == nil && !bytes.Equal(wasDraft.Text, isDraft.Text) {
		was, is = wasDraft.Text, isDraft.Text
		if before.Steps() != after.Steps() {
			lines = []string{"-read as: " + before.Steps(), "+read as: " + after.Steps()}
		}
	}
	return slices.Concat(lines, diffTexts(was, is))
}

func diffTexts(before, after []byte) []string {
	if max(len(before), len(after)) > maxDiffedBytes {
		return []string{fmt.Sprintf("-a body of %d bytes", len(before)), fmt.Sprintf("+a body of %d bytes", len(after))}
	}
	was, is := string(before), string(after)
	if !utf8.Valid(before) || !utf8.Valid(after) {
		was, is = hex.Dump(before), hex.Dump(after)
	}
	lines := strings.Split(strings.TrimSuffix(string(diff.Diff("original", []byte(was+"\n"), "edited", []byte(is+"\n"))),
		"\n"), "\n")
	return lines[1:] // the first is a command line
}

// Preview is what a change would do to one message: its diff, or why there is none.
func (c Change) Preview(message backend.Message) []string {
	changed, err := c.Apply(message)
	switch {
	case err != nil:
		return []string{fmt.Sprintf("message %s stays: %s", message.ID, backend.Tell(err))}
	case !Differs(message, changed):
		return []string{fmt.Sprintf("message %s does not change", message.ID)}
	}
	isFileName := func(line string) bool { return line == "--- original" || line == "+++ edited" }
	return append([]string{"message " + message.ID + ":"},
		slices.DeleteFunc(Diff(c.Reader, message, changed), isFileName)...)
}
