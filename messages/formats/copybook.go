package formats

import "qdesk/messages/content"

func newCopybook(Settings, string) *content.Format { panic("to be written") }

func checkCopybook(Settings) error { return nil }
