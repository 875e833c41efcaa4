// Package mqmsg turns an MQ descriptor and data into a backend.Message and back.
//
// A message's Body is its data exactly, headers included, and the detail `mqmd`
// holds its descriptor, so that a dump or a stay on another system loses
// nothing. Attributes are the usr properties of its RFH2. The exception is an
// RFH2 that holds nothing else, as qdesk writes for attributes: it is taken off
// on reading and written again on putting.
package mqmsg

import (
	"bytes"
	"encoding/hex"
	"slices"
	"unicode/utf8"

	"qdesk/backend"
	"qdesk/codec/mq"
)

// DescriptorDetail holds the descriptor, in hex.
const DescriptorDetail = backend.DescriptorDetail

// FromMQ makes a message of what a get returned. It keeps data.
func FromMQ(md mq.Descriptor, data []byte) backend.Message {
	parts, _ := mq.Unwrap(md, data) // a damaged header stays in the body, to be looked at
	attributes, complete := attributesOf(parts)
	if complete && holdsOnlyAttributes(parts) {
		setContent(&md, parts.Content)
		data = parts.Body
	}
	return message(md, data, parts, attributes)
}

// Exactly is FromMQ for a file: it takes an RFH2 off only if Stored would write the very same one.
func Exactly(md mq.Descriptor, data []byte) backend.Message {
	m := FromMQ(md, data)
	if len(m.Body) == len(data) {
		return m
	}
	if again, written, _, err := Stored(m); err == nil && again == md && bytes.Equal(written, data) {
		return m
	}
	parts, _ := mq.Unwrap(md, data) // FromMQ has read them
	return message(md, data, parts, m.Attributes)
}

// Raw makes a message of the data exactly, with nothing but its descriptor beside it.
func Raw(md mq.Descriptor, data []byte) backend.Message {
	return backend.Message{Body: data, Details: backend.Fields{descriptorDetail(md)}}
}

func descriptorDetail(md mq.Descriptor) backend.Field {
	return backend.Field{Name: DescriptorDetail, Value: backend.Text(hex.EncodeToString(md.Bytes()))}
}

func message(md mq.Descriptor, data []byte, parts mq.Message, attributes []backend.Attribute) backend.Message {
	m := backend.Message{
		ID: md.MsgID.String(), Body: data, Attributes: attributes, SentAt: md.PutAt(),
		ReceiveCount: backend.CountOf(md.BackoutCount),
	}
	if dead, isDead := parts.DeadLetter(); isDead {
		m.Details.Add(ReasonDetail, backend.Text(dead.Reason.String()))
		m.Details.Add(backend.DeadLetterSourceDetail, backend.Text(destination(dead)))
	}
	m.Details = append(m.Details, readable(md)...)
	m.Details = append(m.Details, descriptorDetail(md))
	return m
}

func holdsOnlyAttributes(parts mq.Message) bool {
	if len(parts.Headers) != 1 {
		return false
	}
	header, isRFH2 := parts.Headers[0].(mq.RFH2)
	return isRFH2 && header.Flags == 0 && len(header.Folders) == 1 && mq.FolderName(header.Folders[0]) == usrFolder &&
		!mq.HasXMLAttributes(header.Folders[0])
}

func setContent(md *mq.Descriptor, content mq.Content) {
	md.Format, md.Encoding, md.CCSID = content.Format, content.Encoding, content.CCSID
}

// ToMQ returns what to put. HasContext says that the descriptor is one that MQ
// gave, whose id and context should be kept.
func ToMQ(m backend.Message) (md mq.Descriptor, data []byte, hasContext bool, err error) {
	md, hasContext, err = descriptorOf(m)
	if err != nil {
		return md, nil, false, err
	}
	spendArrivalReport(&md, m)
	return withAttributes(m, md, hasContext)
}

// Stored is ToMQ for a file, in which the descriptor keeps all its requests for reports.
func Stored(m backend.Message) (md mq.Descriptor, data []byte, hasContext bool, err error) {
	md, hasContext, err = descriptorOf(m)
	if err != nil {
		return md, nil, false, err
	}
	return withAttributes(m, md, hasContext)
}

func withAttributes(m backend.Message, md mq.Descriptor, hasContext bool) (mq.Descriptor, []byte, bool, error) {
	if m.Durable && md.Persistence == mq.PersistenceAsQueue {
		md.Persistence = mq.Persistent
	}
	parts, _ := mq.Unwrap(md, m.Body)
	carried, _ := attributesOf(parts)
	missing := slices.DeleteFunc(slices.Clone(m.Attributes), func(a backend.Attribute) bool {
		return slices.ContainsFunc(carried, func(b backend.Attribute) bool {
			return a.Name == b.Name && string(a.Value) == string(b.Value)
		})
	})
	if len(missing) == 0 {
		return md, m.Body, hasContext, nil
	}
	folder, err := folderOf(missing)
	if err != nil {
		return md, nil, false, err
	}
	header := mq.RFH2{Content: md.Content(), Folders: []string{folder}}
	md.Format, md.CCSID = mq.FormatRFH2, mq.CCSIDUTF8
	return md, append(header.Bytes(md.Encoding, md.CCSID), m.Body...), hasContext, nil
}

func descriptorOf(m backend.Message) (md mq.Descriptor, stored bool, err error) {
	if detail := m.Details.Get(DescriptorDetail); detail.Known() {
		raw, err := hex.DecodeString(detail.String())
		if err == nil {
			md, err = mq.ParseDescriptor(raw)
		}
		if err != nil {
			return md, false, backend.Errorf(backend.Invalid, "its %s detail is not a descriptor: %w", DescriptorDetail, err)
		}
		return md, true, nil
	}
	md = mq.NewDescriptor()
	if utf8.Valid(m.Body) {
		md.Format = mq.FormatString
	}
	return md, false, applyDetails(&md, m.Details)
}

// Describe returns the descriptor that goes with a message's Body, if the message came from MQ or says how to read it.
func Describe(m backend.Message) (md mq.Descriptor, ok bool) {
	if !m.Details.Get(DescriptorDetail).Known() && !m.Details.Get(ccsidDetail).Known() {
		return md, false
	}
	md, _, err := descriptorOf(m)
	return md, err == nil
}

// ReportsRemoval says whether taking a browsed message off its queue confirms its delivery to its sender.
func ReportsRemoval(m backend.Message) bool {
	md, _, err := descriptorOf(m)
	return err == nil && md.ConfirmsDelivery()
}

// spendArrivalReport keeps a message that has arrived once from telling its sender so again.
// The requests that its reader is still to honour, such as for a report of delivery, stay.
func spendArrivalReport(md *mq.Descriptor, m backend.Message) {
	if md.ConfirmsArrival() && !m.Details.Get(revivedDetail).Known() {
		md.Report &^= mq.ReportArrival
	}
}
