package mq

// The bits of a descriptor's Report that ask the queue manager for a confirmation, with or without data.
const (
	ReportArrival  = 0x0700 // COA
	ReportDelivery = 0x3800 // COD
)

// ConfirmsArrival reports whether a put of the message sends a report to its reply queue.
// A dead letter has not arrived, and nor has a message on a transmission queue.
func (d Descriptor) ConfirmsArrival() bool {
	return d.Report&ReportArrival != 0 && d.Format != FormatDead && d.Format != FormatTransmit
}

// ConfirmsDelivery reports whether a get that removes the message sends a report to its reply queue.
// On a transmission queue the request is in the header alone, where it sets off nothing.
func (d Descriptor) ConfirmsDelivery() bool {
	return d.Report&ReportDelivery != 0 && d.Format != FormatDead
}
