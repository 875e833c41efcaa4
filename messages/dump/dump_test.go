package dump

import (
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/aws"
)

func readBodies(dump string) (string, error) {
	var bodies []string
	for message, err := range Read(strings.NewReader(dump), []backend.Driver{aws.Driver}) {
		if err != nil {
			return "", err
		}
		bodies = append(bodies, string(message.Body))
	}
	return strings.Join(bodies, "|"), nil
}

func TestDumpsReadAlikeHoweverSaved(t *testing.T) {
	const cli = "{\n  \"Messages\": [\n    {\"Body\": \"%\"}\n  ]\n}\n"
	for name, dump := range map[string]string{
		"clean":         `{"body":"a{"}` + "\n" + `{"body":"b"}` + "\n",
		"BOM and CRLF":  "\ufeff" + `{"body":"a{"}` + "\r\n\r\n" + `{"body":"b"}`,
		"array":         "[\n {\n  \"body\": \"a{\"\n },\n {\"body\": \"b\"}\n]",
		"compact array": `[{"body":"a{"},{"Body":"b"}]`,
		"two receives":  strings.Replace(cli, "%", "a{", 1) + "\n" + strings.Replace(cli, "%", "b", 1),
	} {
		if got, err := readBodies(dump); got != "a{|b" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestABadLineIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		`{"body":"cut`:                  "line 3: it is not JSON",
		`hello`:                         "line 3: it is not JSON",
		`7`:                             "line 3: it is not a message",
		`null`:                          "line 3: a message needs",
		`{"order":7}`:                   `line 3: a message has no key "order"`,
		`{"body":"a","attrs":[]}`:       `line 3: a message has no key "attrs"`,
		`{"body_base64":"!"}`:           "line 3: ",
		`{"version":2,"payload":"a"}`:   "line 3: it is in format 2",
		"{\"body\":\"caf\xe9\"}":        "line 3 is not UTF-8",
		`{"Messages":[{"Body":"a"},5]}`: "line 3: message 2",
		"[\n{\"body\":\"a\"}":           "starts on line 3 never ends",
	} {
		_, err := readBodies(`{"body":"ok"}` + "\n\n" + line + "\n")
		if backend.KindOf(err) != backend.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}
