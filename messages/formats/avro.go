package formats

import "qdesk/messages/content"

func newAvro(Settings, string) *content.Format { panic("to be written") }
