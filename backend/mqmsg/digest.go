package mqmsg

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"qdesk/backend"
)

// TextCorrelationDetail holds a JMS correlation id that is free text.
const TextCorrelationDetail = "jms_correlation_id"

// Digest tells apart messages that share an id, which MQ allows. It is the same for each reading of one message.
func Digest(m backend.Message) string {
	md, _, _ := descriptorOf(m)       // details that are not MQ's match no message that was read
	md.Expiry, md.BackoutCount = 0, 0 // these change while a message waits
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q %x %q %q ", m.ID, md.Bytes(), m.Details.Get(TextCorrelationDetail).String(), m.Attributes)
	hash.Write(m.Body)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
