package formats

import (
	"fmt"
	"strings"
	"time"
)

// avroClock shows a count since 1970 or midnight as ISO 8601, in UTC and of one width, so that text sorts as time does.
type avroClock struct {
	kind, layout string
	unit         time.Duration
	// first and last are the seconds that the layout can spell.
	first, last int64
}

const (
	avroDay                  = 24 * time.Hour
	avroYear0, avroYear10000 = -62167219200, 253402300800
)

// avroClockOf is nil for another logical type.
func avroClockOf(logicalType string) *avroClock {
	if logicalType == "date" {
		return &avroClock{"int", time.DateOnly, avroDay, avroYear0, avroYear10000 - 1}
	}
	for _, unit := range []struct {
		name, timeKind, fraction string
		length                   time.Duration
	}{
		{"millis", "int", ".000", time.Millisecond},
		{"micros", "long", ".000000", time.Microsecond},
		{"nanos", "", ".000000000", time.Nanosecond},
	} {
		clock := &avroClock{"long", "2006-01-02T15:04:05" + unit.fraction, unit.length, avroYear0, avroYear10000 - 1}
		switch logicalType {
		case "time-" + unit.name:
			return &avroClock{unit.timeKind, time.TimeOnly + unit.fraction, unit.length, 0, int64(avroDay/time.Second) - 1}
		case "timestamp-" + unit.name:
			clock.layout += "Z07:00"
			return clock
		case "local-timestamp-" + unit.name:
			return clock
		}
	}
	return nil
}

func (c *avroClock) time(count int64) time.Time {
	if c.unit == avroDay {
		return time.Unix(count*int64(avroDay/time.Second), 0).UTC()
	}
	perSecond := int64(time.Second / c.unit)
	return time.Unix(count/perSecond, count%perSecond*int64(c.unit)).UTC()
}

// format has no text for a count past the years 0 to 9999, such as the largest long for "never", or without a clock.
func (c *avroClock) format(count int64) (text string, isTime bool) {
	if c == nil {
		return "", false
	}
	t := c.time(count)
	if t.Unix() < c.first || t.Unix() > c.last {
		return "", false
	}
	return t.Format(c.layout), true
}

// parse takes any number of decimals, and any offset where there is a zone.
func (c *avroClock) parse(text string) (int64, error) {
	t, err := time.Parse(c.lenientLayout(), text)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a time such as %s", text, c.example())
	}
	if c.first == 0 {
		t = t.AddDate(1970, 0, 0) // a time of day is parsed into the year 0
	}
	count := t.Unix() / int64(avroDay/time.Second)
	if c.unit != avroDay {
		count = t.Unix()*int64(time.Second/c.unit) + int64(t.Nanosecond())/int64(c.unit)
	}
	if !c.time(count).Equal(t) {
		return 0, fmt.Errorf("%.40q is out of range, or finer than %s", text, c.unit)
	}
	return count, nil
}

func (c *avroClock) lenientLayout() string {
	seconds, rest, _ := strings.Cut(c.layout, ".")
	return seconds + strings.TrimLeft(rest, "0")
}

func (c *avroClock) example() string {
	return time.Date(2025, time.December, 31, 23, 59, 0, 0, time.UTC).Format(c.layout)
}
