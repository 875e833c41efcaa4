package resttest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/codec/mq"
)

const (
	defaultListLimit = 10
	maxMessageLength = 100 << 20
)

var (
	errBadHeader = errors.New("a header or query value is not valid")
	errNotText   = errors.New("the message is not text")
)

// connected gives a request a connection of its own, and turns its error into a reply.
// The ids MQWB0300E and MQWB0301E are made up: no recording shows those replies.
func (s *Server) connected(serve func(call, verbs.Conn) error) func(call) {
	return func(c call) {
		conn, err := s.Manager.Connect(verbs.Target{
			QueueManager: mqtest.Name, User: c.user, Password: Password, MaxMessageLength: maxMessageLength,
		})
		if err == nil {
			err = serve(c, conn)
			_, _ = conn.Back(), conn.Disconnect() // a fault may have broken the connection
		}
		switch reason := verbs.ReasonOf(err); {
		case err == nil:
		case errors.Is(err, errNotText):
			c.refuse(http.StatusNotImplemented, "MQWB0309E", 0, "The message type is unsupported.")
		case reason == 0:
			c.refuse(http.StatusBadRequest, "MQWB0302E", 0, err.Error())
		case reason == 2033:
			c.WriteHeader(http.StatusNoContent)
		case reason == 2035:
			c.refuse(http.StatusForbidden, "MQWB0103E", reason, "Not authorized.")
		case reason == 2085:
			c.refuse(http.StatusNotFound, "MQWB0300E", reason, "The queue does not exist.")
		case reason == 2059:
			c.refuse(http.StatusServiceUnavailable, "MQWB0004E", reason, "The queue manager is not running.")
		default:
			c.refuse(http.StatusInternalServerError, "MQWB0301E", reason, "The call failed.")
		}
	}
}

func (c call) formatID(id mq.ID) string {
	if c.isV3() {
		return "ID:" + id.String()
	}
	return id.String()
}

func (c call) parseID(text string) (mq.ID, error) {
	if text == "" {
		return mq.ID{}, nil
	}
	if strings.HasPrefix(text, "ID:") != c.isV3() {
		return mq.ID{}, errBadHeader
	}
	return mq.ParseID(text)
}

var (
	property  = regexp.MustCompile(`^([\w.]+);(?:"((?:\\"|[^";])*)"|([^";,]+));(\w+)(?:,|$)`)
	dataTypes = map[string]string{
		"string": "", "boolean": "boolean", "byte": "i1", "short": "i2", "integer": "i4", "long": "i8",
		"float": "r4", "double": "r8",
	}
)

func parseProperties(header string) (properties []mq.Property, _ error) {
	for header != "" {
		match := property.FindStringSubmatch(header)
		if match == nil {
			return nil, errBadHeader
		}
		dataType, known := dataTypes[match[4]]
		if !known {
			return nil, errBadHeader
		}
		properties = append(properties, mq.Property{
			Name: match[1], Type: dataType, Value: strings.ReplaceAll(match[2], `\"`, `"`) + match[3],
		})
		header = header[len(match[0]):]
	}
	return properties, nil
}

func formatProperties(properties []mq.Property) string {
	var items []string
	for _, p := range properties {
		if p.Type == "" {
			p.Value = `"` + strings.ReplaceAll(p.Value, `"`, `\"`) + `"`
		}
		for name, dataType := range dataTypes {
			if dataType == p.Type {
				items = append(items, p.Name+";"+p.Value+";"+name)
			}
		}
	}
	slices.Sort(items)
	return strings.Join(items, ",")
}

// descriptor is non-persistent unless the request says otherwise, whatever the queue says.
func (c call) descriptor() (md mq.Descriptor, err error) {
	header := c.request.Header
	md = mq.NewDescriptor()
	md.Format, md.Persistence = mq.FormatString, mq.NotPersistent
	if header.Get("ibm-mq-md-persistence") == "persistent" {
		md.Persistence = mq.Persistent
	}
	if milliseconds, err := strconv.ParseInt(header.Get("ibm-mq-md-expiry"), 10, 38); err == nil {
		md.Expiry = int32(milliseconds / 100)
	}
	if !c.isV3() {
		md.Priority = 4
	} else if priority, err := strconv.ParseInt(header.Get("ibm-mq-md-priority"), 10, 32); err == nil {
		md.Priority = int32(priority)
	}
	md.ReplyToQ, md.ReplyToQMgr, _ = strings.Cut(header.Get("ibm-mq-md-replyTo"), "@")
	md.CorrelID, err = c.parseID(header.Get("ibm-mq-md-correlationId"))
	return md, err
}

func put(c call, conn verbs.Conn) error {
	md, err := c.descriptor()
	data, unread := io.ReadAll(c.request.Body)
	if err != nil || unread != nil || !strings.HasSuffix(c.request.Header.Get("Content-Type"), ";charset=utf-8") {
		return errBadHeader
	}
	if header := c.request.Header.Get("ibm-mq-usr"); header != "" && c.isV3() {
		properties, err := parseProperties(header)
		folder, invalid := mq.BuildFolder("usr", properties)
		if err != nil || invalid != nil {
			return errBadHeader
		}
		rfh2 := mq.RFH2{Content: md.Content(), Folders: []string{"<mcd><Msd>jms_text</Msd></mcd>", folder}}
		md.Format, data = mq.FormatRFH2, append(rfh2.Bytes(md.Encoding, md.CCSID), data...)
	}
	target := verbs.ObjectDescriptor{
		Queue: c.request.PathValue("queue"), TopicString: strings.TrimSuffix(c.request.PathValue("topic"), "/message"),
	}
	object, err := conn.Open(target, verbs.OpenOutput)
	if err == nil {
		err = object.Put(&md, verbs.PutOptions{Flags: verbs.PutNoSyncpoint | verbs.PutNewMsgID}, data)
	}
	if err == nil {
		c.Header().Set("ibm-mq-md-messageId", c.formatID(md.MsgID))
		c.WriteHeader(http.StatusCreated)
	}
	return err
}

// get browses or removes the first match. An all-zero id matches any message.
func get(c call, conn verbs.Conn) error {
	id, err := c.parseID(c.request.URL.Query().Get("messageId"))
	if err != nil {
		return err
	}
	correlation, err := c.parseID(c.request.URL.Query().Get("correlationId"))
	if err != nil {
		return err
	}
	access, flags := verbs.OpenBrowse, verbs.GetBrowseFirst
	if c.request.Method == http.MethodDelete {
		access, flags = verbs.OpenInputShared, verbs.GetSyncpoint
	}
	queue, err := conn.Open(verbs.ObjectDescriptor{Queue: c.request.PathValue("queue")}, access)
	if err != nil {
		return err
	}
	for buffer := make([]byte, 4096); ; {
		md := mq.Descriptor{MsgID: id, CorrelID: correlation}
		length, err := queue.Get(&md, verbs.GetOptions{Flags: flags, Match: verbs.MatchMsgID | verbs.MatchCorrelID}, buffer)
		if verbs.ReasonOf(err) == 2080 {
			buffer = make([]byte, length)
			continue
		}
		if err != nil {
			return err
		}
		return c.deliver(conn, md, buffer[:length])
	}
}

// deliver commits only once it knows that the message is text.
func (c call) deliver(conn verbs.Conn, md mq.Descriptor, data []byte) error {
	parts, err := mq.Unwrap(md, data)
	text, undecoded := parts.Text()
	if err != nil || undecoded != nil || parts.Format != mq.FormatString ||
		md.Format != mq.FormatString && md.Format != mq.FormatRFH2 {
		return errNotText
	}
	if err := conn.Commit(); err != nil {
		return err
	}
	header := c.Header()
	header.Set("Content-Type", "text/plain;charset=utf-8")
	header.Set("ibm-mq-md-messageId", c.formatID(md.MsgID))
	header.Set("ibm-mq-md-persistence", []string{"nonPersistent", "persistent"}[md.Persistence])
	header.Set("ibm-mq-md-expiry", "unlimited")
	if md.Expiry > 0 {
		header.Set("ibm-mq-md-expiry", fmt.Sprint(int64(md.Expiry)*100))
	}
	if md.CorrelID != (mq.ID{}) {
		header.Set("ibm-mq-md-correlationId", c.formatID(md.CorrelID))
	}
	if md.ReplyToQ != "" {
		header.Set("ibm-mq-md-replyTo", md.ReplyToQ+"@"+cmp.Or(md.ReplyToQMgr, mqtest.Name))
	}
	if c.isV3() {
		header.Set("ibm-mq-md-priority", fmt.Sprint(md.Priority))
		if len(parts.Headers) > 0 {
			rfh2, _ := parts.Headers[0].(mq.RFH2)
			properties, _ := rfh2.Properties("usr") // a damaged folder gives none
			header.Set("ibm-mq-usr", formatProperties(properties))
		}
	}
	_, _ = io.WriteString(c, text) // the client may have gone
	return nil
}

// list gives an empty list for a queue whose gets are inhibited.
func list(c call, conn verbs.Conn) error {
	limit, err := strconv.Atoi(cmp.Or(c.request.URL.Query().Get("limit"), strconv.Itoa(defaultListLimit)))
	if err != nil {
		return errBadHeader
	}
	queue, err := conn.Open(verbs.ObjectDescriptor{Queue: c.request.PathValue("queue")}, verbs.OpenBrowse)
	if err != nil {
		return err
	}
	messages := []map[string]string{}
	for len(messages) < limit {
		var md mq.Descriptor
		_, err := queue.Get(&md, verbs.GetOptions{Flags: verbs.GetBrowseNext | verbs.GetAcceptTruncated}, nil)
		if reason := verbs.ReasonOf(err); reason == 2033 || reason == 2016 {
			break
		} else if err != nil && reason != 2079 {
			return err
		}
		summary := map[string]string{"messageId": c.formatID(md.MsgID), "format": md.Format}
		if md.CorrelID != (mq.ID{}) {
			summary["correlationId"] = c.formatID(md.CorrelID)
		}
		messages = append(messages, summary)
	}
	c.json(http.StatusOK, map[string]any{"messages": messages})
	return nil
}
