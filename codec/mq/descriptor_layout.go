package mq

import (
	"encoding/hex"
	"fmt"
	"strings"
	"time"
)

// String gives the id as 48 hex digits.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// ParseID reads 48 hex digits in either case, with or without the "ID:" that JMS and mqweb put in front.
func ParseID(text string) (ID, error) {
	var id ID
	data, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(text), "id:"))
	if err != nil || len(data) != len(id) {
		return id, fmt.Errorf("%q is not an MQ id, which is 48 hex digits", text)
	}
	return ID(data), nil
}

// Bytes is the descriptor as a little-endian version 2 MQMD with its text in UTF-8.
func (d Descriptor) Bytes() []byte {
	w := structMD.start(2, EncodingLittleEndian, CCSIDUTF8)
	d.layout(w, 2)
	return w.data
}

// ParseDescriptor reads the MQMD at the start of data: version 1 or 2, in either byte order, ASCII or EBCDIC.
func ParseDescriptor(data []byte) (Descriptor, error) {
	d, _, err := CutDescriptor(data)
	return d, err
}

// CutDescriptor is ParseDescriptor that also returns what follows the MQMD.
func CutDescriptor(data []byte) (d Descriptor, rest []byte, err error) {
	return cutDescriptor(data, CCSIDUTF8)
}

func cutDescriptor(data []byte, ccsid int32) (Descriptor, []byte, error) {
	r, version := structMD.open(data, ccsid)
	d := NewDescriptor()
	d.layout(r, version)
	return d, r.data, structMD.failure(r)
}

func (d *Descriptor) layout(f fields, version int32) {
	for _, v := range []*int32{&d.Report, &d.MsgType, &d.Expiry, &d.Feedback, &d.Encoding, &d.CCSID} {
		f.number(v)
	}
	f.text(&d.Format, 8)
	f.number(&d.Priority)
	f.number(&d.Persistence)
	f.raw(d.MsgID[:])
	f.raw(d.CorrelID[:])
	f.number(&d.BackoutCount)
	f.text(&d.ReplyToQ, 48)
	f.text(&d.ReplyToQMgr, 48)
	f.text(&d.UserIdentifier, 12)
	f.raw(d.AccountingToken[:])
	f.opaque(&d.ApplIdentityData, 32)
	f.number(&d.PutApplType)
	f.text(&d.PutApplName, 28)
	f.text(&d.PutDate, 8)
	f.text(&d.PutTime, 8)
	f.opaque(&d.ApplOriginData, 4)
	if version < 2 {
		return
	}
	f.raw(d.GroupID[:])
	for _, v := range []*int32{&d.MsgSeqNumber, &d.Offset, &d.MsgFlags, &d.OriginalLength} {
		f.number(v)
	}
}

// PutAt is when the message was put, or the zero time if the descriptor does not say.
func (d Descriptor) PutAt() time.Time { return putAt(d.PutDate, d.PutTime) }

// putAt reads YYYYMMDD and HHMMSSth, which MQ keeps in UTC.
func putAt(date, clock string) time.Time {
	if len(clock) != 8 {
		return time.Time{}
	}
	at, _ := time.Parse("20060102150405.00", date+clock[:6]+"."+clock[6:]) // the zero time on failure
	return at
}
