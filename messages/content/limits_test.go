package content

import (
	"strings"
	"testing"

	"qdesk/codec/jsondoc"
)

func TestValuesAreCountedOutsideStrings(t *testing.T) {
	document := []byte(`{"a,[{":"\",[{\\","b":[1,2]}`)
	if jsondoc.HasMoreValues(document, 5) || !jsondoc.HasMoreValues(document, 4) {
		t.Error("the document has five values")
	}
}

func TestDocumentsThatWouldFillTheMemoryAreNotTakenApart(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("<a>", 20_000) + strings.Repeat("</a>", 20_000),
		"<a" + strings.Repeat(` b=""`, jsondoc.MaxValues+1) + "/>",
	} {
		if format := Detect([]byte(text)); format != Text {
			t.Errorf("%.20s is read as %s", text, format)
		}
	}
	crowded := `{"Type":"Notification","TopicArn":"a","Message":"m","MessageAttributes":{` + strings.Repeat(`"a":{},`, 20_000) + `"a":{}}}`
	if read(crowded).Envelope != nil {
		t.Error("an envelope with 20,000 attributes was read")
	}
}
