package formats

import "qdesk/messages/content"

func newJSON(Settings, string) *content.Format { panic("to be written") }
