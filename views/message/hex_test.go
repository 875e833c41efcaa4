package message

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
	"qdesk/ui"
)

func TestHexIsOfTheStoredBytes(t *testing.T) {
	t.Parallel()
	const record = "\xc3\xe4\xe2\xe3\xf0\xf0\xf4\xf2\x00\x12\x34\x5c\xc5\xe4\xd9"
	text := func(ccsid int32, data string) backend.Message {
		md := mq.NewDescriptor()
		md.Format, md.CCSID = mq.FormatString, ccsid
		return mqmsg.FromMQ(md, []byte(data))
	}
	dead := mq.NewDescriptor()
	dead.Format = mq.FormatDead
	header := mq.DeadLetter{Content: mq.Content{Format: mq.FormatString, CCSID: 37}}.Bytes(dead.Encoding, dead.CCSID)
	deadLetter := mqmsg.FromMQ(dead, append(header, record...))
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte("\x00\x01in"))
	_ = writer.Close()
	encoded := base64.StdEncoding.EncodeToString(zipped.Bytes())

	for _, c := range []struct {
		message backend.Message
		form    Form
		want    []string
	}{
		{text(37, record), decodedForm, []string{fmt.Sprintf("000000  % x ", record), "CUST0042...*EUR"}},
		{text(37, record), rawForm, []string{fmt.Sprintf("000000  % x ", record), "CUST0042...*EUR"}},
		{text(37, record), hexForm, []string{fmt.Sprintf("000000  % x ", record), "CUST0042...*EUR"}},
		{text(1200, "A\x00\x01\x00\xe9\x00"), decodedForm, []string{"41 00 01 00 e9 00", "A...é."}},
		{text(1200, "\xfe\xff\x00A\x00\x01"), decodedForm, []string{"fe ff 00 41 00 01", "...A.."}},
		{deadLetter, decodedForm, []string{fmt.Sprintf("000000  % x ", record), "CUST0042...*EUR"}},
		{deadLetter, hexForm, []string{"000000  44 4c 48 20", "DLH ", "CUST\n", "0042...*EUR"}},
		{backend.Message{Body: zipped.Bytes()}, decodedForm, []string{"000000  1f 8b 08", "Unwrapped, 4 B", "00 01 69 6e"}},
		{backend.Message{Body: []byte(encoded)}, decodedForm, []string{"000000  48 34 73 49", "Unwrapped, 4 B", "00 01 69 6e"}},
	} {
		var shown strings.Builder
		for _, line := range ui.OutlineLines((&Copy{Message: &c.message, Shelf: &Shelf{}}).show(c.form).nodes(100, pageLimit), 100, 100) {
			shown.WriteString(strings.TrimRight(line.String(), " ") + "\n")
		}
		rest := shown.String()
		for _, want := range c.want {
			var found bool
			if _, rest, found = strings.Cut(rest, want); !found {
				t.Errorf("the %s form lacks %q:\n%s", c.form, want, &shown)
				break
			}
		}
	}
}
