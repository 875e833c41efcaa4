package formats

import "qdesk/messages/content"

func newProtobuf(Settings, string) *content.Format { panic("to be written") }
