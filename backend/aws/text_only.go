package aws

import "qdesk/backend"

const whyTextOnly = "SQS and SNS take only text, and no empty message"

var _, _ backend.TextOnly = (*Settings)(nil), (*conn)(nil)

// WhyTextOnly implements [backend.TextOnly].
func (*Settings) WhyTextOnly() string { return whyTextOnly }

func (*conn) WhyTextOnly() string { return whyTextOnly }
