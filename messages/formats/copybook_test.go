package formats

import (
	"bytes"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/codec/jsondoc"
	"qdesk/codec/mq"
	"qdesk/messages/content"
)

func copybookReader(t *testing.T, source string, settings Settings) content.Reader {
	settings.Schema = backend.Path(filepath.Join(t.TempDir(), "record.cpy"))
	backendtest.Must(t, os.WriteFile(string(settings.Schema), []byte(source), 0o600))
	return content.Reader{As: newCopybook(settings, &schemaFiles{})}
}

func TestCopybookFollowsTheMQMessage(t *testing.T) {
	const (
		source     = "05 T PIC X. 05 B PIC 9 COMP. 05 M PIC 9 COMP-5."
		want       = `{"T":"[","B":1,"M":2}`
		in37       = "\xba\x00\x01\x00\x02"
		in500      = "\x4a\x00\x01\x00\x02"
		onIntel    = "[\x00\x01\x02\x00"
		big, small = mq.EncodingBigEndian, mq.EncodingLittleEndian
	)
	for name, c := range map[string]struct {
		settings        Settings
		format          string
		ccsid, encoding int32
		body            string
	}{
		"its own set":          {Settings{}, mq.FormatNone, 500, 785, in500},
		"called text":          {Settings{}, mq.FormatString, 500, small, in500},
		"it never said":        {Settings{}, mq.FormatNone, 1208, small, in37},
		"no UTF-8 after all":   {Settings{}, mq.FormatString, 1208, small, in37},
		"truly UTF-8":          {Settings{}, mq.FormatString, 1208, small, onIntel},
		"Linux":                {Settings{}, mq.FormatNone, 819, small, onIntel},
		"AIX":                  {Settings{}, mq.FormatNone, 819, big, "[\x00\x01\x00\x02"},
		"the settings' set":    {Settings{CCSID: 37}, mq.FormatString, 500, big, in37},
		"the settings' order":  {Settings{ByteOrder: "little"}, mq.FormatNone, 819, big, "[\x01\x00\x02\x00"},
		"the set of a wrapper": {Settings{}, mq.FormatString, 819, small, base64.StdEncoding.EncodeToString([]byte(in37))},
	} {
		md := mq.NewDescriptor()
		md.Format, md.CCSID, md.Encoding = c.format, c.ccsid, c.encoding
		reader := copybookReader(t, source, c.settings)
		read := reader.ReadMQ(md, []byte(c.body))
		view, _ := read.Shown()
		if read.Err != nil || string(view.Data) != want {
			t.Errorf("%s: %q, %v", name, view.Data, read.Err)
			continue
		}
		changed := strings.NewReplacer("[", "]", "2", "3").Replace(want)
		value, _ := jsondoc.Decode([]byte(changed))
		body, err := read.Rewrite(view, value)
		if again, _ := reader.ReadMQ(md, body).Shown(); err != nil || string(again.Data) != changed {
			t.Errorf("%s: rewritten as %q, %v", name, body, err)
		}
	}

	md := mq.NewDescriptor()
	md.CCSID = 930
	err := copybookReader(t, source, Settings{}).ReadMQ(md, []byte(in37)).Fits()
	if err == nil || !strings.Contains(err.Error(), "CCSID 930 is not one of") {
		t.Errorf("an unknown set gave %v", err)
	}
}

func TestCopybookRecordOfLettersIsNoBase64(t *testing.T) {
	reader := copybookReader(t, "05 T PIC X(12). 05 N PIC 9(4).", Settings{CCSID: 819})
	read := reader.Read(backend.Message{Body: []byte("ABCDEFGHIJKL12x4")})
	if read.Tree == nil || read.Err == nil || !strings.Contains(read.Err.Error(), "N at byte 12: X'31327834'") {
		t.Errorf("got %v, %v", read.Tree, read.Err)
	}
}

func TestCopybookSetsAreWrittenBackUnchanged(t *testing.T) {
	for folder, settings := range map[string]Settings{
		"test1": {}, "test3": {}, "test6": {Floats: "ieee"}, "test7": {}, "test9": {},
		"test10": {CCSID: 819}, "test16": {}, "test19": {}, "test21": {CCSID: 819},
	} {
		reader := copybookReader(t, string(backendtest.SharedData(t, "copybooks/"+folder+"/copybook.cob")), settings)
		for stored, err := range reader.As.Records(backendtest.SharedData(t, "copybooks/"+folder+"/data.bin")) {
			backendtest.Must(t, err)
			read := reader.Read(backend.Message{Body: stored})
			if again, err := reader.As.Encode(read, read.Tree.Value()); !bytes.Equal(again, stored) {
				t.Fatalf("%s: %X was written back as %X, %v", folder, stored, again, err)
			}
		}
	}
}
