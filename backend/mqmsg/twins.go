package mqmsg

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/codec/mq"
)

// MQ lets messages on one queue share a message id. A browse gives each of these twins an ID of its own:
// MSGID-MARK, where the mark stands for its content, and MSGID-MARK-2 and so on for its exact copies.
const (
	msgIDLength = 2 * len(mq.ID{})
	markLength  = 12
)

// MsgID is an ID without a twin's mark. Any other ID, of any system, comes back as it is.
func MsgID(id string) string {
	if msgID, _, _ := strings.Cut(id, "-"); len(msgID) == msgIDLength {
		return msgID
	}
	return id
}

// Digest tells twins apart. It is the same for each reading of one message.
func Digest(m backend.Message) string {
	md, _, _ := descriptorOf(m)       // details that are not MQ's match no message that was read
	md.Expiry, md.BackoutCount = 0, 0 // these change while a message waits
	hash := sha256.New()
	correlation := m.Details.Get(TextCorrelationDetail).String()
	_, _ = fmt.Fprintf(hash, "%q %x %q %q ", MsgID(m.ID), md.Bytes(), correlation, m.Attributes)
	hash.Write(m.Body)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func markedID(m backend.Message) string { return MsgID(m.ID) + "-" + Digest(m)[:markLength] }

// Twins counts the IDs that one browse has given.
type Twins map[string]int

// ID names a message that shares its message id.
func (t Twins) ID(m backend.Message) string {
	id := markedID(m)
	if t[id]++; t[id] > 1 {
		return fmt.Sprintf("%s-%d", id, t[id])
	}
	return id
}

// AnswerTo makes twins answer to the IDs that an earlier browse gave, though some have come or gone since. Each ID
// goes to one message, and its other twins are left out. An ID without a mark is an error if several messages have it.
func AnswerTo(ids []string, browse iter.Seq2[backend.Message, error]) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		// Exact copies stand for each other, so open has their IDs under one key.
		open, asked := map[string][]string{}, map[string]bool{}
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			key := id[:min(len(id), len(MsgID(id))+len("-")+markLength)]
			open[key], asked[MsgID(id)] = append(open[key], id), true
		}
		for m, err := range browse {
			if key := MsgID(m.ID); err == nil && asked[key] {
				if len(open[key]) == 0 {
					key = markedID(m)
				} else if key != m.ID {
					yield(backend.Message{}, errShared(m.ID))
					return
				}
				if len(open[key]) == 0 {
					continue
				}
				m.ID, open[key] = open[key][0], open[key][1:]
			}
			if !yield(m, err) {
				return
			}
		}
	}
}

// SharedIDError refuses an ID that does not say which of several messages is meant.
type SharedIDError struct{ error }

func (e SharedIDError) Unwrap() error { return e.error }

func errShared(twin string) error {
	return SharedIDError{backend.Errorf(backend.Invalid, "several messages have the id %s", MsgID(twin)).
		WithHint("queue browse and find show each with an id of its own, such as %s", twin)}
}
