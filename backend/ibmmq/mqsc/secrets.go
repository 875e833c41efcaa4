package mqsc

import (
	"regexp"
	"strings"

	"qdesk/backend"
)

var (
	// secretPair is an attribute that holds a password or a key, with its value.
	secretPair = regexp.MustCompile(`(?i)(\w*(?:` + backend.SecretKeyword.String() +
		`)\w*\s*)\((?:'[^']*'|\([^'()]*\)|[^'()])*\)`)
	messageID = regexp.MustCompile(`^\s*(AMQ\d{4}|CSQ\w{4})\w?\b`)
)

func hideSecrets(text string) string { return secretPair.ReplaceAllString(text, "$1(…)") }

// Shown is the statement without its passwords. It goes term by term, so that
// what a description holds cannot put the quotes of a later password out of step.
func (s Statement) Shown() string {
	if !backend.SecretKeyword.MatchString(s.Text) {
		return s.Text
	}
	var shown strings.Builder
	plain := strings.ReplaceAll(s.Text, "\t", " ")
	for at := 0; at < len(plain); {
		length := len(term.FindString(plain[at:]))
		if length == 0 { // a statement that was parsed has only terms
			break
		}
		shown.WriteString(hideSecrets(s.Text[at : at+length]))
		at += length
	}
	return shown.String()
}

// WithoutSecrets is the reply to a statement, fit to be shown. Where the statement holds a password
// it keeps only the numbers of MQ's messages, since an error may repeat any piece of the command.
func (r Reply) WithoutSecrets(to Statement) Reply {
	mayEcho := to.Shown() != to.Text
	var kept Reply
	for _, line := range r.Text {
		if !mayEcho {
			kept.Text = append(kept.Text, hideSecrets(line))
		} else if id := messageID.FindString(line); id != "" {
			kept.Text = append(kept.Text, strings.TrimSpace(id)+" (the text is left out, as the command holds a password)")
		}
	}
	for _, failure := range r.Failures {
		if mayEcho {
			failure.Message = messageID.FindString(failure.Message)
		}
		kept.Failures = append(kept.Failures, failure)
	}
	return kept
}
