package content

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
)

// Reader says how bodies are read. The zero Reader knows the formats that need no settings.
type Reader struct {
	// As is the format that the operator chose, if any.
	As      *Format
	Formats []*Format
	// Place is where the messages are, for the Formats that claim one.
	Place Place
	// CCSID, unless 0, is the character set of an IBM MQ body, whatever the message says.
	CCSID int32
}

// Read takes off MQ's headers, then wrappers in any order, and decodes what is inside.
func (r Reader) Read(message backend.Message) *Content {
	c := &Content{Data: message.Body, reader: r, message: message, spent: new(budget)}
	if md, isMQ := mqmsg.Describe(message); isMQ && c.readMQ(md) {
		return c
	}
	beforeWrappers := c.Err
	c.unwrap()
	c.Chosen = cmp.Or(r.As, c.claimant())
	if c.Chosen != nil && PastLimit(c.Err) {
		c.misfit = fmt.Errorf("it cannot be read as %s: %w", c.Chosen, c.Err)
	} else if c.Chosen != nil {
		c.readChosen()
	}
	if c.Tree != nil && c.misfit == nil {
		c.Err = beforeWrappers // fields may start as a wrapper does, by chance
	}
	c.recognise()
	return c
}

// Claimant is the format with the strongest claim to a place, or nil.
func (r Reader) Claimant(place Place) (best *Format) {
	strongest := 0
	for _, format := range r.Formats {
		if format.Claims == nil {
			continue
		}
		if claim := format.Claims(place); claim > strongest {
			best, strongest = format, claim
		}
	}
	return best
}

// claimant is the format of the message's queue or topic, or else of the one that it came from.
func (c *Content) claimant() *Format {
	if len(c.reader.Formats) == 0 {
		return nil
	}
	here := c.reader.Place
	source, _, _ := strings.Cut(DeadLetterSource(&c.message), "@") // MQ adds the queue manager
	places := []Place{
		{Queue: here.Queue}, {Topic: c.message.Details.Get(backend.TopicDetail).String()},
		{Topic: here.Topic}, {Queue: source},
	}
	if c.Envelope != nil {
		places = append(places, Place{Topic: c.Envelope.TopicARN[strings.LastIndex(c.Envelope.TopicARN, ":")+1:]})
	}
	for _, place := range slices.DeleteFunc(places, func(p Place) bool { return p == Place{} }) {
		place.Context = here.Context
		if best := c.reader.Claimant(place); best != nil {
			return best
		}
	}
	return nil
}

// unwrap tries the wrappers in order, and starts again inside each.
func (c *Content) unwrap() {
	for slices.ContainsFunc(wrappers, c.takeOff) {
	}
}

func (c *Content) takeOff(wrapper *Format) bool {
	taken, err := c.tryOff(wrapper)
	if err != nil {
		c.fail(fmt.Errorf("%s not unwrapped: %w", wrapper, err))
	}
	return taken
}

func (c *Content) tryOff(wrapper *Format) (bool, error) {
	inner, err := wrapper.Unwrap(c)
	switch {
	case err != nil || inner == nil:
		return false, err
	case c.depth >= maxLayers:
		return false, errTooManyLayers
	}
	// A trial reading shares these lists with the one that it was copied from.
	c.Layers, c.outer = append(slices.Clip(c.Layers), wrapper), append(slices.Clip(c.outer), c.Data)
	c.Data, c.Unwrapped, c.depth, c.format = inner, true, c.depth+1, nil
	return true, nil
}

// readChosen also looks inside base64, which only the format can tell from other text.
func (c *Content) readChosen() {
	direct, wrapped := *c, *c
	if c.Chosen.Raw {
		direct.unconvert()
	}
	trials := []*Content{&direct}
	if taken, _ := wrapped.tryOff(anyBase64); taken && len(wrapped.Data) > 0 {
		// A short word is no base64 of noise to a format that could be given text, and might accept anything.
		if c.Chosen.Binary || len(c.Data) >= minBase64Text || bytes.Contains(c.Data, []byte("=")) ||
			Detect(wrapped.Data) != Binary {
			trials = append(trials, &wrapped)
		}
	}
	if c.Chosen.Binary {
		slices.Reverse(trials)
	}
	for _, trial := range trials {
		trial.misfit = trial.decodeChosen()
		if trial.misfit == nil {
			*c = *trial
			return
		} else if errors.Is(trial.misfit, ErrNoVerdict) {
			trials[0] = trial
			break
		}
	}
	// Text that only might be base64 stays as it is.
	first := trials[0]
	if first.Tree != nil {
		*c = *first
	}
	c.misfit = fmt.Errorf("it does not fit %s: %w", c.Chosen, first.misfit)
	c.fail(c.misfit)
}

// ErrNoVerdict marks the error of a format that could not do its work, which says nothing of the body.
var ErrNoVerdict = errors.New("the format gave no verdict")

var errOtherFormat = errors.New("it is something else")

func (c *Content) decodeChosen() (err error) {
	switch format := c.Chosen; {
	case format.Check != nil:
		return format.Check(c)
	case format.Unwrap != nil:
		var taken bool
		if taken, err = c.tryOff(format); taken {
			return nil
		}
	default:
		if c.Tree, err = format.Decode(c); c.Tree != nil {
			c.format = format
			return err
		}
	}
	return cmp.Or(err, errOtherFormat)
}

// recognise tries the formats that can tell their own bytes. What misses its chosen format is not guessed at.
func (c *Content) recognise() {
	for _, formats := range [][]*Format{c.reader.Formats, selfEvident} {
		for _, format := range formats {
			if c.Tree != nil || format.Claims != nil || format.Decode == nil || format == c.Chosen ||
				format.Guess && c.Chosen != nil {
				continue
			}
			tree, err := format.Decode(c)
			c.fail(err)
			if tree != nil {
				c.Tree, c.format = tree, format
			}
		}
	}
}

// selfEvident are the formats with fields that need no settings.
var selfEvident = []*Format{Tibrv, Protobuf}
