package formats

import "qdesk/messages/content"

func newCommand(Settings, string) *content.Format { panic("to be written") }

func checkCommand(Settings) error { return nil }
