package awstest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"
)

const (
	maxMoveRate = 500
	// moveTaskTick is how often a long poll looks for what a task has moved.
	moveTaskTick = 20 * time.Millisecond
)

type redrivePolicy struct {
	targetARN   string
	maxReceives int
}

type allowPolicy struct {
	RedrivePermission string
	SourceQueueARNs   []string
}

func isAllowPolicy(document string) bool {
	var p allowPolicy
	return document == "" || json.Unmarshal([]byte(document), &p) == nil &&
		oneOf("allowAll", "denyAll", "byQueue")(p.RedrivePermission) && len(p.SourceQueueARNs) <= 10
}

func (q *queue) admitsDeadLettersOf(source *queue) bool {
	p := allowPolicy{RedrivePermission: "allowAll"}
	_ = json.Unmarshal([]byte(q.attributes["RedriveAllowPolicy"]), &p) // absent, or checked when it was set
	return p.RedrivePermission == "allowAll" || slices.Contains(p.SourceQueueARNs, QueueARN(source.name))
}

func (q *queue) parseRedrive(document string) (redrivePolicy, error) {
	if document == "" {
		return redrivePolicy{}, nil
	}
	var given struct {
		DeadLetterTargetARN string
		MaxReceiveCount     json.Number
	}
	err := json.Unmarshal([]byte(document), &given)
	var reason string
	switch target := q.server.queueByARN(given.DeadLetterTargetARN); {
	case err != nil || !between(1, 1000)(given.MaxReceiveCount.String()):
		reason = "maxReceiveCount must be from 1 to 1000"
	case target == nil || target.name == q.name:
		reason = "Dead letter target does not exist"
	case target.fifo != q.fifo:
		reason = "Dead-letter queue must be same type of queue as the source"
	case !target.admitsDeadLettersOf(q):
		reason = "The target's RedriveAllowPolicy does not admit this queue"
	default:
		count, err := given.MaxReceiveCount.Int64()
		return redrivePolicy{given.DeadLetterTargetARN, int(count)}, err
	}
	return redrivePolicy{}, badValue("Value %s for parameter RedrivePolicy is invalid. Reason: %s.", document, reason)
}

// deadLetter moves a message that has had all its receives, and reports whether it did.
func (q *queue) deadLetter(m *stored) bool {
	if q.redrive.maxReceives == 0 || m.ReceiveCount < q.redrive.maxReceives {
		return false
	}
	target := q.server.queueByARN(q.redrive.targetARN)
	if target == nil {
		return false
	}
	q.remove(m)
	dead := m.Message
	dead.DeadLetterSource = QueueARN(q.name)
	if q.fifo {
		dead.DedupID, dead.SentAt = dead.ID, time.Time{}
	}
	target.enqueue(dead, q.server.nextSerial(), 0)
	return true
}

func (q *queue) isDeadLetterQueueOf(source *queue) bool {
	return source.redrive.targetARN == QueueARN(q.name)
}

func (q *queue) listSources(_ call, in listInput) (object, error) {
	return q.server.queuePage("queueUrls", in, q.isDeadLetterQueueOf)
}

// moveTask is a native redrive, under the names it is listed with.
type moveTask struct {
	Handle         string `json:"TaskHandle,omitempty"`
	Status         string
	SourceARN      string `json:"SourceArn"`
	DestinationARN string `json:"DestinationArn,omitempty"`
	Rate           *int   `json:"MaxNumberOfMessagesPerSecond,omitempty"`
	Moved          int    `json:"ApproximateNumberOfMessagesMoved"`
	ToMove         int    `json:"ApproximateNumberOfMessagesToMove"`
	FailureReason  string `json:",omitempty"`
	StartedAt      int64  `json:"StartedTimestamp"`
}

func (t *moveTask) isActive() bool { return t.Status == "RUNNING" || t.Status == "CANCELLING" }

func noSuchResource(what string) error {
	return refuse("ResourceNotFoundException", "The resource that you specified for the %s parameter doesn't exist.", what)
}

func (s *Server) startMoveTask(in moveTask) (object, error) {
	source, destination := s.queueByARN(in.SourceARN), s.queueByARN(in.DestinationARN)
	switch _, err := bounded("MaxNumberOfMessagesPerSecond", in.Rate, 1, maxMoveRate, 0); {
	case err != nil:
		return nil, err
	case source == nil:
		return nil, noSuchResource("SourceArn")
	case destination == nil && in.DestinationARN != "":
		return nil, noSuchResource("DestinationArn")
	case !slices.ContainsFunc(slices.Collect(maps.Values(s.queues)), source.isDeadLetterQueueOf):
		return nil, badValue("Source queue must be configured as a Dead Letter Queue.")
	case destination != nil && destination.fifo != source.fifo:
		return nil, badValue("The destination must be the same type of queue as the source.")
	case slices.ContainsFunc(s.tasks, func(t *moveTask) bool { return t.isActive() && t.SourceARN == in.SourceARN }):
		return nil, refuse("UnsupportedOperation",
			"There is already a task running. Only one active task is allowed for a source queue.")
	}
	in.Handle = uuid(s.nextSerial())
	in.Status = "RUNNING"
	in.ToMove = source.counts().Visible
	in.StartedAt = s.now().UnixMilli()
	s.tasks = append(s.tasks, &in)
	return object{"TaskHandle": in.Handle}, nil
}

func (s *Server) listMoveTasks(in struct {
	SourceARN  string
	MaxResults *int
},
) (object, error) {
	if s.queueByARN(in.SourceARN) == nil {
		return nil, noSuchResource("SourceArn")
	}
	limit, err := bounded("MaxResults", in.MaxResults, 1, 10, 1)
	results := []moveTask{}
	for _, t := range slices.Backward(s.tasks) {
		if t.SourceARN == in.SourceARN && len(results) < limit {
			listed := *t
			if t.Status != "RUNNING" {
				listed.Handle = ""
			}
			results = append(results, listed)
		}
	}
	return object{"Results": results}, err
}

func (s *Server) cancelMoveTask(in moveTask) (object, error) {
	for _, t := range s.tasks {
		if t.Handle == in.Handle && t.Status == "RUNNING" {
			t.Status = "CANCELLING"
			return object{"ApproximateNumberOfMessagesMoved": t.Moved}, nil
		}
	}
	return nil, noSuchResource("TaskHandle")
}

// runMoveTasks does the work that each task's rate has allowed by now.
func (s *Server) runMoveTasks() {
	for _, t := range s.tasks {
		if t.Status == "CANCELLING" {
			t.Status = "CANCELLED"
		}
		due := int(s.now().UnixMilli()-t.StartedAt) * *cmp.Or(t.Rate, new(maxMoveRate)) / 1000
		for t.Status == "RUNNING" && t.Moved < due {
			s.moveOne(t)
		}
	}
}

func (s *Server) moveOne(t *moveTask) {
	source := s.queueByARN(t.SourceARN)
	if source == nil || source.open.Len() == 0 {
		t.Status = "COMPLETED"
		return
	}
	m := source.open.first().ready.first()
	destination := s.queueByARN(cmp.Or(t.DestinationARN, m.DeadLetterSource))
	if destination == nil {
		t.Status, t.FailureReason = "FAILED", "CouldNotDetermineMessageSource"
		return
	}
	source.remove(m)
	moved, serial := m.Message, s.nextSerial()
	moved.ID, moved.SentAt, moved.ReceiveCount, moved.DeadLetterSource = uuid(serial), time.Time{}, 0, ""
	destination.enqueue(moved, serial, 0)
	if t.Moved++; t.Moved >= t.ToMove {
		t.Status = "COMPLETED"
	}
}
