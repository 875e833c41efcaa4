package mq

import (
	"regexp"
	"strings"
	"sync"
)

// RFH is an MQRFH of version 1, as queued publish and subscribe uses.
type RFH struct {
	Content
	Flags int32
	// NameValues is names and values in turn, between blanks. One that holds a blank or a quote is quoted.
	NameValues string
}

func parseRFH(data []byte, ccsid int32) (h RFH, rest []byte, err error) {
	r, version := structRFH.open(data, ccsid)
	if version != 1 {
		r.fail("it is version %d", version)
	}
	rest = r.bound(structRFH, data)
	h.layout(r)
	h.CCSID = r.inherited(h.CCSID)
	r.number(&h.Flags)
	h.NameValues = r.padded(r.ccsid, len(r.data))
	return h, rest, structRFH.failure(r)
}

var rfhPair = sync.OnceValue(func() *regexp.Regexp {
	const word = `("(?:[^"]|"")*"|[^ "]+)`
	return regexp.MustCompile(`^ *` + word + ` +` + word + `(?: |$)`)
})

// Field is the header in words. What is not pairs is shown as it is.
func (h RFH) Field() Field {
	var pairs []Field
	rest := h.NameValues
	for {
		pair := rfhPair().FindStringSubmatch(rest)
		if pair == nil {
			break
		}
		pairs, rest = append(pairs, leaf(unquoted(pair[1]), unquoted(pair[2]))), rest[len(pair[0]):]
	}
	header := branch("RFH header", leaf("unpaired", rest), leaf("flags", unless(0, h.Flags)),
		leaf("followed_by", h.Describe()))
	header.Children = append(pairs, header.Children...)
	return header
}

func unquoted(word string) string {
	if word[0] != '"' {
		return word
	}
	return strings.ReplaceAll(word[1:len(word)-1], `""`, `"`)
}
