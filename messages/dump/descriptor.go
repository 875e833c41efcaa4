package dump

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

const (
	// maxDataBytes is above MQ's longest message.
	maxDataBytes = 101 << 20
	// versionDetail keeps the version of a descriptor that was not 2.
	versionDetail = "mqmd_version"
)

// field is one of a structure's, as IBM's tools print it. It has one of number, text and raw.
type field struct {
	// code is dmpmqmsg's name, and name that of amqsbcg.
	code, name string
	number     *int32
	text       *string
	raw        []byte
	// size is that of a text. hexCode, if set, is the code under which dmpmqmsg writes it in hex.
	size    int
	hexCode string
}

// version2Fields is how many of a descriptor's fields, at its end, version 1 lacks.
const version2Fields = 5

// descriptorFields are in the order in which the tools print them.
func descriptorFields(md *mq.Descriptor, version *int32) []field {
	return []field{
		{code: "VER", name: "Version", number: version},
		{code: "RPT", name: "Report", number: &md.Report},
		{code: "MST", name: "MsgType", number: &md.MsgType},
		{code: "EXP", name: "Expiry", number: &md.Expiry},
		{code: "FDB", name: "Feedback", number: &md.Feedback},
		{code: "ENC", name: "Encoding", number: &md.Encoding},
		{code: "CCS", name: "CodedCharSetId", number: &md.CCSID},
		{code: "FMT", name: "Format", text: &md.Format, size: 8},
		{code: "PRI", name: "Priority", number: &md.Priority},
		{code: "PER", name: "Persistence", number: &md.Persistence},
		{code: "MSI", name: "MsgId", raw: md.MsgID[:]},
		{code: "COI", name: "CorrelId", raw: md.CorrelID[:]},
		{code: "BOC", name: "BackoutCount", number: &md.BackoutCount},
		{code: "RTQ", name: "ReplyToQ", text: &md.ReplyToQ, size: 48},
		{code: "RTM", name: "ReplyToQMgr", text: &md.ReplyToQMgr, size: 48},
		{code: "USR", name: "UserIdentifier", text: &md.UserIdentifier, size: 12},
		{code: "ACC", name: "AccountingToken", raw: md.AccountingToken[:]},
		{code: "AID", name: "ApplIdentityData", text: &md.ApplIdentityData, size: 32, hexCode: "AIX"},
		{code: "PAT", name: "PutApplType", number: &md.PutApplType},
		{code: "PAN", name: "PutApplName", text: &md.PutApplName, size: 28},
		{code: "PTD", name: "PutDate", text: &md.PutDate, size: 8},
		{code: "PTT", name: "PutTime", text: &md.PutTime, size: 8},
		{code: "AOD", name: "ApplOriginData", text: &md.ApplOriginData, size: 4, hexCode: "AOX"},
		{code: "GRP", name: "GroupId", raw: md.GroupID[:]},
		{code: "MSQ", name: "MsgSeqNumber", number: &md.MsgSeqNumber},
		{code: "OFF", name: "Offset", number: &md.Offset},
		{code: "MSF", name: "MsgFlags", number: &md.MsgFlags},
		{code: "ORL", name: "OriginalLength", number: &md.OriginalLength},
	}
}

// set takes a number in decimal, raw bytes in hex, and a text as it is.
func (f field) set(value string) error {
	switch {
	case f.number != nil:
		n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 32)
		if err != nil {
			return fmt.Errorf("%s is not a whole number of 32 bits", f.name)
		}
		*f.number = int32(n)
	case f.raw != nil:
		data, err := hex.DecodeString(strings.TrimSpace(value))
		if err != nil || len(data) > len(f.raw) {
			return fmt.Errorf("%s is not up to %d pairs of hex digits", f.name, len(f.raw))
		}
		copy(f.raw, data)
	default:
		if *f.text = strings.TrimRight(value, " "); len(*f.text) > f.size {
			return fmt.Errorf("%s is longer than its %d bytes", f.name, f.size)
		}
	}
	return nil
}

// mqMessage is one that is being read.
type mqMessage struct {
	// start is its first line.
	start   int
	md      mq.Descriptor
	version int32
	fields  []field
	data    []byte
	// incomplete says why the file does not hold it whole, if so.
	incomplete string
}

// newMQMessage has MQ's defaults, for the fields that a file leaves out.
func newMQMessage(line int) *mqMessage {
	m := &mqMessage{start: line, md: mq.NewDescriptor(), version: 2}
	m.md.CCSID, m.fields = mq.CCSIDQueueManager, descriptorFields(&m.md, &m.version)
	return m
}

func (m *mqMessage) checkSize() error {
	if len(m.data) > maxDataBytes {
		return fmt.Errorf("the message is longer than the limit of %d MiB", maxDataBytes>>20)
	}
	return nil
}

func (m *mqMessage) message() backend.Message {
	message := mqmsg.Exactly(m.md, m.data)
	if m.md.MsgID == (mq.ID{}) {
		message.ID = ""
	}
	if m.version == 1 {
		message.Details.Add(versionDetail, backend.Int(m.version))
	}
	if m.incomplete != "" {
		message.Details.Add(incompleteDetail, backend.Text(m.incomplete))
	}
	return message
}

func onLine(number int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", number, err)
}
