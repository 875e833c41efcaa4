// Package repair changes messages: their decoded bodies, their attributes, and either on the way to a destination.
package repair

import (
	"bytes"
	"slices"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/messages/content"
	"qdesk/messages/search"
)

// Change is what is done to each message. It is safe for concurrent use.
type Change struct {
	Reader content.Reader
	// Rewrite may be nil.
	Rewrite *search.Rewrite
	// Set are attributes to add or replace, and Remove the names of those to leave out.
	Set    []backend.Attribute
	Remove []string
	// Strip takes IBM MQ's dead-letter header off, and refuses a message that has none.
	Strip bool
}

// IsNone reports whether the change leaves every message as it is.
func (c Change) IsNone() bool { return c.Rewrite == nil && len(c.Set)+len(c.Remove) == 0 && !c.Strip }

// Apply returns the changed copy. An Invalid error says why this one message cannot be changed.
func (c Change) Apply(message backend.Message) (backend.Message, error) {
	// The header comes off last, since the queue that it names may choose the body's format.
	changed, err := c.edit(message)
	if err != nil || !c.Strip {
		return changed, err
	}
	revived, destination, err := mqmsg.Revive(changed)
	if err == nil && destination == "" {
		err = backend.Errorf(backend.Invalid, "it has no dead-letter header that names a queue")
	}
	revived.ID = message.ID
	return revived, err
}

func (c Change) edit(message backend.Message) (_ backend.Message, err error) {
	if c.Rewrite != nil {
		if message.Body, err = c.Rewrite.Apply(c.Reader.Read(message)); err != nil {
			return message, err
		}
	}
	if len(c.Set)+len(c.Remove) == 0 {
		return message, nil
	}
	message.Attributes = slices.DeleteFunc(slices.Clone(message.Attributes), func(a backend.Attribute) bool {
		return slices.Contains(c.Remove, a.Name)
	})
	for _, attribute := range c.Set {
		if i := slices.IndexFunc(message.Attributes, func(a backend.Attribute) bool {
			return a.Name == attribute.Name
		}); i >= 0 {
			message.Attributes[i] = attribute
		} else {
			message.Attributes = append(message.Attributes, attribute)
		}
	}
	return mqmsg.ChangeProperties(message, c.Set, c.Remove)
}

// Differs reports whether a change did anything.
func Differs(before, after backend.Message) bool {
	return !bytes.Equal(before.Body, after.Body) ||
		!slices.EqualFunc(before.Attributes, after.Attributes, func(a, b backend.Attribute) bool {
			return a.Name == b.Name && a.Type == b.Type && bytes.Equal(a.Value, b.Value)
		})
}
