package queues

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/mqmsg"
)

var (
	stripParam = admin.Param{
		Name: "strip-dlh", Type: admin.Bool, Advanced: true,
		Help: "take IBM MQ's dead-letter header off each message; all must have been going to one queue",
	}
	forParam = admin.Param{
		Name: "for", Type: admin.QueueName, Advanced: true,
		Help: "only the IBM MQ dead letters that were going to this QUEUE or QUEUE@QMGR",
	}
)

// fileChangeParams change messages on their way into or out of a file.
func fileChangeParams() []admin.Param {
	params := changing(stripParam, forParam)
	for i := range params {
		params[i].Advanced = true
	}
	return params
}

// chooseDestined narrows a transfer to the dead letters that --for names.
func (t *transferPlan) chooseDestined() error {
	if !t.call.Args.Has(forParam.Name) {
		return nil
	}
	wanted, match := t.call.Args.Text(forParam.Name), t.spec.Match
	if strings.TrimSpace(wanted) == "" {
		return backend.Errorf(backend.Invalid, "--for is empty, so it names no queue")
	}
	t.spec.Match = func(message backend.Message) (bool, error) {
		destination := mqmsg.Destination(message)
		if queue, _, _ := strings.Cut(destination, "@"); wanted != queue && wanted != destination {
			return false, nil
		} else if match == nil {
			return true, nil
		}
		return match(message)
	}
	return nil
}

// stripped keeps dead letters for different queues apart: without its header, a message does not say where it belongs.
type stripped struct {
	mu sync.Mutex
	// destination is that of the first, as QUEUE@QMGR.
	destination string
}

// refuseOthers is for the messages that no plan has seen, as those of a pipe.
func (s *stripped) refuseOthers(message backend.Message) error {
	destination := mqmsg.Destination(message)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.destination = cmp.Or(s.destination, destination); destination == "" || destination == s.destination {
		return nil
	}
	return backend.Errorf(backend.Invalid, "it was going to %s, and those before it to %s", destination, s.destination).
		WithHint(oneAtATime)
}

const oneAtATime = "take one queue's at a time, with --for QUEUE or --for QUEUE@QMGR"

// checkOneDestination refuses to strip the chosen messages if the census found that they belong on several queues.
func (t *transferPlan) checkOneDestination() error {
	if t.census == nil {
		return nil
	}
	destinations := byCount(t.census.destined)
	if len(destinations) <= 1 {
		t.stripped.destination = cmp.Or(destinations...)
		return nil
	}
	var counted []string
	for _, destination := range destinations[:min(len(destinations), mostDestinations)] {
		counted = append(counted, fmt.Sprintf("%s (%d)", destination, t.census.destined[destination]))
	}
	return backend.Errorf(backend.Invalid,
		"without their headers, the dead letters for %d queues could not be told apart: %s",
		len(destinations), strings.Join(counted, ", ")).WithHint(oneAtATime)
}

// mostDestinations is how many an error names.
const mostDestinations = 20
