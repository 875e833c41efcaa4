package backend

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestMessageJSONIsExact(t *testing.T) {
	for _, body := range []string{"", "<a>&</a>\r\n\x00", "\xff\xfe"} {
		want := Message{
			ID: "7", Body: []byte(body), GroupID: "g", Sequence: "18446744073709551616001",
			SentAt: time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC), ReceiveCount: CountOf(0),
			Attributes: []Attribute{{"z", "Number.int", []byte("007")}, {"a", "Binary.gz", []byte("ab")}, {"s", "String", []byte("\xff")}},
			Details:    Fields{{"z", Int(1)}, {"a", Document([]byte(`{"k": [1]}`))}, {"unknown", Value{}}},
		}
		encoded, err := MarshalJSON(want)
		var got Message
		if err != nil || json.Unmarshal(encoded, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s came back as %+v (%v)", encoded, got, err)
		}
	}
}

func TestOtherJSONIsNotAMessage(t *testing.T) {
	for _, line := range []string{`{}`, `{"order": 7}`, `{"body": "a", "body_base64": "YQ=="}`, `{"body": "a", "attributes": [{"name": "n"}]}`} {
		if json.Unmarshal([]byte(line), new(Message)) == nil {
			t.Errorf("%s was read as a message", line)
		}
	}
}

func TestUnknownFiguresAreNull(t *testing.T) {
	encoded, _ := MarshalJSON(Queue{Name: "q", Depth: CountOf(0)})
	if want := `"depth":0,"in_flight":null,"delayed":null,"error":null`; !strings.Contains(string(encoded), want) {
		t.Errorf("%s lacks %s", encoded, want)
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	settings := struct{ Password Secret }{Secret{Literal: "hunter2"}}
	encoded, _ := json.Marshal(settings)
	if printed := fmt.Sprintf("%v %+v %#v %s", settings, settings, settings, encoded); strings.Contains(printed, "hunter2") {
		t.Error(printed)
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "20": 20 * time.Second, "1.5": 1500 * time.Millisecond, "4d": 96 * time.Hour, "1h30m": 90 * time.Minute} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1", "-1s", "NaN", "Inf", "1e30d", "soon"} {
		if _, err := ParseDuration(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
