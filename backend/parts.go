package backend

import "github.com/dustin/go-humanize/english"

// The details that are parts of a message, and so go with it wherever they can.
const (
	TraceHeaderDetail = "trace_header"
	DescriptorDetail  = "mqmd"
)

// Parts is a set of the things that a message carries beside its body.
type Parts uint8

// The parts.
const (
	AttributesPart Parts = 1 << iota
	GroupPart
	TracePart
	DescriptorPart

	AllParts = AttributesPart | GroupPart | TracePart | DescriptorPart
)

// Parts are those that the message has.
func (m Message) Parts() (parts Parts) {
	if len(m.Attributes) > 0 {
		parts |= AttributesPart
	}
	if m.GroupID != "" {
		parts |= GroupPart
	}
	if m.Details.Get(TraceHeaderDetail).Known() {
		parts |= TracePart
	}
	if m.Details.Get(DescriptorDetail).Known() {
		parts |= DescriptorPart
	}
	return parts
}

// String lists the parts, as in "attributes and trace header".
func (p Parts) String() string {
	var names []string
	for i, name := range []string{"attributes", "group", "trace header", "MQ descriptor"} {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return english.WordSeries(names, "and")
}

// Drops is the one account of what a system cannot carry, for transfers, commands and nodes alike.
type Drops struct {
	// Queue and Topic are what a message loses when it is sent to one.
	Queue, Topic Parts
	// Why is a clause for the operator, such as "SQS has no place for them".
	Why string
}
