package mq

import (
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"strconv"
	"strings"
)

// ParseJMSBody reads the text of a JMS map or stream message. The old map style, which names its elements, reads too.
func ParseJMSBody(text string) ([]Property, error) {
	members, _, err := parseJMSBody(text)
	return members, err
}

func parseJMSBody(text string) ([]Property, []span, error) {
	if name := FolderName(text); name != "map" && name != "stream" {
		return nil, nil, errors.New("a JMS map or stream starts with <map> or <stream>")
	}
	return parseElements(text, func(e xml.StartElement) string {
		if e.Name.Local == "elt" {
			return attribute(e, "name")
		}
		return e.Name.Local
	})
}

// JMSChange is a member of a changed map or stream.
type JMSChange struct {
	// From is the member that it was, or -1. Same says that it has not changed.
	From   int
	Same   bool
	Member Property
}

// ChangeJMSBody gives a map or a stream other members. Those that stay keep their spelling.
func ChangeJMSBody(text string, changes []JMSChange) (string, error) {
	old, spans, err := parseJMSBody(text)
	if err != nil {
		return "", err
	}
	root := FolderName(text)
	opening, closing := "<"+root+">", "</"+root+">"
	if len(spans) > 0 {
		opening, closing = text[:spans[0].start], text[spans[len(spans)-1].end:]
	}
	namesElements := len(spans) > 0 && FolderName(text[spans[0].start:]) != "elt"
	var body strings.Builder
	for k, change := range changes {
		if k > 0 && k < len(spans) {
			body.WriteString(text[spans[k-1].end:spans[k].start])
		}
		switch member, from := change.Member, change.From; {
		case change.Same:
			body.WriteString(text[spans[from].start:spans[from].end])
		case from >= 0 && !member.Null && !old[from].Null && spans[from].contentEnd < spans[from].end:
			at := spans[from]
			body.WriteString(text[at.start:at.content] + xmlEscaper.Replace(member.Value) + text[at.contentEnd:at.end])
		case root == "stream":
			body.WriteString(member.element("elt", ""))
		case namesElements:
			err = errors.Join(err, member.check())
			body.WriteString(member.element(member.Name, ""))
		default:
			body.WriteString(member.element("elt", ` name="`+html.EscapeString(member.Name)+`"`))
		}
	}
	return opening + body.String() + closing, err
}

// CheckValue refuses a value that a reader could not take for the property's type.
func (p Property) CheckValue() (err error) {
	switch p.Type {
	case "i1", "i2", "i4", "i8":
		_, err = strconv.ParseInt(p.Value, 10, 8*int(p.Type[1]-'0'))
	case "int":
		_, err = strconv.ParseInt(p.Value, 10, 64)
	case "r4", "r8":
		_, err = strconv.ParseFloat(p.Value, 8*int(p.Type[1]-'0'))
	case "boolean":
		_, err = strconv.ParseBool(p.Value)
	case "bin.hex":
		_, err = hex.DecodeString(p.Value)
	}
	if err != nil {
		return fmt.Errorf("%.40q is not a value of the type %s", p.Value, p.Type)
	}
	return nil
}
