package mq

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"strings"
)

// IMS is an MQIIH, which leads a message to or from the IMS bridge.
type IMS struct {
	Content
	Flags                                    int32
	LTermOverride, MFSMapName, ReplyToFormat string
	// HasAuthenticator stands for a password or pass ticket, which is not for showing.
	HasAuthenticator                     bool
	TranInstanceID                       [16]byte
	TranState, CommitMode, SecurityScope string
}

// openBridge reads the start that both bridges' headers share, and returns what follows the header.
// Their encoding and CCSID are reserved: what follows is as the header itself is.
func (s structure) openBridge(data []byte, stated Content) (r *reader, next Content, rest []byte) {
	r, _ = s.open(data, stated.CCSID)
	rest = r.bound(s, data)
	next.layout(r)
	next.Encoding, next.CCSID = stated.Encoding, r.inherited(ccsidInherit)
	if IsLittleEndian(stated.Encoding) != IsLittleEndian(r.encoding) {
		next.Encoding = r.encoding
	}
	return r, next, rest
}

func (r *reader) hasAuthenticator() bool {
	var authenticator string
	r.text(&authenticator, 8)
	return authenticator != ""
}

func parseIMS(data []byte, stated Content) (h IMS, rest []byte, err error) {
	var r *reader
	r, h.Content, rest = structIIH.openBridge(data, stated)
	r.number(&h.Flags)
	for _, name := range []*string{&h.LTermOverride, &h.MFSMapName, &h.ReplyToFormat} {
		r.text(name, 8)
	}
	h.HasAuthenticator = r.hasAuthenticator()
	r.raw(h.TranInstanceID[:])
	for _, letter := range []*string{&h.TranState, &h.CommitMode, &h.SecurityScope} {
		r.text(letter, 1)
	}
	return h, rest, structIIH.failure(r)
}

// Field is the header in words.
func (h IMS) Field() Field {
	return branch("IMS header",
		leaf("flags", unless(0, h.Flags)), leaf("logical_terminal", h.LTermOverride), leaf("mfs_map", h.MFSMapName),
		leaf("reply_to_format", h.ReplyToFormat), authenticatorField(h.HasAuthenticator),
		leaf("transaction_instance", tokenText(h.TranInstanceID[:])),
		leaf("transaction_state", letterText(h.TranState, map[string]string{"C": "in conversation", "A": "architected"})),
		leaf("commit_mode", letterText(h.CommitMode, map[string]string{"0": "commit then send", "1": "send then commit"})),
		leaf("security_scope", letterText(h.SecurityScope, map[string]string{"C": "check", "F": "full"})),
		leaf("followed_by", h.Describe()))
}

func authenticatorField(has bool) Field {
	if !has {
		return Field{}
	}
	return leaf("authenticator", "(given)")
}

func tokenText(token []byte) string {
	if len(bytes.Trim(token, "\x00")) == 0 {
		return ""
	}
	return hex.EncodeToString(token)
}

func letterText(letter string, meanings map[string]string) string {
	return strings.TrimSpace(letter + " " + meanings[letter])
}

// CICS is an MQCIH, which leads a message to or from the CICS bridge.
type CICS struct {
	Content
	Flags, ReturnCode, CompCode, Reason, UOWControl, GetWaitInterval, LinkType int32
	OutputDataLength, FacilityKeepTime, ADSDescriptor                          int32
	ConversationalTask, TaskEndStatus                                          int32
	Facility                                                                   [8]byte
	Function, AbendCode, ReplyToFormat                                         string
	HasAuthenticator                                                           bool
	RemoteSysID, RemoteTransID, TransactionID, FacilityLike                    string
	AttentionID, StartCode, CancelCode, NextTransactionID                      string
	// These are 0 in version 1.
	CursorPosition, ErrorOffset int32
}

func parseCICS(data []byte, stated Content) (h CICS, rest []byte, err error) {
	var r *reader
	r, h.Content, rest = structCIH.openBridge(data, stated)
	for _, v := range []*int32{
		&h.Flags, &h.ReturnCode, &h.CompCode, &h.Reason, &h.UOWControl, &h.GetWaitInterval, &h.LinkType,
		&h.OutputDataLength, &h.FacilityKeepTime, &h.ADSDescriptor, &h.ConversationalTask, &h.TaskEndStatus,
	} {
		r.number(v)
	}
	r.raw(h.Facility[:])
	r.text(&h.Function, 4)
	r.text(&h.AbendCode, 4)
	h.HasAuthenticator = r.hasAuthenticator()
	r.take(8) // reserved
	r.text(&h.ReplyToFormat, 8)
	for _, v := range []*string{
		&h.RemoteSysID, &h.RemoteTransID, &h.TransactionID, &h.FacilityLike,
		&h.AttentionID, &h.StartCode, &h.CancelCode, &h.NextTransactionID,
	} {
		r.text(v, 4)
	}
	r.take(16) // reserved
	if len(r.data) > 0 {
		r.number(&h.CursorPosition)
		r.number(&h.ErrorOffset)
	}
	return h, rest, structCIH.failure(r)
}

// Field is the header in words. The completion code and the reason are MQ's or CICS's, by the return code.
func (h CICS) Field() Field {
	const defaultWait, asInput = -2, -1
	return branch("CICS header",
		leaf("return_code", named(h.ReturnCode, map[int32]string{
			0: "ok", 1: "CICS EXEC error", 2: "MQ API error", 3: "bridge error", 4: "bridge abend", 5: "application abend",
			6: "security error", 7: "program not available", 8: "bridge timeout", 9: "transaction not available",
		})),
		leaf("completion_code", unless(0, h.CompCode)), leaf("reason", unless(0, h.Reason)),
		leaf("function", h.Function), leaf("abend_code", h.AbendCode), leaf("error_offset", unless(0, h.ErrorOffset)),
		leaf("link_type", named(h.LinkType, map[int32]string{1: "program", 2: "transaction"})),
		leaf("transaction", h.TransactionID), leaf("next_transaction", h.NextTransactionID),
		leaf("remote_system", h.RemoteSysID), leaf("remote_transaction", h.RemoteTransID),
		leaf("unit_of_work", named(h.UOWControl, map[int32]string{
			0x111: "only", 0x10000: "continue", 0x11: "first", 0x10: "middle", 0x110: "last", 0x100: "commit", 0x1100: "backout",
		})),
		leaf("flags", unless(0, h.Flags)), leaf("get_wait_interval", unless(defaultWait, h.GetWaitInterval)),
		leaf("output_length", unless(asInput, h.OutputDataLength)), leaf("reply_to_format", h.ReplyToFormat),
		authenticatorField(h.HasAuthenticator),
		leaf("facility", tokenText(h.Facility[:])), leaf("facility_like", h.FacilityLike),
		leaf("facility_keep_time", unless(0, h.FacilityKeepTime)), leaf("ads_descriptor", unless(0, h.ADSDescriptor)),
		leaf("conversational", unless(0, h.ConversationalTask)), leaf("task_end_status", unless(0, h.TaskEndStatus)),
		leaf("attention_id", h.AttentionID), leaf("start_code", h.StartCode), leaf("cancel_code", h.CancelCode),
		leaf("cursor_position", unless(0, h.CursorPosition)), leaf("followed_by", h.Describe()))
}

// segmentPrefix is the LLZZ of an IMS segment: its length, these four bytes included, and IMS's flags.
const segmentPrefix = 4

// cutSegments returns each segment with its prefix.
func cutSegments(encoding int32, body []byte) (segments [][]byte, _ error) {
	for len(body) > 0 {
		length := 0
		if len(body) >= segmentPrefix {
			length = int(orderOf(encoding).Uint16(body))
		}
		if length < segmentPrefix || length > len(body) {
			return nil, fmt.Errorf("bad IMS segment %d: it claims %d bytes of the %d that remain",
				len(segments)+1, length, len(body))
		}
		segments, body = append(segments, body[:length]), body[length:]
	}
	return segments, nil
}

// readSegments gives each segment a line.
func (r *Reading) readSegments() {
	segments, err := cutSegments(r.Encoding, r.Body)
	lines := make([]string, len(segments))
	for i := 0; i < len(segments) && err == nil; i++ {
		lines[i] = string(segments[i][segmentPrefix:])
		if !isUTF8(r.CCSID) {
			lines[i], err = DecodeText(r.CCSID, r.Encoding, segments[i][segmentPrefix:])
		}
	}
	r.Problem = err
	if err == nil {
		r.Data, r.IsText, r.segments = []byte(strings.Join(lines, "\n")), true, segments
	}
}

// storeSegments is the reverse of readSegments. A lone segment stays one, whatever line ends it holds.
func (r *Reading) storeSegments(text string) (body []byte, _ error) {
	lines := []string{text}
	if len(r.segments) > 1 {
		lines = strings.Split(text, "\n")
	}
	for i, line := range lines {
		data, err := EncodeText(r.CCSID, r.Encoding, line)
		if err != nil {
			return nil, err
		}
		length := segmentPrefix + len(data)
		if length > math.MaxInt16 {
			return nil, fmt.Errorf("an IMS segment holds at most %d bytes, and this one would have %d", math.MaxInt16, length)
		}
		flags := []byte{0, 0}
		if i < len(r.segments) {
			flags = r.segments[i][2:segmentPrefix]
		}
		body = append(append(orderOf(r.Encoding).AppendUint16(body, uint16(length)), flags...), data...)
	}
	return body, nil
}
