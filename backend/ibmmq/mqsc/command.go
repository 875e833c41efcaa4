// Package mqsc is MQ's command language as data: commands that no name or value
// can change, and replies in one shape whichever transport brought them.
package mqsc

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"qdesk/backend"
	"qdesk/codec/mq"
)

// Commander is what a transport offers for administration. Its error is for a
// command that did not get through; one that MQ refused is a Reply with Failures.
type Commander interface {
	// Run runs a command. A DISPLAY asks for all attributes.
	Run(ctx context.Context, command Command) (Reply, error)
	// RunText runs one command as the operator typed it, and fills in Reply.Text.
	RunText(ctx context.Context, text string) (Reply, error)
}

// Command is one command. Verb, Qualifier and keys are lower-case keywords.
type Command struct {
	Verb, Qualifier string
	// Name is empty for the queue manager itself.
	Name   string
	Params []Param
}

// ParamKind says how a value is written.
type ParamKind int

// The kinds of value.
const (
	// Quoted text keeps its case, and may be anything printable.
	Quoted ParamKind = iota
	// Word is one of MQ's own keywords, such as DISABLED.
	Word
	Number
	// Flag has no value, such as PURGE.
	Flag
)

// Param is one attribute or option of a command.
type Param struct {
	Key   string
	Kind  ParamKind
	Value string
}

// IsDisplay reports whether the command changes nothing.
func (c Command) IsDisplay() bool { return c.Verb == "display" }

var keyword = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// Validate refuses whatever could be read as more than it is. Both transports call it.
func (c Command) Validate() error {
	params := append([]Param{{"verb", Word, c.Verb}, {"qualifier", Word, c.Qualifier}, {"name", Quoted, c.Name}},
		c.Params...)
	for _, param := range params {
		_, notNumber := strconv.ParseInt(param.Value, 10, 32)
		switch {
		case !keyword.MatchString(param.Key):
			return backend.Errorf(backend.Invalid, "%q is not an MQSC keyword", param.Key)
		case param.Kind == Word && !keyword.MatchString(param.Value):
			return backend.Errorf(backend.Invalid, "%s must be one word, not %q", param.Key, param.Value)
		case param.Kind == Number && notNumber != nil:
			return backend.Errorf(backend.Invalid, "%s must be a whole number, not %q", param.Key, param.Value)
		case strings.ContainsFunc(param.Value, unicode.IsControl):
			return backend.Errorf(backend.Invalid, "%s cannot hold a control character", param.Key)
		}
	}
	return nil
}

// Text is the command as runmqsc takes it.
func (c Command) Text() (string, error) {
	if err := c.Validate(); err != nil {
		return "", err
	}
	text := strings.ToUpper(c.Verb + " " + c.Qualifier)
	if c.Name != "" {
		text += "(" + quote(c.Name) + ")"
	}
	for _, param := range c.Params {
		text += " " + strings.ToUpper(param.Key)
		switch param.Kind {
		case Quoted:
			text += "(" + quote(param.Value) + ")"
		case Word, Number:
			text += "(" + strings.ToUpper(param.Value) + ")"
		}
	}
	if c.IsDisplay() {
		text += " ALL"
	}
	return text, nil
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Reply is what a command gave. It may have both rows and failures, as when one queue of many is damaged.
type Reply struct {
	// Rows has one object each, by lower-case keyword. A whole number is a number,
	// a blank value is unknown, and a keyword without a value, such as SHARE, is true.
	Rows     []backend.Fields
	Failures []Failure
	// Text is the lines that MQ printed, where it printed any.
	Text []string
}

// Failure is one refusal within a reply. Reason is the item's own, not the wrapper 3008, where MQ gives one.
type Failure struct {
	Reason  mq.Reason
	Message string
}

// objectName has no room for a wildcard, so a command on one name reaches one object.
var objectName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9._/%]{1,48}$`) })

// IsName reports whether text can name a queue, queue manager, channel or topic object.
func IsName(text string) bool { return objectName().MatchString(text) }

// CheckName refuses what cannot be a name. Kind is the object, such as "queue".
func CheckName(kind, name string) error {
	if IsName(name) {
		return nil
	}
	return backend.Errorf(backend.Invalid, "%q cannot be the name of an IBM MQ %s", name, kind).
		WithHint("a name has up to 48 letters, digits and . _ / %%, and no wildcard")
}
