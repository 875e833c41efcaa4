package backend

import (
	"strconv"
	"time"
)

// OptionType says how an option's text is read.
type OptionType int

// The option types.
const (
	TextOption OptionType = iota
	IntOption
	BoolOption
	DurationOption
	// ListOption is text that may be given several times.
	ListOption
	// QueueOption is the name of a queue of the same context.
	QueueOption
)

// Option is a setting of a queue or topic that a driver offers.
type Option struct {
	// Name is the flag's name, such as "max-message-size".
	Name string
	Type OptionType
	Help string
	// CreateOnly options cannot be changed afterwards.
	CreateOnly bool
	// SetOnly options have no meaning at creation.
	SetOnly bool
}

// Options are the options that the operator gave, each with its values as
// text. The core has checked them against their types, and durations are in
// Go's form.
type Options map[string][]string

// Text returns an option's last value, and whether it was given.
func (o Options) Text(name string) (string, bool) {
	values := o[name]
	if len(values) == 0 {
		return "", false
	}
	return values[len(values)-1], true
}

// Int returns an IntOption.
func (o Options) Int(name string) (int64, bool) {
	text, given := o.Text(name)
	n, _ := strconv.ParseInt(text, 10, 64)
	return n, given
}

// Bool returns a BoolOption.
func (o Options) Bool(name string) (value, given bool) {
	text, given := o.Text(name)
	return text == "true", given
}

// Duration returns a DurationOption.
func (o Options) Duration(name string) (time.Duration, bool) {
	text, given := o.Text(name)
	d, _ := time.ParseDuration(text)
	return d, given
}
