package awstest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Counts are a queue's three depths, which are exact here.
type Counts struct{ Visible, InFlight, Delayed int }

// must fails the test. It does not stop it, since hooks call from other goroutines.
func (s *Server) must(what string, err error) bool {
	if err != nil {
		s.tb.Helper()
		s.tb.Errorf("awstest: %s: %v", what, err)
	}
	return err == nil
}

// CreateQueue makes a queue with attributes under AWS's names. A name in .fifo is enough for a FIFO queue.
func (s *Server) CreateQueue(name string, settings map[string]string) {
	defer s.lock()()
	in := createQueueInput{QueueName: name, Attributes: attributes{}}
	maps.Copy(in.Attributes, settings)
	if isFIFO(name) {
		in.Attributes["FifoQueue"] = "true"
	}
	_, err := s.createQueue(in)
	s.must("create "+name, err)
}

// RedrivePolicy is the value of the attribute of that name.
func RedrivePolicy(deadLetterQueue string, maxReceives int) string {
	return fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":%d}`, QueueARN(deadLetterQueue), maxReceives)
}

// withQueue runs do under the lock.
func (s *Server) withQueue(name string, do func(*queue)) {
	defer s.lock()()
	if q, err := s.queueNamed(name); s.must(name, err) {
		do(q)
	}
}

// Put stores messages by the rules of a send. On a FIFO queue, one without ids gets group "g" and a
// new deduplication id.
func (s *Server) Put(name string, messages ...Message) {
	s.SeedFunc(name, len(messages), func(i int) Message { return messages[i] })
}

// Seed stores n messages with the bodies m1, m2 and so on.
func (s *Server) Seed(name string, n int) {
	s.SeedFunc(name, n, func(i int) Message { return Message{Body: "m" + strconv.Itoa(i+1)} })
}

// SeedFunc stores message(0) to message(n-1), as Put does. The function must not call the server.
func (s *Server) SeedFunc(name string, n int, message func(i int) Message) {
	s.withQueue(name, func(q *queue) {
		delay := q.attributes.seconds("DelaySeconds")
		for i := range n {
			m := message(i)
			if q.fifo {
				m.GroupID, m.DedupID = cmp.Or(m.GroupID, "g"), cmp.Or(m.DedupID, uuid(s.nextSerial()))
			}
			if _, err := q.accept(m, delay); !s.must("put on "+name, err) {
				return
			}
		}
	})
}

// Messages returns all that a queue holds, visible or not, in order of arrival.
func (s *Server) Messages(name string) (messages []Message) {
	s.withQueue(name, func(q *queue) {
		for _, serial := range slices.Sorted(maps.Keys(q.bySerial)) {
			messages = append(messages, q.bySerial[serial].Message)
		}
	})
	return messages
}

// Bodies returns the bodies of [Server.Messages].
func (s *Server) Bodies(name string) (bodies []string) {
	for _, m := range s.Messages(name) {
		bodies = append(bodies, m.Body)
	}
	return bodies
}

// Counts returns a queue's depths.
func (s *Server) Counts(name string) (counts Counts) {
	s.withQueue(name, func(q *queue) { counts = q.counts() })
	return counts
}

// Queues returns the names of all queues, sorted.
func (s *Server) Queues() []string {
	defer s.lock()()
	return slices.Sorted(maps.Keys(s.queues))
}

// CreateTopic makes a topic with attributes under AWS's names. A name in .fifo is enough for a FIFO topic.
func (s *Server) CreateTopic(name string, settings map[string]string) {
	defer s.lock()()
	given := attributes{"FifoTopic": strconv.FormatBool(isFIFO(name))}
	maps.Copy(given, settings)
	s.must("create "+name, s.addTopic(name, given, attributes{}))
}

// Subscribe subscribes a queue, and replaces its policy with one that admits the account's topics.
func (s *Server) Subscribe(topicName, queueName string, settings map[string]string) {
	s.withQueue(queueName, func(q *queue) {
		q.attributes["Policy"] = jsonText(policy{Statement: list[statement]{{
			Effect: "Allow", Principal: []byte(`{"Service":"sns.amazonaws.com"}`),
			Action: list[string]{"sqs:SendMessage"}, Resource: list[string]{QueueARN(queueName)},
			Condition: map[string]map[string]list[any]{"ArnLike": {"aws:SourceArn": {TopicARN("*")}}},
		}}})
		err := notFound("Topic")
		if t := s.topics[TopicARN(topicName)]; t != nil {
			_, err = t.addSubscription("sqs", QueueARN(queueName), settings)
		}
		s.must("subscribe to "+topicName, err)
	})
}

// Published returns what SNS has accepted, for any target, without duplicates that it dropped.
func (s *Server) Published() []Publication {
	defer s.lock()()
	return slices.Clone(s.published)
}
