package trash

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	defaultMaxAge       = 7 * 24 * time.Hour
	defaultMaxSize Size = 1 << 30
)

// Limits are the `trash` settings. A zero value stands for the default.
type Limits struct {
	// MaxAge is how long an entry is kept after its last message.
	MaxAge time.Duration `yaml:"max_age" safety:"true"`
	// MaxSize bounds all entries together. Only copies of what get, receive and request printed make room.
	MaxSize Size `yaml:"max_size" safety:"true"`
}

// OrDefaults fills in the limits that were left out.
func (l Limits) OrDefaults() Limits {
	return Limits{MaxAge: cmp.Or(l.MaxAge, defaultMaxAge), MaxSize: cmp.Or(l.MaxSize, defaultMaxSize)}
}

// Size is a number of bytes, written as 1GiB, 500MB or 4096.
type Size int64

// UnmarshalText refuses 0, which would read as either no trash or no limit.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n == 0 || n > math.MaxInt64 {
		return fmt.Errorf("%q is not a size above zero, such as 500MB or 1GiB", text)
	}
	*s = Size(n)
	return nil
}

func (s Size) String() string { return humanize.IBytes(uint64(s)) }
