package mq

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Field is part of a message in words. Names and values are outside text, not yet safe for a terminal.
type Field struct {
	Name, Value string
	Children    []Field
}

// branch leaves out the children that say nothing.
func branch(name string, children ...Field) Field {
	return Field{
		Name: name, Children: slices.DeleteFunc(children, func(f Field) bool { return f.Value == "" && f.Children == nil }),
	}
}

func leaf(name, value string) Field { return Field{Name: name, Value: value} }

// named gives a number as its word, if it has one.
func named[N int32 | int64](n N, names map[N]string) string {
	return cmp.Or(names[n], strconv.FormatInt(int64(n), 10))
}

func unless(usual, n int32) string {
	if n == usual {
		return ""
	}
	return named(n, nil)
}

func idText(id ID) string {
	if id == (ID{}) {
		return ""
	}
	return id.String()
}

func timeText(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format("2006-01-02T15:04:05.00Z")
}

func applicationText(name string, kind int32) string {
	if name == "" {
		return ""
	}
	return name + " (" + named(int64(kind), valueNames[idApplicationType]) + ")"
}

// Describe names the format, encoding and character set.
func (c Content) Describe() string {
	return fmt.Sprintf("%s, encoding %d, CCSID %d", cmp.Or(c.Format, "no format"), c.Encoding, c.CCSID)
}

// Field is the descriptor in words.
func (d Descriptor) Field() Field {
	var expiry, feedback string
	if d.Expiry > 0 {
		expiry = (time.Duration(d.Expiry) * time.Second / 10).String()
	}
	if d.Feedback != 0 {
		feedback = Reason(d.Feedback).String()
	}
	return branch("Message descriptor",
		leaf("type",
			named(d.MsgType, map[int32]string{
				TypeRequest: "request", TypeReply: "reply", 4: "report", TypeDatagram: "datagram",
			})),
		leaf("message_id", idText(d.MsgID)), leaf("correlation_id", idText(d.CorrelID)), leaf("group_id", idText(d.GroupID)),
		leaf("sequence_in_group", unless(1, d.MsgSeqNumber)), leaf("segment_offset", unless(0, d.Offset)),
		leaf("flags", unless(0, d.MsgFlags)),
		leaf("persistence",
			named(d.Persistence, map[int32]string{NotPersistent: "no", Persistent: "yes", PersistenceAsQueue: "as the queue"})),
		leaf("priority", unless(PriorityAsQueue, d.Priority)), leaf("expiry", expiry),
		leaf("backout_count", unless(0, d.BackoutCount)),
		leaf("report", unless(0, d.Report)), leaf("feedback", feedback),
		leaf("reply_to_queue", d.ReplyToQ), leaf("reply_to_queue_manager", d.ReplyToQMgr),
		leaf("user", d.UserIdentifier), leaf("application_identity", unpadded(d.ApplIdentityData)),
		leaf("application_origin", unpadded(d.ApplOriginData)),
		leaf("put_by", applicationText(d.PutApplName, d.PutApplType)), leaf("put_at", timeText(d.PutAt())),
		leaf("followed_by", d.Content().Describe()))
}

// Field is the header in words.
func (h DeadLetter) Field() Field {
	return branch("Dead-letter header",
		leaf("reason", h.Reason.String()), leaf("hint", h.Reason.Hint()), leaf("queue", h.DestQ),
		leaf("queue_manager", h.DestQMgr),
		leaf("put_by", applicationText(h.PutApplName, h.PutApplType)), leaf("put_at", timeText(h.PutAt())),
		leaf("followed_by", h.Describe()))
}

// Field is the header in words.
func (h Transmission) Field() Field {
	return branch("Transmission header", leaf("queue", h.RemoteQ),
		leaf("queue_manager", h.RemoteQMgr), h.Descriptor.Field())
}

// Field is the header in words. A folder that is not XML, or holds no values, is shown as it is.
func (h RFH2) Field() Field {
	var folders []Field
	for _, folder := range h.Folders {
		field := leaf(FolderName(folder), folder)
		if properties, _ := ParseFolder(folder); len(properties) > 0 {
			field.Value, field.Children = "", append(propertyFields(properties), xmlAttributeFields(folder)...)
		}
		folders = append(folders, field)
	}
	return branch("RFH2 header", append(folders, leaf("followed_by", h.Describe()))...)
}

func propertyFields(properties []Property) []Field {
	fields := make([]Field, len(properties))
	for i, p := range properties {
		fields[i] = leaf(cmp.Or(p.Name, "["+strconv.Itoa(i)+"]"), p.Value)
		if p.Type != "" {
			fields[i].Name += " (" + p.Type + ")"
		}
		if p.Null {
			fields[i].Value = "(null)"
		}
	}
	return fields
}

// Fields is the message in words.
func (p PCF) Fields() []Field {
	kinds := map[int32]string{
		PCFCommand: "command", PCFResponse: "response", PCFEvent: "event", PCFCommandXR: "command",
		PCFStatistics: "statistics", PCFAccounting: "accounting",
	}
	fields := []Field{leaf("type", named(p.Type, kinds)), leaf("command", named(int64(p.Command), commandNames))}
	if p.Reason != ReasonNone {
		fields = append(fields, leaf("reason", p.Reason.String()))
	}
	return append(fields, Field{Name: "parameters", Children: p.Parameters.fields()})
}

func (ps Parameters) fields() []Field {
	fields := make([]Field, len(ps))
	for i, p := range ps {
		fields[i] = leaf(cmp.Or(parameterNames[p.ID], "parameter_"+named(p.ID, nil)), p.display())
		if len(p.Group) > 0 {
			fields[i].Children = p.Group.fields()
		}
	}
	return fields
}

func (p Parameter) display() string {
	values := slices.Clone(p.Strings)
	for _, n := range p.Ints {
		if p.ID == idErrorID {
			values = append(values, errorIDText(n))
		} else {
			values = append(values, named(n, valueNames[p.ID]))
		}
	}
	text := strings.Join(values, ", ") + hex.EncodeToString(p.Bytes)
	if p.Type.isFilter() {
		return named(p.Operator, operatorNames) + " " + text
	}
	return text
}

// errorIDText names the message that an error id stands for: its last four hex digits are the message's number.
func errorIDText(id int64) string {
	if id == 0 {
		return ""
	}
	return fmt.Sprintf("AMQ%04X", id&0xFFFF)
}
