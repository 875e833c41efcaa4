package triage

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/codec/safetext"
	"qdesk/messages/content"
	"qdesk/messages/search"
	"qdesk/messages/triage/template"
)

const (
	// mostKeysShown is how many of a body's keys spell its shape.
	mostKeysShown = 12
	// longestExact is the longest value of --by that is taken as it is.
	longestExact = 200
)

// lead is the start of a cause, which is the same for all its messages. If mined, a template follows.
type lead struct {
	text  string
	mined bool
}

// facts are what triage knows of one message.
type facts struct {
	lead
	masked, source string
	// fields are those that may be traits.
	fields []byte
}

func exact(format string, args ...any) facts {
	return facts{lead: lead{text: safetext.Line(fmt.Sprintf(format, args...))}}
}

func mined(start, text string) facts {
	return facts{lead: lead{safetext.Line(start), true}, masked: template.Mask(text)}
}

func examine(body *content.Content, by *search.Field, misses *search.Misses) (found facts, err error) {
	message := body.Message()
	scan := scanFields(body)
	source := cmp.Or(content.DeadLetterSource(&message), scan.source)
	switch reason, text := content.DeadLetterReason(&message), scan.failure.text(); {
	case by != nil:
		found, err = factsBy(body, by, misses)
	case reason != "":
		found = exact("%s for %s", reason, maskIDs(source))
	case text != "":
		found = mined("", text)
	default:
		found = factsOfShape(body, source, scan.keys)
	}
	found.source, found.fields = source, scan.fields
	return found, err
}

// factsBy takes a single word or number as it is: whoever groups by .status wants 401 apart from 429.
func factsBy(body *content.Content, by *search.Field, misses *search.Misses) (facts, error) {
	text, err := by.Read(body, misses)
	switch {
	case errors.Is(err, search.ErrBodyPastLimit):
		return exact("(too large to search)"), nil
	case text == "":
		return exact("(no value)"), err
	case len(text) <= longestExact && !strings.ContainsAny(text, " \t\n"):
		return exact("%s", text), nil
	}
	return mined("", text), nil
}

// factsOfShape is for a message that does not say why it failed.
func factsOfShape(body *content.Content, source string, keys []string) facts {
	start := "no error given: "
	if source != "" {
		start = "no error given, from " + maskIDs(source) + ": "
	}
	message, format := body.Message(), body.Format()
	document := jsondoc.Trim(body.Data)
	switch {
	case message.Unreadable != nil:
		return exact("%sa body that cannot be read here", start)
	case body.Err != nil:
		return mined(start, body.Err.Error())
	case len(document) == 0:
		return exact("%san empty body", start)
	case format == content.Text && strings.IndexByte("{[<", document[0]) >= 0 && !startsLikeALogLine().Match(document):
		return exact("%sdamaged JSON or XML", start)
	case format == content.Text:
		return mined(start, string(document))
	case len(keys) == 0:
		return exact("%s%s", start, format)
	}
	for i, key := range keys {
		keys[i] = maskIDs(key)
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	if len(keys) > mostKeysShown {
		keys = append(keys[:mostKeysShown], "…")
	}
	return exact("%s%s {%s}", start, format, strings.Join(keys, ", "))
}

var (
	startsLikeALogLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\[[^"{\[]|<\d)`) })
	idInAName          = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9a-fA-F-]{12,}|\d{4,}`) })
)

// maskIDs keeps names that are made up for each use, such as those of reply queues, from each making a cause.
func maskIDs(name string) string {
	if !strings.ContainsAny(name, "0123456789") {
		return name
	}
	return idInAName().ReplaceAllString(name, "<id>")
}

// traitDetails are the details of a message that may tell who sent it.
var traitDetails = []string{
	"application", "user", "sender_id", "format", "ccsid", "reply_to_queue", backend.TopicDetail,
}
