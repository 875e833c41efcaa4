package awstest

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	coolDown       = time.Minute
	maxQueuePage   = 1000
	queueARNPrefix = "arn:aws:sqs:" + Region + ":" + Account + ":"
)

var resourceName = regexp.MustCompile(`^[\w-]+(\.fifo)?$`)

type queue struct {
	store
	server                          *Server
	name                            string
	attributes                      attributes
	tags                            map[string]string
	redrive                         redrivePolicy
	createdAt, modifiedAt, purgedAt time.Time
	accepted                        dedupWindow
	attempts                        map[string]receiveAttempt
}

// QueueARN is the ARN that a queue of this name has.
func QueueARN(name string) string { return queueARNPrefix + name }

func (s *Server) queueURL(name string) string { return s.URL + "/" + Account + "/" + name }

func isFIFO(name string) bool { return strings.HasSuffix(name, ".fifo") }

// queueNamed returns the queue, brought up to the clock.
func (s *Server) queueNamed(name string) (*queue, error) {
	q := s.queues[name]
	if q == nil {
		return nil, refuse("QueueDoesNotExist", "The specified queue does not exist.")
	}
	q.settle(s.now(), q.attributes.seconds("MessageRetentionPeriod"))
	return q, nil
}

// queueByARN returns nil when there is no such queue.
func (s *Server) queueByARN(arn string) *queue {
	name, own := strings.CutPrefix(arn, queueARNPrefix)
	if q, err := s.queueNamed(name); own && err == nil {
		return q
	}
	return nil
}

type createQueueInput struct {
	QueueName  string
	Attributes attributes
	Tags       map[string]string
}

func (s *Server) createQueue(in createQueueInput) (object, error) {
	name, fifo := in.QueueName, isFIFO(in.QueueName)
	if len(name) > 80 || !resourceName.MatchString(name) || fifo != (in.Attributes["FifoQueue"] == "true") {
		return nil,
			badValue("A queue's name is 1 to 80 letters, digits, hyphens and underscores, and ends in .fifo just when FifoQueue is true.")
	}
	if s.now().Sub(s.deletedAt[name]) < coolDown {
		return nil, refuse("QueueDeletedRecently",
			"You must wait 60 seconds after deleting a queue before you can create another with the same name.")
	}
	q := &queue{
		store: newStore(fifo), server: s, name: name, createdAt: s.now(), attributes: defaultQueueAttributes(fifo),
		tags: map[string]string{}, accepted: dedupWindow{}, attempts: map[string]receiveAttempt{},
	}
	given := maps.Clone(in.Attributes)
	if fifo {
		delete(given, "FifoQueue")
	}
	if err := q.configure(given); err != nil {
		return nil, err
	}
	if existing := s.queues[name]; existing == nil {
		maps.Copy(q.tags, in.Tags)
		s.queues[name] = q
	} else if differing := existing.attributes.firstDifference(q.attributes, given); differing != "" {
		return nil, refuse("QueueNameExists",
			"A queue already exists with the same name and a different value for attribute %s.", differing)
	}
	return object{"QueueUrl": s.queueURL(name)}, nil
}

func (s *Server) getQueueURL(in struct{ QueueName, QueueOwnerAWSAccountID string }) (object, error) {
	if owner := in.QueueOwnerAWSAccountID; owner != "" && owner != Account {
		in.QueueName = ""
	}
	_, err := s.queueNamed(in.QueueName)
	return object{"QueueUrl": s.queueURL(in.QueueName)}, err
}

type listInput struct {
	queueInput
	QueueNamePrefix, NextToken string
	MaxResults                 *int
}

func (s *Server) listQueues(in listInput) (object, error) {
	return s.queuePage("QueueUrls", in, func(q *queue) bool { return strings.HasPrefix(q.name, in.QueueNamePrefix) })
}

// queuePage cuts the list without a word unless MaxResults is given.
func (s *Server) queuePage(key string, in listInput, wanted func(*queue) bool) (object, error) {
	size, err := bounded("MaxResults", in.MaxResults, 1, maxQueuePage, maxQueuePage)
	if err != nil {
		return nil, err
	}
	var urls []string
	for name, q := range s.queues {
		if wanted(q) {
			urls = append(urls, s.queueURL(name))
		}
	}
	urls, next := page(urls, in.NextToken, size)
	reply := object{key: urls}
	if next != "" && in.MaxResults != nil {
		reply["NextToken"] = next
	}
	return reply, nil
}

// page returns the keys from the token on, and the token of the next page if there is one.
func page(keys []string, token string, size int) (_ []string, next string) {
	slices.Sort(keys)
	start, _ := slices.BinarySearch(keys, token)
	if keys = keys[start:]; len(keys) > size {
		return keys[:size], keys[size]
	}
	return keys, ""
}

// bounded reads an optional number.
func bounded(parameter string, given *int, low, high, otherwise int) (int, error) {
	if given == nil {
		return otherwise, nil
	}
	if *given < low || *given > high {
		return 0, badValue("Value %d for parameter %s is invalid. Reason: must be between %d and %d.",
			*given, parameter, low, high)
	}
	return *given, nil
}

func (q *queue) delete(call, queueInput) (object, error) {
	delete(q.server.queues, q.name)
	q.server.deletedAt[q.name] = q.server.now()
	q.wake()
	return object{}, nil
}

func (q *queue) purge(call, queueInput) (object, error) {
	if q.server.now().Sub(q.purgedAt) < coolDown {
		return nil, refuse("PurgeQueueInProgress", "Only one PurgeQueue operation on %s is allowed every 60 seconds.", q.name)
	}
	q.wake()
	q.store, q.purgedAt = newStore(q.fifo), q.server.now()
	return object{}, nil
}

type tagInput struct {
	queueInput
	Tags    map[string]string
	TagKeys []string
}

func (q *queue) retag(_ call, in tagInput) (object, error) {
	maps.Copy(q.tags, in.Tags)
	for _, key := range in.TagKeys {
		delete(q.tags, key)
	}
	return object{}, nil
}

func (q *queue) listTags(call, queueInput) (object, error) {
	return object{"Tags": maps.Clone(q.tags)}, nil
}
