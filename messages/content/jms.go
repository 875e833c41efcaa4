package content

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"qdesk/codec/mq"
)

var jmsKinds = map[string]Kind{
	"boolean": Bool, "i1": Number, "i2": Number, "i4": Number, "i8": Number, "int": Number, "r4": Number, "r8": Number,
}

// encodeJMS keeps the type of each member of a map or a stream.
func encodeJMS(c *Content, value any) ([]byte, error) {
	changes, err := c.Tree.Changes(value)
	if err != nil {
		return nil, err
	}
	members := make([]mq.JMSChange, len(changes))
	for i, change := range changes {
		member := mq.Property{Name: change.Name, Type: jmsTypeOf(change.Value)}
		if change.From >= 0 && !c.MQ.Members[change.From].Null {
			member = c.MQ.Members[change.From]
		}
		member.Null = change.Value == nil
		if member.Null {
			member.Value = ""
		} else if !change.Same {
			member.Value, err = ScalarText(change.Value)
			if err = errors.Join(err, member.CheckValue()); err != nil {
				return nil, fmt.Errorf("%s: %w", member.Name, err)
			}
		}
		members[i] = mq.JMSChange{From: change.From, Same: change.Same, Member: member}
	}
	text, err := mq.ChangeJMSBody(string(c.Data), members)
	return []byte(text), err
}

func jmsTypeOf(value any) string {
	switch value := value.(type) {
	case bool:
		return "boolean"
	case json.Number:
		if _, err := strconv.ParseInt(string(value), 10, 64); errors.Is(err, strconv.ErrSyntax) {
			return "r8"
		}
		return "i8"
	}
	return ""
}
