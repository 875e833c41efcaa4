// Package alertstest is a webhook on loopback that can refuse, stall and lose its replies.
package alertstest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"qdesk/admin/alerts"
	"qdesk/backend/backendtest"
)

// Token is the secret part of every receiver's URL.
const Token = "T0K3N-of-the-webhook"

// Request is one that a receiver got.
type Request struct {
	alerts.Event
	Body     string
	Accepted bool
}

// Receiver accepts everything until it is told to behave otherwise.
type Receiver struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	fault    http.HandlerFunc
	requests []Request
}

// Start runs a receiver until the test ends.
func Start(t testing.TB) *Receiver {
	r := &Receiver{t: t}
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.URL = server.URL + "/hooks/" + Token
	return r
}

func (r *Receiver) serve(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // a request that is cut short matches no expectation
	got := Request{Body: string(body)}
	_ = json.Unmarshal(body, &got.Event) // Slack's format has no event
	r.mu.Lock()
	fault := r.fault
	got.Accepted = fault == nil
	r.requests = append(r.requests, got)
	r.mu.Unlock()
	if fault != nil {
		fault(w, request)
	}
}

// Behave answers with a fault from now on, or accepts again for nil.
func (r *Receiver) Behave(fault http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = fault
}

// Refuse answers with a status, and repeats the URL as many servers do.
func Refuse(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		http.Error(w, "cannot POST "+request.URL.Path, status)
	}
}

// Stall says nothing until the sender gives up.
func Stall(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }

// LoseReply drops the connection.
func LoseReply(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// Requests are all so far, in order.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// AwaitMore waits for n more requests, and returns the last of them.
func (r *Receiver) AwaitMore(n int) Request {
	r.t.Helper()
	want := len(r.Requests()) + n
	backendtest.Eventually(r.t, "more requests", func() bool { return len(r.Requests()) >= want })
	return r.Requests()[want-1]
}

// Told are the accepted events of the findings whose ids start so, each such as "start ID" or "resolved ID".
func (r *Receiver) Told(prefix string) (told []string) {
	for _, request := range r.Requests() {
		if request.Accepted && strings.HasPrefix(request.Finding.ID, prefix) {
			what := string(request.Kind)
			if request.Kind == alerts.End {
				what = string(request.Reason)
			}
			told = append(told, what+" "+request.Finding.ID)
		}
	}
	return told
}

// Expect waits for as many events as are wanted, and fails unless they are these, in this order.
func (r *Receiver) Expect(prefix string, want ...string) {
	r.t.Helper()
	backendtest.Eventually(r.t, strings.Join(want, ", "), func() bool { return len(r.Told(prefix)) >= len(want) })
	if got := r.Told(prefix); !slices.Equal(got, want) {
		r.t.Fatalf("the receiver was told %q, want %q", got, want)
	}
}
