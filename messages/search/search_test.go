package search

import (
	"encoding/base64"
	"testing"

	"qdesk/backend"
	"qdesk/messages/content"
)

var order = backend.Message{
	Body: []byte(`{"Type":"Notification","TopicArn":"arn:aws:sns:eu-west-1:1:orders","MessageAttributes":{"tries":{"Type":"Number","Value":"3"}},"Message":"` +
		base64.StdEncoding.EncodeToString([]byte(`{"id":12345678901234567890,"status":"failed","tags":["a","b"]}`)) + `"}`),
	Attributes: []backend.Attribute{backend.TextAttribute("region", "eu")},
	GroupID:    "g1",
}

func TestMatch(t *testing.T) {
	t.Setenv("SEARCH_SECRET", "x")
	for _, c := range []struct {
		grep, jq string
		want     bool
	}{
		{"", "", true}, {"fail.d", "", true}, {"sns:eu-west", "", true}, {"^region=eu$", "", true}, {"shipped", "", false},
		{"", `.status == "failed"`, true}, {"", `.tags[] == "b"`, true}, {"", `select(.status == "ok")`, false},
		{"", ".id == 12345678901234567890", true}, {"", ".id == 12345678901234567891", false},
		{"", `$attributes.tries > 2 and $attributes.region == "eu"`, true}, {"", `$message.group_id == "g1"`, true},
		{"shipped", ".id", false}, {"", ".tags", true}, {"", ".status.code", false}, {"", "$ENV.SEARCH_SECRET, env.SEARCH_SECRET", false},
	} {
		query, err := Compile(c.grep, c.jq)
		if err != nil || passes(t, query, order) != c.want {
			t.Errorf("grep %q, jq %q: want %v (%v)", c.grep, c.jq, c.want, err)
		}
	}
}

func TestBadExpressionsAreInvalid(t *testing.T) {
	for _, c := range [][2]string{{"(", ""}, {"", ".a =="}, {"", "input"}, {"", `import "m" as m; .`}, {"", "$other"}} {
		if _, err := Compile(c[0], c[1]); backend.KindOf(err) != backend.Invalid {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func TestField(t *testing.T) {
	for jq, want := range map[string]string{".status": "failed", ".id": "12345678901234567890", ".tags": `["a","b"]`, ".none": "", ".id < 0": "false"} {
		field, err := CompileField(jq)
		if got := valueIn(t, field, order); err != nil || got != want {
			t.Errorf("%s = %q, want %q (%v)", jq, got, want, err)
		}
	}
	field, _ := CompileField(`split(" ")[0]`)
	if got := valueIn(t, field, backend.Message{Body: []byte("7 is plain text")}); got != "7" {
		t.Errorf("a body that is not JSON should be a string: got %q", got)
	}
}

func passes(t *testing.T, query *Query, message backend.Message) bool {
	t.Helper()
	passed, err := query.Test(content.Reader{}.Read(message), nil)
	if err != nil {
		t.Error(err)
	}
	return passed
}

func valueIn(t *testing.T, field *Field, message backend.Message) string {
	t.Helper()
	value, err := field.Read(content.Reader{}.Read(message), nil)
	if err != nil {
		t.Error(err)
	}
	return value
}
