// Package awstest is a strict stand-in for SQS, SNS and STS, for tests. It
// follows AWS's documented rules where emulators are lenient, and fails on
// request. It shows our reading of the services, not the services.
package awstest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
)

// Every queue and topic is in this account and region.
const (
	Account = "123456789012"
	Region  = "eu-north-1"
)

// Server is one account on a loopback port. Its methods may be called
// concurrently. They arrange and read state without requests, faults or latency.
type Server struct {
	URL string
	tb  testing.TB
	// region is the one that clients see.
	region string

	// mu guards all that follows. An operation holds it throughout, except while a long poll waits.
	mu            sync.Mutex
	skew          time.Duration
	latency       time.Duration
	maxWait       time.Duration
	serial        int64
	hooks         []Hook
	requests      map[string]int
	allowed       map[string][]string // by access key
	queues        map[string]*queue
	deletedAt     map[string]time.Time
	tasks         []*moveTask
	topics        map[string]*topic        // by ARN
	subscriptions map[string]*subscription // by ARN
	published     []Publication
}

// Start runs a server until the test ends.
func Start(tb testing.TB) *Server {
	s := &Server{
		tb: tb, region: Region, maxWait: maxWaitSeconds * time.Second,
		requests: map[string]int{}, queues: map[string]*queue{}, deletedAt: map[string]time.Time{},
		topics: map[string]*topic{}, subscriptions: map[string]*subscription{}, allowed: map[string][]string{},
	}
	listener := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = listener.URL
	tb.Cleanup(func() {
		listener.CloseClientConnections() // ends long polls
		listener.Close()
	})
	return s
}

// SettingsYAML is a context on this server, as a flow mapping. Each extra is one more "key: value".
func (s *Server) SettingsYAML(extra ...string) string {
	own := fmt.Sprintf("type: aws, region: %s, endpoint: %q, key_id: test, secret: test", s.region, s.URL)
	return "{" + strings.Join(append([]string{own}, extra...), ", ") + "}"
}

// lock takes the server, brought up to its clock, and returns the way to give it back.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	s.runMoveTasks()
	return s.mu.Unlock
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

// Advance moves the server's clock, which also runs by itself; a negative d puts it behind this machine's.
// Dates of replies, timestamps, holds, delays, retention, deduplication, cool-downs, move tasks and
// long polls follow it.
func (s *Server) Advance(d time.Duration) {
	defer s.lock()()
	s.skew += d
	for _, q := range s.queues {
		q.wake()
	}
}

// SetLatency delays every request.
func (s *Server) SetLatency(d time.Duration) {
	defer s.lock()()
	s.latency = d
}

// SetMaxWait cuts long polls short, so that finding a queue empty does not take seconds.
func (s *Server) SetMaxWait(d time.Duration) {
	defer s.lock()()
	s.maxWait = d
}

// Requests counts the requests so far for an operation, such as "ReceiveMessage", or for [AnyOp].
func (s *Server) Requests(op string) int {
	defer s.lock()()
	return s.requests[op]
}

func (s *Server) nextSerial() int64 {
	s.serial++
	return s.serial
}

func uuid(serial int64) string { return fmt.Sprintf("00000000-0000-4000-8000-%012x", serial) }

// call is a request on its way through an operation.
type call struct {
	ctx   context.Context
	fault Fault
	// traceHeader is the request's X-Amzn-Trace-Id.
	traceHeader string
}

// protocol is one request in one of AWS's wire formats.
type protocol interface {
	op() string
	// run is called with the server locked.
	run(s *Server, c call) (reply any, err error)
	write(w http.ResponseWriter, reply any)
	writeError(w http.ResponseWriter, err *apiError)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	wire := protocolOf(r, body)
	credential, signed := strings.CutPrefix(r.Header.Get("Authorization"), "AWS4-HMAC-SHA256 Credential=")
	fault := s.admit(Request{Op: wire.op()})
	keyID, _, _ := strings.Cut(credential, "/")
	refusal := s.authorize(keyID, wire)

	var reply any
	switch {
	case !signed:
		err = &apiError{http.StatusForbidden, "MissingAuthenticationToken", "The request is not signed."}
	case fault.Status != 0:
		err = &apiError{fault.Status, fault.Code, "Injected fault: " + fault.Code + "."}
	case refusal != nil:
		err = refusal
	default:
		reply, err = s.run(wire, call{r.Context(), fault, r.Header.Get("X-Amzn-Trace-Id")})
	}
	w.Header().Set("Date", s.date())
	switch {
	case fault.LoseReply:
		panic(http.ErrAbortHandler)
	case err != nil:
		wire.writeError(w, asAPIError(err))
	default:
		wire.write(w, reply)
	}
}

func (s *Server) date() string {
	defer s.lock()()
	return s.now().UTC().Format(http.TimeFormat)
}

func (s *Server) run(wire protocol, c call) (any, error) {
	defer s.lock()()
	return wire.run(s, c)
}

func protocolOf(r *http.Request, body []byte) protocol {
	if name, isSQS := strings.CutPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS."); isSQS {
		return sqsRequest{name, body}
	}
	values, _ := url.ParseQuery(string(body)) // what cannot be read names no action
	return queryRequest{form{values: values}}
}
