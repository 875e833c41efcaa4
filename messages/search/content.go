package search

import (
	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/body"
	"qdesk/codec/mq"
)

// mqLayer stands for the headers and the character set of an IBM MQ message.
const mqLayer body.Layer = "MQ"

// Content is what a message holds under its wrappings. For a message from
// IBM MQ, that is the body behind its headers, in UTF-8.
func Content(message backend.Message) body.Content {
	md, isMQ := mqmsg.Describe(message)
	if !isMQ {
		return body.Unwrap(message.Body)
	}
	content := body.Unwrap(mq.Read(md, message.Body, 0).Searchable())
	content.Layers = append([]body.Layer{mqLayer}, content.Layers...)
	return content
}
