package awstest

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"
)

// attributes are the settings of a queue, topic or subscription, under AWS's names.
type attributes map[string]string

func (a attributes) number(name string) int {
	n, _ := strconv.Atoi(a[name]) // checked when it was set
	return n
}

func (a attributes) seconds(name string) time.Duration {
	return time.Duration(a.number(name)) * time.Second
}

// merge sets the changes. An empty value removes its attribute.
func (a attributes) merge(changes attributes) {
	maps.Copy(a, changes)
	maps.DeleteFunc(a, func(_, value string) bool { return value == "" })
}

// firstDifference names an attribute among those given in which other differs, if there is one.
func (a attributes) firstDifference(other, given attributes) string {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if a[name] != other[name] {
			return name
		}
	}
	return ""
}

// rule says which values an attribute can be set to.
type rule struct {
	allows   func(string) bool
	fifoOnly bool
}

func between(low, high int) func(string) bool {
	return func(value string) bool {
		n, err := strconv.Atoi(value)
		return err == nil && low <= n && n <= high
	}
}

func oneOf(values ...string) func(string) bool {
	return func(value string) bool { return slices.Contains(values, value) }
}

func anyText(string) bool { return true }

func isDocument(value string) bool {
	return value == "" || json.Unmarshal([]byte(value), &object{}) == nil
}

var isBool = oneOf("true", "false")

func checkRules(rules map[string]rule, changes attributes, fifo bool) error {
	for name, value := range changes {
		r, known := rules[name]
		if !known || r.fifoOnly && !fifo {
			return refuse("InvalidAttributeName", "Unknown Attribute %s.", name)
		}
		if !r.allows(value) {
			return refuse("InvalidAttributeValue", "Invalid value for the parameter %s.", name)
		}
	}
	return nil
}

var queueRules = map[string]rule{
	"DelaySeconds":                  {allows: between(0, maxDelaySeconds)},
	"MaximumMessageSize":            {allows: between(1024, maxMessageBytes)},
	"MessageRetentionPeriod":        {allows: between(60, 1_209_600)},
	"ReceiveMessageWaitTimeSeconds": {allows: between(0, maxWaitSeconds)},
	"VisibilityTimeout":             {allows: between(0, maxHoldSeconds)},
	"Policy":                        {allows: isPolicy},
	"RedrivePolicy":                 {allows: isDocument},
	"RedriveAllowPolicy":            {allows: isAllowPolicy},
	"KmsMasterKeyId":                {allows: anyText},
	"KmsDataKeyReusePeriodSeconds":  {allows: between(60, 86_400)},
	"SqsManagedSseEnabled":          {allows: isBool},
	"ContentBasedDeduplication":     {allows: isBool, fifoOnly: true},
	"DeduplicationScope":            {allows: oneOf("queue", "messageGroup"), fifoOnly: true},
	"FifoThroughputLimit":           {allows: oneOf("perQueue", "perMessageGroupId"), fifoOnly: true},
}

func defaultQueueAttributes(fifo bool) attributes {
	a := attributes{
		"DelaySeconds": "0", "MaximumMessageSize": strconv.Itoa(maxMessageBytes), "MessageRetentionPeriod": "345600",
		"ReceiveMessageWaitTimeSeconds": "0", "VisibilityTimeout": "30", "SqsManagedSseEnabled": "true",
	}
	if fifo {
		a.merge(attributes{
			"FifoQueue": "true", "ContentBasedDeduplication": "false", "DeduplicationScope": "queue",
			"FifoThroughputLimit": "perQueue",
		})
	}
	return a
}

// configure makes all of the changes, or none.
func (q *queue) configure(changes attributes) error {
	if err := checkRules(queueRules, changes, q.fifo); err != nil {
		return err
	}
	if document, changed := changes["RedrivePolicy"]; changed {
		redrive, err := q.parseRedrive(document)
		if err != nil {
			return err
		}
		q.redrive = redrive
	}
	q.attributes.merge(changes)
	q.modifiedAt = q.server.now()
	return nil
}

type attributesInput struct {
	queueInput
	Attributes     attributes
	AttributeNames []string
}

func (q *queue) setAttributes(_ call, in attributesInput) (object, error) {
	return object{}, q.configure(in.Attributes)
}

func (q *queue) getAttributes(_ call, in attributesInput) (object, error) {
	counts := q.counts()
	all := attributes{
		"QueueArn":                              QueueARN(q.name),
		"ApproximateNumberOfMessages":           strconv.Itoa(counts.Visible),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(counts.InFlight),
		"ApproximateNumberOfMessagesDelayed":    strconv.Itoa(counts.Delayed),
		"CreatedTimestamp":                      strconv.FormatInt(q.createdAt.Unix(), 10),
		"LastModifiedTimestamp":                 strconv.FormatInt(q.modifiedAt.Unix(), 10),
	}
	maps.Copy(all, q.attributes)
	for _, name := range in.AttributeNames {
		if r, known := queueRules[name]; name != "All" && all[name] == "" && (!known || r.fifoOnly) {
			return nil, refuse("InvalidAttributeName", "Unknown Attribute %s.", name)
		}
	}
	return object{"Attributes": all.only(in.AttributeNames)}, nil
}

// only drops the attributes that were not asked for.
func (a attributes) only(names []string) attributes {
	if !slices.Contains(names, "All") {
		maps.DeleteFunc(a, func(name, _ string) bool { return !slices.Contains(names, name) })
	}
	return a
}
