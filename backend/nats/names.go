package nats

import (
	"fmt"
	"hash/crc32"
	"net/url"
	"strings"

	"qdesk/backend"
	"qdesk/codec/subject"
)

// encodeName makes any text one token that is legal in a stream name, a
// consumer name, a subject and a KV key. Other bytes than letters, digits,
// - and _ become =XX.
func encodeName(name string) string {
	var encoded strings.Builder
	for _, b := range []byte(name) {
		if 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '-' || b == '_' {
			encoded.WriteByte(b)
		} else {
			fmt.Fprintf(&encoded, "=%02X", b)
		}
	}
	return encoded.String()
}

// decodeName undoes encodeName. A token that someone else made is returned as it is.
func decodeName(token string) string {
	name, err := url.PathUnescape(strings.ReplaceAll(token, "=", "%"))
	if err != nil {
		return token
	}
	return name
}

// folderName names a stream or a consumer. The server makes a folder of it, so
// a checksum keeps "orders" and "ORDERS" apart where the file system ignores case.
func folderName(prefix, name string) string {
	return fmt.Sprintf("%s%s_%08x", prefix, encodeName(name), crc32.ChecksumIEEE([]byte(name)))
}

// A space is legal in a Rendezvous subject, and ends a NATS one.
var (
	subjectEscaper   = strings.NewReplacer("%", "%25", " ", "%20")
	subjectUnescaper = strings.NewReplacer("%25", "%", "%20", " ")
)

// escapeSubject spells a valid Rendezvous subject or pattern as NATS tokens, element for element.
func escapeSubject(rendezvous string) string { return subjectEscaper.Replace(rendezvous) }

// unescapeSubject undoes escapeSubject.
func unescapeSubject(tokens string) string { return subjectUnescaper.Replace(tokens) }

// checkLiteral refuses, as Invalid, what cannot be sent on. NATS itself would accept a wildcard.
func checkLiteral(literal string) error { return invalidSubject(subject.ValidateLiteral(literal)) }

// checkPattern refuses, as Invalid, what cannot be listened on.
func checkPattern(pattern string) error { return invalidSubject(subject.ValidatePattern(pattern)) }

func invalidSubject(err error) error {
	if err == nil {
		return nil
	}
	return backend.Errorf(backend.Invalid, "%w", err).WithHint("a subject is words separated by dots, such as ORDERS.NEW")
}
