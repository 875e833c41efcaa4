package mqsc

import (
	"regexp"
	"sync"

	"qdesk/backend"
)

// objectName has no room for a wildcard, so a command on one name reaches one object.
var objectName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9._/%]{1,48}$`) })

// IsName reports whether text can name a queue, queue manager, channel or topic object.
func IsName(text string) bool { return objectName().MatchString(text) }

// CheckName refuses what cannot be a name. Kind is the object, such as "queue".
func CheckName(kind, name string) error {
	if IsName(name) {
		return nil
	}
	return backend.Errorf(backend.Invalid, "%q cannot be the name of an IBM MQ %s", name, kind).
		WithHint("a name has up to 48 letters, digits and . _ / %%, and no wildcard")
}
