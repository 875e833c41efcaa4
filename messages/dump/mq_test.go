package dump

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/aws"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

var drivers = []backend.Driver{aws.Driver}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func readAll(text string) (messages []backend.Message, _ error) {
	for message, err := range ReadAsItIs(strings.NewReader(text), drivers) {
		if err != nil {
			return messages, err
		}
		messages = append(messages, message)
	}
	return messages, nil
}

func all(t *testing.T, text string, count int) []backend.Message {
	t.Helper()
	messages, err := readAll(text)
	if err != nil || len(messages) != count {
		t.Fatalf("%d messages and %v, of:\n%s", len(messages), err, text)
	}
	return messages
}

func only(t *testing.T, text string) backend.Message {
	t.Helper()
	return all(t, text, 1)[0]
}

func refused(t *testing.T, text, want string) {
	t.Helper()
	if _, err := readAll(text); backend.KindOf(err) != backend.Invalid || !strings.Contains(err.Error(), want) {
		t.Errorf("%.200q: got %v, want %s", text, err, want)
	}
}

func notWhole(t *testing.T, message backend.Message, want string) {
	t.Helper()
	if message.Unreadable == nil || !strings.Contains(message.Unreadable.Error(), want) {
		t.Errorf("got %v, want %s", message.Unreadable, want)
	}
}

func written(t *testing.T, format Format, messages ...backend.Message) string {
	t.Helper()
	var text strings.Builder
	file, err := format.To(&text, "", nil)
	equal(t, err, nil)
	equal(t, file.Store(t.Context(), messages), make([]error, len(messages)))
	return text.String()
}

func TestDmpmqmsgSample(t *testing.T) {
	messages := all(t, sample(t, "dmpmqmsg.txt"), 2)
	md, _ := mqmsg.Describe(messages[0])
	equal(t, []any{string(messages[0].Body), md.Format, md.Priority, md.ReplyToQMgr, md.PutApplName}, []any{"order 7", "MQSTR", int32(4), "QM1", "sender"})
	equal(t, messages[1].ID, "414d5120514d312020202020202020200000000000000083")
	equal(t, messages[1].Attributes, []backend.Attribute{backend.TextAttribute("route", "7")})
	equal(t, bytes.Contains(messages[1].Body, []byte(`path="in/eu"`)), true)
}

func TestEachStyleOfDmpmqmsg(t *testing.T) {
	for lines, want := range map[string]string{
		"X 4869\nX 0a21":                       "Hi\n!",
		"X 48693C    <Hi<>\n* note\nX 20  < >": "Hi< ",
		`S "say ~"~~~" "` + "\nX 0A\nS \"x\"":  "say \"~\" \nx",
		"S \nX 00":                             "\x00",
		"S bare words  ":                       "bare words",
		"T one \nT\nT  two":                    "one \n\n two\n",
		"X ":                                   "",
		"X":                                    "",
	} {
		for _, start := range []string{"* QLOAD Version:1.9\n\n* Index 1\nA VER 1\nA RTQ\nA AID me\n", "N\n"} {
			text := strings.Repeat(start+lines+"\n\n", 2)
			for _, message := range slices.Concat(all(t, text, 2), all(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"), 2)) {
				equal(t, []any{string(message.Body), message.Unreadable}, []any{want, nil})
			}
		}
	}
	all(t, "* DMPMQMSG Version:9.2\n* Queue = EMPTY\n\n", 0)
}

func TestDamagedDmpmqmsgIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"* QLOAD\rA VER 2\rX 48\r":         "CR alone",
		"A VER 2\nX 486\n":                 "line 2: an X line holds pairs",
		"A VER 2\nX 48 69\n":               "line 2: an X line holds pairs",
		"A VER 2\nS \"open\n":              "no closing quote",
		"A VER 2\nS \"a\" b\n":             `" is written ~"`,
		"A VER 2\nA WHO 1\n":               `line 2: "WHO" is not the code`,
		"A CCS utf8\n":                     "CodedCharSetId is not a whole number",
		"A FMT MQSTRINGS\n":                "longer than its 8 bytes",
		"A MSI 4G\n":                       "MsgId is not up to 24 pairs",
		"A VER 2\nA RPT 0\n":               "message on line 1 has no data",
		"A VER 2\n\nA VER 2\nX 00\n":       "line 3: the message on line 1 has had its VER",
		"* DMPMQMSG\nX 00\n":               "data comes before any descriptor",
		"A VER 2\nX 00\nRead - Files: 0\n": "line 3: a line of dmpmqmsg starts with",
	} {
		refused(t, text, want)
	}
	notWhole(t, only(t, "A VER 2\nX 4869"), "stops in the middle")
	notWhole(t, only(t, "A VER 2\nT M\nX C3BC\nT ller\n"), "without -dt")
}

// everyField has a value that is not the default in each line, as dmpmqmsg writes them.
var everyField = "A VER 2\nA RPT 256\nA MST 1\nA EXP 600\nA FDB 258\nA ENC 273\nA CCS 819\nA FMT MQSTR   \nA PRI 7\nA PER 0\n" +
	"A MSI " + strings.Repeat("A1", 24) + "\nA COI " + strings.Repeat("B2", 24) + "\nA BOC 3\n" +
	fmt.Sprintf("A RTQ %-48s\nA RTM %-48s\nA USR %-12s\n", "REPLY", "QM2", " me") + "A ACC " + strings.Repeat("C3", 32) +
	"\nA AIX " + strings.Repeat("C100", 16) + "\nA PAT 28\nA PAN caf\xe9" + strings.Repeat(" ", 24) + "\nA PTD 20240301\nA PTT 10203040\n" +
	"A AOX 000A00FF\nA GRP " + strings.Repeat("D4", 24) + "\nA MSQ 2\nA OFF 5\nA MSF 10\nA ORL 9\n"

func dataLines(data []byte) (lines string) {
	for part := range slices.Chunk(data, 25) {
		lines += fmt.Sprintf("X %X\n", part)
	}
	return lines + "\n"
}

func TestDmpmqmsgIsWrittenAsItWasRead(t *testing.T) {
	withRFH2 := strings.Replace(everyField, "MQSTR ", "MQHRF2", 1)
	header := mq.RFH2{Content: mq.Content{Format: "MQSTR", Encoding: 273, CCSID: 500}, Folders: []string{`<usr><n dt="int">1</n></usr>`}}
	plain := header
	plain.Folders = []string{`<usr><n dt="i4" >1</n></usr>`}
	version1, _, _ := strings.Cut(strings.Replace(everyField, "VER 2", "VER 1", 1), "A GRP")
	for _, text := range []string{
		everyField + dataLines(bytes.Repeat([]byte{0, 0xff}, 40)), everyField + "X \n\n", version1 + "X 00\n\n",
		withRFH2 + dataLines(header.Bytes(273, 819)), withRFH2 + dataLines(plain.Bytes(273, 819)), withRFH2 + "X 5246\n\n",
	} {
		message := only(t, text)
		for _, read := range []backend.Message{message, only(t, written(t, Own, message))} {
			heading, rest, _ := strings.Cut(written(t, Dmpmqmsg, read), "\n\n")
			equal(t, strings.HasPrefix(heading, "* DMPMQMSG "), true)
			equal(t, rest, text)
		}
	}
}

func TestAMessageFromElsewhereGetsADescriptor(t *testing.T) {
	sent := time.Date(2024, 3, 1, 10, 20, 30, 0, time.UTC)
	text := backend.Message{ID: "m-1", Body: []byte("Zoë"), SentAt: sent, Attributes: []backend.Attribute{{Name: "gz", Type: "Binary.gz", Value: []byte{0}}}}
	read := all(t, written(t, Dmpmqmsg, text, backend.Message{Body: []byte{0xff}}), 2)
	equal(t, []any{read[0].Body, read[0].Attributes, read[0].SentAt}, []any{text.Body, text.Attributes, sent})
	for i, format := range []string{mq.FormatString, mq.FormatNone} {
		md, _ := mqmsg.Describe(read[i])
		equal(t, []any{md.Format, md.CCSID, md.Persistence, md.Expiry, md.PutAt().IsZero()}, []any{format, int32(1208), int32(1), int32(-1), false})
	}
}

func TestADescriptorCannotAddLinesToAFile(t *testing.T) {
	md := mq.NewDescriptor()
	md.PutApplName = "app\nX 41"
	var text strings.Builder
	file, _ := Dmpmqmsg.To(&text, "Q\nX 41", nil)
	equal(t, backend.KindOf(file.Store(t.Context(), []backend.Message{mqmsg.Raw(md, nil)})[0]), backend.Invalid)
	all(t, text.String(), 0)
}

func TestAmqsbcgSample(t *testing.T) {
	for _, preamble := range []string{"", "$ amqsbcg DLQ QM1\nEnter password:\n"} {
		message := only(t, preamble+sample(t, "amqsbcg.txt"))
		revived, queue, err := mqmsg.Revive(message)
		equal(t, []any{message.Details.Get(mqmsg.ReasonDetail).String(), queue, string(revived.Body), err, message.Unreadable},
			[]any{"2053 MQRC_Q_FULL", "APP.IN@QM1", "order 7", nil, nil})
	}
}

// The file follows the print statements of a recent amqsbcg0.c.
func TestAmqsbcgWithEverySection(t *testing.T) {
	text := sample(t, "amqsbcg-recent.txt")
	messages := all(t, text, 2)
	md, _ := mqmsg.Describe(messages[0])
	equal(t, []any{md.PutApplName, md.AccountingToken[31], md.PutTime, md.PutApplType, md.OriginalLength, md.MsgType},
		[]any{"Bob's : 'app'", byte(6), "10203040", int32(28), int32(-1), int32(8)})
	revived, queue, _ := mqmsg.Revive(messages[0])
	md, _ = mqmsg.Describe(revived)
	equal(t, []any{mqmsg.ShortReason(&messages[0]), queue, string(mq.Read(md, revived.Body, 0).Data), messages[0].Unreadable},
		[]any{"2053 Q_FULL", "APP.IN@QM1", "it's 0123456789東 ok", nil})
	equal(t, revived.Attributes, []backend.Attribute{backend.TextAttribute("shop", "north"), {Name: "gz", Type: "Binary", Value: []byte{0, 0xff}}})
	equal(t, []any{len(messages[1].Body), messages[1].Unreadable}, []any{0, nil})

	swapped := strings.NewReplacer("'DLH '  Version : 1", "'DLH '  Version : 16777216", "2053 [MQRC_Q_FULL]", "84410368 [UNKNOWN RC]").Replace(text)
	equal(t, mqmsg.ShortReason(&all(t, swapped, 2)[0]), "2053 Q_FULL")
	notWhole(t, all(t, strings.Replace(text, "'north'", "7", 1), 2)[0], "without their types")
}

func TestATruncatedMessageIsNeverWhole(t *testing.T) {
	text := sample(t, "amqsbcg.txt")
	cut, _, _ := strings.Cut(text, "000000B0")
	notWhole(t, only(t, cut), "176 of its 179 bytes")
	notWhole(t, only(t, strings.Replace(text, "179 of 179", "900", 1)), "179 of its 900 bytes")
	truncated := only(t, strings.Replace(text, "of 179", "of 70000", 1))
	notWhole(t, truncated, "179 of its 70000 bytes")
	notWhole(t, only(t, written(t, Own, truncated)), "179 of its 70000 bytes")
	for at := range len(text) {
		if messages, _ := readAll(text[:at]); len(messages) > 0 && messages[0].Unreadable == nil && len(messages[0].Body) != 179 {
			t.Fatalf("the first %d bytes pass for a whole message", at)
		}
	}
}

func TestDamagedAmqsbcgIsRefused(t *testing.T) {
	for change, want := range map[[2]string]string{
		{"00000020:", "00000030:"}:                                          "expected the data at 00000020",
		{"7220 37", "7220 3"}:                                               "expected pairs of hex digits",
		{"179 of 179", "9 of 9"}:                                            "more data than the 9 bytes",
		{" length - 179 of 179 bytes", ""}:                                  "expected the message's length",
		{"Encoding :", "Colour :"}:                                          "line 10: expected a field of the message descriptor",
		{"****Message descriptor****", ""}:                                  "expected ****Message descriptor****",
		{"No more messages", "MQGET 2, failed with CompCode:2 Reason:2016"}: "did not read the whole queue: MQGET 2, failed with CompCode:2 Reason:2016",
	} {
		refused(t, strings.Replace(sample(t, "amqsbcg.txt"), change[0], change[1], 1), want)
	}
}

var sampleNames = []string{"dmpmqmsg.txt", "amqsbcg.txt", "amqsbcg-recent.txt", "lambda-event.json", "shoryuken.jsonl", "sqs-grep-binary.jsonl"}

func TestOnlyWhatIsPlainlyADumpIsRecognised(t *testing.T) {
	cases := map[string]bool{
		written(t, Own, backend.Message{}): true, `{"body_base64":"AA=="}`: true, "A VER 2\nX 0": true, "N\nX 00\n": true,
		`{"Messages":[{"Body":"a","ReceiptHandle":"r"}]}`: true, `{"Body":"a","Attributes":{"SentTimestamp":"1"}}`: true,
		`{"body":"a"}` + "\n" + `{"body":"b"}`: true, `[{"body":"a"},{"body":"b"}]`: false,
		`{"body":"a"}`: false, `{"id":"7","body":"a"}`: false, `{"Body":"a","To":"b"}`: false, `{"body":"a","receipt":"r"}`: false,
		`{"Records":[{"eventSource":"aws:s3"}]}`: false, "* milk\n* eggs\n": false, "A fine day\n": false, "N": false, "": false, "\x00\xff": false,
	}
	for _, name := range sampleNames {
		cases[sample(t, name)] = true
	}
	for text, want := range cases {
		isDump, whole := Recognise(strings.NewReader(text), drivers, 1<<20)
		if again, _ := io.ReadAll(whole); isDump != want || string(again) != text {
			t.Errorf("%.60q: a dump: %v", text, isDump)
		}
	}
}

// fuzzRead wants every whole message of MQ to be written so that it reads the same.
func fuzzRead(f *testing.F, start string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		messages, _ := readAll(start + text)
		for _, message := range messages {
			lines, err := dmpmqmsgLines(message)
			md, data, hasContext, _ := mqmsg.Stored(message)
			if err != nil || !hasContext || message.Details.Get(versionDetail).Known() {
				continue
			}
			again, dataAgain, _, _ := mqmsg.Stored(only(t, string(lines)))
			equal(t, []any{again, string(dataAgain)}, []any{md, string(data)})
		}
	})
}

func FuzzDmpmqmsg(f *testing.F) {
	fuzzRead(f, "* QLOAD\n", sample(f, "dmpmqmsg.txt"), everyField+"S \"a~~\"\nT b\nX 00 <.>\nN\nX\n")
}

func FuzzAmqsbcg(f *testing.F) {
	fuzzRead(f, "AMQSBCG0 - starts here\n", sample(f, "amqsbcg.txt"), sample(f, "amqsbcg-recent.txt"))
}

func FuzzJSON(f *testing.F) {
	fuzzRead(f, "", sample(f, "lambda-event.json"), sample(f, "shoryuken.jsonl"), sample(f, "sqs-grep-binary.jsonl"))
}
