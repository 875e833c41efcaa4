package awstest

import (
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// AnyOp stands for every operation.
const AnyOp = "*"

// Request is what a [Hook] knows of a request. A retry is a request of its own.
type Request struct {
	// Op is AWS's name for the operation.
	Op string
}

// Fault is what goes wrong with one request. The zero Fault is none.
type Fault struct {
	// Status refuses the request with Code, and does no work.
	Status int
	Code   string
	// LoseReply does the work, then drops the connection.
	LoseReply bool
	// Entries are the places in a batch, from 0, that fail with Code inside an HTTP 200.
	Entries     []int
	SenderFault bool
	// Empty answers a receive at once with no messages, whatever the queue holds.
	Empty bool
}

// Fail refuses a request.
func Fail(status int, code string) Fault { return Fault{Status: status, Code: code} }

// ExpiredToken refuses a request as AWS does once a session has ended.
func ExpiredToken() Fault { return Fail(http.StatusForbidden, "ExpiredToken") }

// LoseReply does a request's work and drops the connection.
func LoseReply() Fault { return Fault{LoseReply: true} }

// EmptyReceive makes a receive find nothing.
func EmptyReceive() Fault { return Fault{Empty: true} }

// FailEntries fails entries of a batch by the service's fault, so that they are worth retrying.
func FailEntries(places ...int) Fault { return Fault{Entries: places, Code: "InternalError"} }

// RefuseEntries fails entries of a batch by the sender's fault.
func RefuseEntries(places ...int) Fault {
	return Fault{Entries: places, Code: "InvalidParameterValue", SenderFault: true}
}

func (f Fault) isNone() bool {
	return f.Status == 0 && !f.LoseReply && !f.Empty && len(f.Entries) == 0
}

// entryError is the fault of one entry of a batch, if it has one.
func (f Fault) entryError(place int) error {
	if !slices.Contains(f.Entries, place) {
		return nil
	}
	status := http.StatusInternalServerError
	if f.SenderFault {
		status = http.StatusBadRequest
	}
	return &apiError{status, f.Code, "Injected fault: " + f.Code + "."}
}

// Hook chooses a request's fault before any work is done. Hooks run
// concurrently and outside the server's lock: one may block, or call the server.
type Hook func(Request) Fault

// Always gives the fault to every request for op.
func Always(op string, fault Fault) Hook { return Every(op, 1, fault) }

// Every gives the fault to each nth request for op that the hook sees.
func Every(op string, n int, fault Fault) Hook {
	return counting(op, fault, func(seen int) bool { return seen%n == 0 })
}

// Nth gives the fault to one request: the nth for op that the hook sees, from 1.
func Nth(op string, n int, fault Fault) Hook {
	return counting(op, fault, func(seen int) bool { return seen == n })
}

func counting(op string, fault Fault, due func(seen int) bool) Hook {
	var seen atomic.Int64
	return func(r Request) Fault {
		if (op == AnyOp || op == r.Op) && due(int(seen.Add(1))) {
			return fault
		}
		return Fault{}
	}
}

// Inject adds a hook. Every hook sees every request, and the earliest one's fault wins.
func (s *Server) Inject(hook Hook) {
	defer s.lock()()
	s.hooks = append(s.hooks, hook)
}

// Heal removes all hooks.
func (s *Server) Heal() {
	defer s.lock()()
	s.hooks = nil
}

// admit counts a request, and returns its fault after the latency has passed.
func (s *Server) admit(r Request) (fault Fault) {
	s.mu.Lock()
	s.requests[AnyOp]++
	s.requests[r.Op]++
	hooks, latency := s.hooks, s.latency
	s.mu.Unlock()
	for _, hook := range hooks {
		chosen := hook(r)
		if fault.isNone() {
			fault = chosen
		}
	}
	time.Sleep(latency)
	return fault
}
