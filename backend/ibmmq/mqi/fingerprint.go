package mqi

import "hash/maphash"

// fingerprint tells apart messages that share an id, which MQ allows.
type fingerprint uint64

var seed = maphash.MakeSeed()

func (m stored) fingerprint() fingerprint {
	m.descriptor.Expiry, m.descriptor.BackoutCount = 0, 0 // these change while a message waits
	var hash maphash.Hash
	hash.SetSeed(seed)
	maphash.WriteComparable(&hash, m.descriptor)
	_, _ = hash.Write(m.data) // it cannot fail
	return fingerprint(hash.Sum64())
}
