package findings

import (
	"time"

	"qdesk/backend"
)

// queue is a queue with all that the rules know of it.
type queue struct {
	backend.Queue
	readAt time.Time
	course course
	rule   QueueRule
	// dead marks a dead-letter queue, and viewed a stream whose consumers are queues of their own.
	dead, viewed bool
}

// describeQueues returns the queues that are not exempt, and adds their readings to a memory.
func (s State) describeQueues(limits Thresholds, before, after memory) (queues []queue) {
	viewed := map[string]bool{}
	for _, q := range s.Queues {
		viewed[q.Signs.Stream] = true
	}
	for _, listed := range s.Queues {
		q := queue{Queue: listed, readAt: s.QueueReadAt(listed.Name), viewed: viewed[listed.Name]}
		q.course, q.rule = before.Queues[q.Name].after(listed, q.readAt), limits.ruleFor(s.Context, q.Name)
		_, q.dead = s.deadLetters[q.Name]
		after.Queues[q.Name] = q.course
		// An age that is read apart from the figures may be that of messages which have gone.
		if age, known := s.Survey.Ages[q.Name]; known && age <= q.readAt.Sub(q.course.EmptyAt) {
			q.OldestSeconds = backend.CountOf(age / time.Second)
		}
		if q.Depth.Known && !q.rule.ignores() {
			queues = append(queues, q)
		}
	}
	return queues
}

// isBacklog reports whether the queue holds messages that a reader is expected to take.
func (q queue) isBacklog() bool { return q.Held().N > 0 && !q.dead && !q.System && !q.Signs.Log }

// still is how long the queue has held messages with none finished. It is a guess where it rests
// on counts alone that a steady reader could have left the same.
func (q queue) still() (length time.Duration, guess bool) {
	told := q.Signs.StillSeconds
	if !told.Known && q.Readers.N == 0 && (q.InFlight.N == 0 || q.Depth.N == 0 || q.course.isUntaken(q.readAt)) {
		told = q.OldestSeconds
	}
	length = min(seconds(told.N), q.readAt.Sub(q.course.MovedAt))
	guess = !q.OldestSeconds.Known && q.Signs.Progress == "" && !q.course.isUntaken(q.readAt) &&
		(q.InFlight.N > 0 || q.Readers.N > 0)
	const fewestForAGuess = 3
	if !guess || q.course.StillReadings >= fewestForAGuess {
		length = max(length, q.readAt.Sub(q.course.StillSince))
	}
	if q.OldestSeconds.Known {
		length = min(length, seconds(q.OldestSeconds.N))
	}
	return length, guess
}

// age is that of the oldest message or, where the system does not tell, the least that it can be.
func (q queue) age() time.Duration {
	if q.OldestSeconds.Known {
		return seconds(q.OldestSeconds.N)
	}
	if length, guess := q.still(); !guess {
		return length
	}
	return 0
}

// ageClause says what is known of the oldest message.
func (q queue) ageClause() string {
	switch age := q.age(); {
	case q.OldestSeconds.Known:
		return "the oldest has waited " + spanAtLeast(age)
	case age >= time.Second:
		return "the oldest has waited at least " + spanAtLeast(age)
	}
	return "the age of the oldest is unknown"
}

// finding starts one about the queue's messages, of which the same queue has only one.
func (q queue) finding(summary, evidence string) Finding {
	return Finding{
		Severity: Warning, Object: q.Name, Summary: summary, Evidence: evidence, Fix: []string{"queue", "inquire", q.Name},
		symptom: backlogOf(q.Name), explains: []symptom{backlogOf(q.Name), backlogOf(q.Signs.Stream)},
	}
}
