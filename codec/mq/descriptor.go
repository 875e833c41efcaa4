// Package mq is IBM MQ's byte layouts: the message descriptor, the headers in
// front of a body, PCF and JMS bodies, in both byte orders and many
// character sets. It needs no MQ client.
package mq

// ID is a message, correlation or group id. All zeros is none, which a get takes as "any".
type ID [24]byte

// Descriptor is a version 2 MQMD. Text fields hold no trailing blanks.
type Descriptor struct {
	Report, MsgType, Expiry, Feedback int32
	// Encoding, CCSID and Format describe the start of the message's data.
	Encoding, CCSID       int32
	Format                string
	Priority, Persistence int32
	MsgID, CorrelID       ID
	BackoutCount          int32
	ReplyToQ, ReplyToQMgr string

	// The context, which only a put with special authority can set.
	UserIdentifier   string
	AccountingToken  [32]byte
	ApplIdentityData string
	PutApplType      int32
	PutApplName      string
	PutDate, PutTime string
	ApplOriginData   string

	GroupID                                        ID
	MsgSeqNumber, Offset, MsgFlags, OriginalLength int32
}

// Values of a descriptor's fields.
const (
	FormatNone     = ""
	FormatString   = "MQSTR"
	FormatDead     = "MQDEAD"
	FormatRFH2     = "MQHRF2"
	FormatTransmit = "MQXMIT"
	FormatRFH      = "MQHRF"
	FormatIMS      = "MQIMS"
	FormatSegments = "MQIMSVS"
	FormatCICS     = "MQCICS"
	FormatEvent    = "MQEVENT"
	FormatAdmin    = "MQADMIN"
	FormatPCF      = "MQPCF"

	EncodingBigEndian    = 273
	EncodingLittleEndian = 546
	CCSIDUTF8            = 1208

	TypeRequest  = 1
	TypeReply    = 2
	TypeDatagram = 8

	NotPersistent      = 0
	Persistent         = 1
	PersistenceAsQueue = 2
	PriorityAsQueue    = -1
	ExpiryUnlimited    = -1
)

// NewDescriptor describes a datagram of opaque bytes that takes its priority and persistence from the queue.
func NewDescriptor() Descriptor {
	return Descriptor{
		MsgType: TypeDatagram, Expiry: ExpiryUnlimited, Encoding: EncodingLittleEndian, CCSID: CCSIDUTF8,
		Priority: PriorityAsQueue, Persistence: PersistenceAsQueue, MsgSeqNumber: 1, OriginalLength: -1,
	}
}

// The bits of a descriptor's Report that ask the queue manager for a confirmation, with or without data.
const (
	ReportArrival  = 0x0700 // COA
	ReportDelivery = 0x3800 // COD
)

// ConfirmsArrival reports whether a put of the message sends a report to its reply queue.
// A dead letter has not arrived, and nor has a message on a transmission queue.
func (d Descriptor) ConfirmsArrival() bool {
	return d.Report&ReportArrival != 0 && d.Format != FormatDead && d.Format != FormatTransmit
}

// ConfirmsDelivery reports whether a get that removes the message sends a report to its reply queue.
// On a transmission queue the request is in the header alone, where it sets off nothing.
func (d Descriptor) ConfirmsDelivery() bool {
	return d.Report&ReportDelivery != 0 && d.Format != FormatDead
}
