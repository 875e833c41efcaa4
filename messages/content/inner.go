package content

import (
	"bytes"
	"slices"
	"strings"

	"qdesk/codec/jsondoc"
)

// Inner is a string of a JSON body that holds more than it shows: JSON of its own, or a wrapped text.
type Inner struct {
	*Content
	// Key is the last name before it.
	Key        string
	start, end int
}

// Inner are found by their look, and so are guesses.
func (c *Content) Inner() []Inner {
	if c.inner == nil {
		c.inner = new(c.findInner())
	}
	return *c.inner
}

func (c *Content) findInner() (found []Inner) {
	if c.Tree != nil || !startsLikeJSON(jsondoc.Trim(c.Data)) {
		return nil
	}
	var key []byte
	for start, end := range jsondoc.Strings(c.Data) {
		quoted := c.Data[start:end]
		if end < len(c.Data) && c.Data[end] == ':' {
			key = quoted
			continue
		}
		if !mayHoldMore(quoted[1:]) || startsWithAny(bytes.TrimSpace(c.Data[end:]), ":") {
			continue
		}
		if c.Format() != JSON || PastLimit(c.Err) {
			return found
		}
		if inner := c.open(jsondoc.Unquote(quoted)); inner != nil {
			found = append(found, Inner{inner, string(jsondoc.Unquote(key)), start, end})
		}
	}
	return found
}

// mayHoldMore is a quick test of a string's start, which nearly every plain string fails.
func mayHoldMore(text []byte) bool {
	if startsWithAny(text, "{[") {
		return true
	}
	if len(text) <= minBase64Text || text[8] == '-' {
		return false
	}
	for _, char := range text[:minBase64Text] {
		if letter := char | 0x20; (letter < 'a' || letter > 'z') && strings.IndexByte(`0123456789+/-_=\`, char) < 0 {
			return false
		}
	}
	return isMixedCase(text[:minBase64Text])
}

// open reads a string as a body, and returns nil if that finds nothing in it.
func (c *Content) open(text []byte) *Content {
	inner := &Content{Data: text, depth: c.depth + 1, spent: c.spent}
	inner.message.Body = text
	inner.unwrap()
	// An envelope in a string has no other place to show its topic and attributes, so it stays.
	if at := slices.Index(inner.Layers, SNS); at >= 0 {
		inner.Data, inner.Layers, inner.outer, inner.Unwrapped = inner.outer[at], inner.Layers[:at], inner.outer[:at], at > 0
	}
	holdsMore := inner.Format() == JSON || inner.Unwrapped && inner.Format() != Binary
	switch {
	case !holdsMore:
	case inner.depth > maxLayers:
		inner.fail(errTooManyLayers)
	case c.spent.opened == maxOpened:
		inner.fail(errTooManyOpened)
	default:
		c.spent.opened++
		inner.Inner()
	}
	if PastLimit(inner.Err) && !PastLimit(c.Err) {
		c.fail(inner.Err)
	}
	if !holdsMore || PastLimit(inner.Err) {
		return nil
	}
	return inner
}

// opened is Data with the value of each Inner in place of its string.
func (c *Content) opened() []byte {
	if len(c.Inner()) == 0 {
		return c.Data
	}
	var document []byte
	done := 0
	for _, inner := range c.Inner() {
		document, done = append(append(document, c.Data[done:inner.start]...), inner.asValue()...), inner.end
	}
	return append(document, c.Data[done:]...)
}

// asValue leaves XML as a text, as it would be in a string that is not wrapped.
func (i Inner) asValue() []byte {
	if i.Format() == JSON {
		return jsondoc.Trim(i.opened())
	}
	return jsondoc.AppendString(nil, i.Data)
}

// closers tell a patch how to put each Inner back into its string.
func (c *Content) closers() map[int]jsondoc.Opened {
	closers := map[int]jsondoc.Opened{}
	for _, inner := range c.Inner() {
		value, _ := jsondoc.Decode(inner.asValue())
		closers[inner.start] = jsondoc.Opened{Value: value, Close: func(value any) (string, error) {
			stored, err := inner.rewrap(View{IsText: inner.Format() != JSON, opened: true}, value)
			return string(stored), err
		}}
	}
	return closers
}
