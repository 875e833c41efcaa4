package dump

import (
	"strings"
	"testing"

	"qdesk/backend"
)

func TestOtherToolsMessagesOfSQS(t *testing.T) {
	shop, gz := backend.TextAttribute("shop", "north"), backend.Attribute{Name: "gz", Type: "Binary", Value: []byte{0, 0xff}}
	for name, want := range map[string]backend.Attribute{"lambda-event.json": shop, "shoryuken.jsonl": shop, "sqs-grep-binary.jsonl": gz} {
		message := only(t, sample(t, name))
		equal(t, string(message.Body), `{"order":7}`)
		equal(t, message.Attributes, []backend.Attribute{want})
	}
	lambda := only(t, sample(t, "lambda-event.json"))
	equal(t, []any{lambda.ID, lambda.ReceiveCount.N, lambda.SentAt.Unix()}, []any{"m-1", int64(2), int64(1700000000)})
	equal(t, only(t, sample(t, "shoryuken.jsonl")).GroupID, "g")
}

func TestEachToolSpellsBinaryItsOwnWay(t *testing.T) {
	const many = `{"0":0,"1":1,"10":10,"2":2,"3":3,"4":4,"5":5,"6":6,"7":7,"8":8,"9":9}`
	for line, want := range map[string]string{
		`{"Body":"a","MessageAttributes":{"b_1":{"DataType":"Binary.gz","BinaryValue":"AP8="}}}`:                                       "\x00\xff",
		`{"Body":"a","MessageAttributes":{"b_1":{"DataType":"Binary","BinaryValue":{"type":"Buffer","data":[0,255]}}}}`:                "\x00\xff",
		`{"Body":"a","MessageAttributes":{"b_1":{"DataType":"Binary","BinaryValue":` + many + `}}}`:                                    "\x00\x01\x02\x03\x04\x05\x06\a\b\t\n",
		`[{"body":"a","receiptHandle":"r","messageAttributes":{"b_1":{"dataType":"Binary","stringValue":null,"binaryValue":"AP8="}}}]`: "\x00\xff",
		`{"body":"a","receipt_handle":"r","message_attributes":{"b_1":{"data_type":"Binary","binary_value":"AP8="}}}`:                  "AP8=",
	} {
		got, _ := only(t, line).Attribute("b_1")
		equal(t, got, want)
	}
}

func TestWhatIsNoDumpSaysWhereItDiffers(t *testing.T) {
	const attribute = `{"Body":"a","MessageAttributes":{"b":%}}`
	for text, want := range map[string]string{
		"\nid,body\n1,a\n":                                                                  "line 2: it is not JSON, nor the start of any other dump; expected JSON messages of qdesk",
		"* a list\n* of things\n":                                                           "nor the start of any other dump",
		`{"Records":[{"eventSource":"aws:s3"}]}`:                                            `line 1: message 1: its event source is "aws:s3"`,
		`{"message_id":"1","body":"a"}`:                                                     `no key "message_id"; expected "body" with`,
		`{"Body":{"order":7}}`:                                                              `"Body" is not a string`,
		strings.Replace(attribute, "%", `{"StringValue":"x"}`, 1):                           `attribute "b": it has no data type`,
		strings.Replace(attribute, "%", `{"DataType":"String"}`, 1):                         "no string value",
		strings.Replace(attribute, "%", `{"DataType":"Binary"}`, 1):                         "neither base64 nor",
		strings.Replace(attribute, "%", `{"DataType":"Binary","BinaryValue":{"1":1}}`, 1):   "neither base64 nor",
		strings.Replace(attribute, "%", `{"DataType":"Binary","BinaryValue":{"0":256}}`, 1): "neither base64 nor",
	} {
		refused(t, text, want)
	}
}
