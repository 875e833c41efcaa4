package formats

import "qdesk/messages/content"

func newCSV(Settings, string) *content.Format { panic("to be written") }

func checkCSV(Settings) error { return nil }
