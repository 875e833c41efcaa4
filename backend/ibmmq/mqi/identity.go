package mqi

import (
	"hash/maphash"
	"sync"

	"qdesk/codec/mq"
)

// fingerprint tells apart messages that share an id, which MQ allows.
type fingerprint uint64

// ambiguous stands for an id under which different messages were browsed.
const ambiguous fingerprint = 0

var seed = maphash.MakeSeed()

func (m stored) fingerprint() fingerprint {
	m.descriptor.Expiry, m.descriptor.BackoutCount = 0, 0 // these change while a message waits
	var hash maphash.Hash
	hash.SetSeed(seed)
	maphash.WriteComparable(&hash, m.descriptor)
	_, _ = hash.Write(m.data) // it cannot fail
	return fingerprint(hash.Sum64() | 1)
}

// browsedGeneration is how many of the latest ids are sure to be remembered.
const browsedGeneration = 500_000

// browsedIDs remembers which message each browsed id stood for, so that an edited one can be relocated.
type browsedIDs struct {
	mu            sync.Mutex
	recent, older map[uint64]fingerprint
}

func browsedKey(queue string, id mq.ID) uint64 {
	return maphash.Comparable(seed, struct {
		queue string
		id    mq.ID
	}{queue, id})
}

func (b *browsedIDs) add(queue string, message stored) {
	key, mark := browsedKey(queue, message.descriptor.MsgID), message.fingerprint()
	b.mu.Lock()
	defer b.mu.Unlock()
	if before, seen := b.find(key); seen && before != mark {
		mark = ambiguous
	}
	if b.recent == nil || len(b.recent) >= browsedGeneration {
		b.recent, b.older = map[uint64]fingerprint{}, b.recent
	}
	b.recent[key] = mark
}

func (b *browsedIDs) lookup(queue string, id mq.ID) (mark fingerprint, seen bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.find(browsedKey(queue, id))
}

func (b *browsedIDs) find(key uint64) (mark fingerprint, seen bool) {
	if mark, seen = b.recent[key]; !seen {
		mark, seen = b.older[key]
	}
	return mark, seen
}
