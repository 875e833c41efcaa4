package formats

import (
	"crypto/sha256"
	"errors"

	"qdesk/messages/content"
)

// exitTryAgain is EX_TEMPFAIL of sysexits.h.
const exitTryAgain = 75

// trouble is a run of a converter that gave no verdict on the body.
type trouble struct {
	why error
	// said is its standard error, which may quote the body.
	said   string
	forget func()
}

func (t *trouble) Error() string { return t.why.Error() + t.said }
func (t *trouble) Unwrap() error { return t.why }

func (*trouble) Is(target error) bool { return target == content.ErrNoVerdict }

// Retryable returns, for an error that may pass and says nothing of the body, its cause in words that quote no
// body. The next reading of that body then runs the converter again. For any other error it returns nil.
func Retryable(err error) error {
	passing, is := errors.AsType[*trouble](err)
	if !is {
		return nil
	}
	if passing.forget != nil {
		passing.forget()
	}
	return passing.why
}

func (c *conversions) forget(key [sha256.Size]byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.results, key)
}
