package host

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"qdesk/backend"
)

// quoted matches what a parser may have taken from a body: a value in quotes, or a number that is too large.
// It matches the name of a field too, which says where the fault is and stays.
var quoted = regexp.MustCompile(`field "[^"]*":|"(?:[^"\\]|\\.)+"|\S*\d\S* does not fit`)

// withoutContent takes out of a parser's error whatever it quotes of the body, since the error goes to the shared log.
func withoutContent(err error, body []byte) error {
	if err == nil {
		return nil
	}
	described := backend.Describe(err)
	described.Message = quoted.ReplaceAllStringFunc(described.Message, func(quote string) string {
		if strings.HasSuffix(quote, "does not fit") {
			return "the number does not fit"
		}
		if text, err := strconv.Unquote(quote); err == nil && bytes.Contains(body, []byte(text)) {
			return `"…"`
		}
		return quote
	})
	return described
}
