package aws

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"qdesk/backend"
)

// TestMain keeps the tests away from the user's AWS files and from the metadata service.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	m.Run()
}

func settingsFor(endpoint string) *Settings {
	s := Driver.NewSettings().(*Settings)
	s.Region, s.Endpoint = "us-east-1", endpoint
	s.KeyID, s.Secret = backend.Secret{Literal: "test"}, backend.Secret{Literal: "test"}
	return s
}

func open(t *testing.T, s *Settings) *conn {
	t.Helper()
	c, err := s.Open(t.Context(), slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { c.Close() })
	return c.(*conn)
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// wantError looks for the text in the error's message, vendor code and hint.
func wantError(t *testing.T, err error, kind backend.Kind, text string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error, want %s with %q", kind, text)
	} else if got := backend.Describe(err); got.Kind != kind || !strings.Contains(got.Message+got.VendorCode+got.Hint, text) {
		t.Errorf("got %#v, want %s with %q", *got, kind, text)
	}
}

func texts(bodies ...string) []backend.Message {
	var messages []backend.Message
	for _, body := range bodies {
		messages = append(messages, backend.Message{Body: []byte(body)})
	}
	return messages
}

// wireEntry and wireCall are the parts of a request that the tests look at.
type wireEntry struct {
	ID                      string `json:"Id"`
	MessageBody             string
	MessageDeduplicationID  string `json:"MessageDeduplicationId"`
	MessageSystemAttributes map[string]struct{ StringValue string }
	VisibilityTimeout       *int
}

type wireCall struct {
	wireEntry
	action, authorization   string
	form                    url.Values
	Entries                 []wireEntry
	MaxResults              int
	QueueName, NextToken    string
	WaitTimeSeconds         int
	ReceiveRequestAttemptID string `json:"ReceiveRequestAttemptId"`
}

// answer is a scripted reply. The zero answer drops the connection.
type answer struct {
	status int
	body   string
}

func reply(format string, args ...any) answer { return answer{200, fmt.Sprintf(format, args...)} }

func refusal(status int, code, message string) answer {
	return answer{status, fmt.Sprintf(`{"__type": %q, "message": %q}`, code, message)}
}

// accept answers a send as SQS would, but for the entries whose bodies have a failure here.
func accept(call wireCall, failures map[string]string) answer {
	stored := func(e wireEntry) string {
		return fmt.Sprintf(`{"Id": %q, "MessageId": "id-%.8s", "MD5OfMessageBody": "%x"}`, e.ID, e.MessageBody, md5.Sum([]byte(e.MessageBody)))
	}
	if call.Entries == nil {
		return reply("%s", stored(call.wireEntry))
	}
	var good, bad []string
	for _, entry := range call.Entries {
		if code, failed := failures[entry.MessageBody]; failed {
			bad = append(bad, fmt.Sprintf(`{"Id": %q, "Code": %q, "SenderFault": %t}`, entry.ID, code, code != "InternalError"))
		} else {
			good = append(good, stored(entry))
		}
	}
	return reply(`{"Successful": [%s], "Failed": [%s]}`, strings.Join(good, ","), strings.Join(bad, ","))
}

// peer is a scripted server, for the faults that moto does not show.
type peer struct {
	*httptest.Server
	mu    sync.Mutex
	calls []wireCall
}

// script numbers the calls from 0. It has every queue that is looked up, and leaves those calls out.
func script(t *testing.T, respond func(n int, call wireCall) answer) *peer {
	p := new(peer)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		call := wireCall{action: strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS."), authorization: r.Header.Get("Authorization")}
		if call.action == "" {
			call.form, _ = url.ParseQuery(string(body))
			call.action = call.form.Get("Action")
		} else if err := json.Unmarshal(body, &call); err != nil {
			t.Error(err)
		}
		if call.action == "GetQueueUrl" {
			fmt.Fprintf(w, `{"QueueUrl": %q}`, p.queue(call.QueueName))
			return
		}
		p.mu.Lock()
		p.calls = append(p.calls, call)
		n := len(p.calls) - 1
		p.mu.Unlock()
		given := respond(n, call)
		if given.status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(given.status)
		fmt.Fprint(w, given.body)
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *peer) seen() []wireCall {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.calls
}

func (p *peer) open(t *testing.T) *conn { return open(t, settingsFor(p.URL)) }

func (p *peer) queue(name string) string { return p.URL + "/123456789012/" + name }
