package node

import (
	"bytes"
	"regexp"
	"strconv"

	"qdesk/backend"
)

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)+"`)

// withoutContent takes out of a parser's error whatever it quotes of the body, since the error goes to the shared log.
func withoutContent(err error, body []byte) error {
	if err == nil {
		return nil
	}
	described := backend.Describe(err)
	described.Message = quoted.ReplaceAllStringFunc(described.Message, func(quote string) string {
		if text, err := strconv.Unquote(quote); err == nil && bytes.Contains(body, []byte(text)) {
			return `"…"`
		}
		return quote
	})
	return described
}
