package aws

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"qdesk/backend"
)

const (
	byteOrderMark          = "\ufeff"
	redrivePolicyAttribute = "RedrivePolicy"
)

// attributeOption is an option that sets one attribute of a queue or topic.
type attributeOption struct {
	backend.Option
	attribute string
	// least and most bound a number, or a duration in seconds.
	least, most int64
	choices     []string
	fifoOnly    bool
}

type optionTable []attributeOption

var (
	fifoOption = backend.Option{Name: "fifo", Type: backend.BoolOption, CreateOnly: true,
		Help: "keep order within each group; a name that ends in .fifo implies it"}
	contentDedup = attributeOption{attribute: "ContentBasedDeduplication", fifoOnly: true,
		Option: backend.Option{
			Name: "content-dedup", Type: backend.BoolOption, Help: "FIFO: take a missing deduplication id from the body",
		}}
	messageSize = attributeOption{attribute: "MaximumMessageSize", least: minSizeLimit, most: maxMessageSize,
		Option: backend.Option{Name: "max-message-size", Type: backend.IntOption, Help: "largest message, in bytes"}}
	accessPolicy = attributeOption{attribute: "Policy",
		Option: backend.Option{Name: "policy", Help: "access policy, as JSON"}}
	kmsKey = attributeOption{attribute: "KmsMasterKeyId",
		Option: backend.Option{Name: "kms-key", Help: "encrypt with this KMS key"}}
	retention = attributeOption{attribute: "MessageRetentionPeriod", least: 60, most: 14 * 24 * 3600,
		Option: backend.Option{Name: "retention", Type: backend.DurationOption, Help: "how long a message is kept"}}

	deadLetterOption = backend.Option{Name: "dead-letter-queue", Type: backend.QueueOption,
		Help: "queue that takes a message after max-receives; empty for none"}
	maxReceivesOption = backend.Option{Name: "max-receives", Type: backend.IntOption,
		Help: "receives before a message goes to the dead-letter queue"}
	tagOption = backend.Option{Name: "tag", Type: backend.ListOption, Help: "a tag, as KEY=VALUE"}
)

var queueOptions = optionTable{
	{Option: fifoOption, attribute: "FifoQueue"},
	contentDedup, messageSize, retention,
	{attribute: "VisibilityTimeout", most: maxHoldSeconds,
		Option: backend.Option{
			Name: "visibility", Type: backend.DurationOption, Help: "how long a received message stays hidden",
		}},
	{attribute: "DelaySeconds", most: 900,
		Option: backend.Option{Name: "delay", Type: backend.DurationOption, Help: "how long a new message stays hidden"}},
	{attribute: "ReceiveMessageWaitTimeSeconds", most: maxPollSeconds,
		Option: backend.Option{
			Name: "receive-wait", Type: backend.DurationOption, Help: "wait of a receive that names none",
		}},
	accessPolicy,
	{attribute: redrivePolicyAttribute,
		Option: backend.Option{Name: "redrive-policy", Help: "dead-letter-queue and max-receives, as AWS's JSON"}},
	{attribute: "RedriveAllowPolicy",
		Option: backend.Option{
			Name: "redrive-allow-policy", Help: "which queues may use this one for dead letters, as JSON",
		}},
	{attribute: "SqsManagedSseEnabled",
		Option: backend.Option{
			Name: "managed-encryption", Type: backend.BoolOption, Help: "encrypt with a key that SQS owns",
		}},
	kmsKey,
	{attribute: "KmsDataKeyReusePeriodSeconds", least: 60, most: 24 * 3600,
		Option: backend.Option{
			Name: "kms-key-reuse", Type: backend.DurationOption, Help: "how long a data key is used before KMS is asked again",
		}},
	{attribute: "DeduplicationScope", fifoOnly: true, choices: []string{"queue", "messageGroup"},
		Option: backend.Option{Name: "dedup-scope", Help: "FIFO: queue or messageGroup"}},
	{attribute: "FifoThroughputLimit", fifoOnly: true, choices: []string{"perQueue", "perMessageGroupId"},
		Option: backend.Option{Name: "throughput-limit", Help: "FIFO: perQueue or perMessageGroupId"}},
}

var topicOptions = optionTable{
	{Option: fifoOption, attribute: "FifoTopic"},
	contentDedup, messageSize,
	{attribute: "DisplayName", Option: backend.Option{Name: "display-name", Help: "sender's name in email and SMS"}},
	accessPolicy, kmsKey,
}

// declared lists the table's options, then those that are more than one attribute.
func (t optionTable) declared(others ...backend.Option) []backend.Option {
	var options []backend.Option
	for _, option := range t {
		options = append(options, option.Option)
	}
	return slices.Concat(options, others, sharedOptions)
}

// attributes turns the options that were given into attributes of the named queue or topic.
func (t optionTable) attributes(name string, options backend.Options, creating bool) (attributes, error) {
	fifo := isFIFO(name)
	if asked, given := options.Bool(fifoOption.Name); given && asked != fifo {
		return nil, invalid("fifo is %t for %s, but a name ends in %s exactly when it is FIFO", asked, name, fifoSuffix)
	}
	set := attributes{}
	for _, option := range t {
		text, given := options.Text(option.Name)
		switch {
		case option.Name == fifoOption.Name:
			// AWS refuses this attribute on a standard queue even when it is false.
			if fifo && creating {
				set[option.attribute] = "true"
			}
		case !given, option.fifoOnly && !fifo && text == "false":
		case option.fifoOnly && !fifo:
			return nil, invalid("%s is only for FIFO, and %s does not end in %s", option.Name, name, fifoSuffix)
		default:
			value, err := option.encode(options)
			if err != nil {
				return nil, err
			}
			set[option.attribute] = value
		}
	}
	return set, nil
}

func (o attributeOption) encode(options backend.Options) (string, error) {
	text, _ := options.Text(o.Name)
	switch {
	case o.Type == backend.IntOption:
		if n, _ := options.Int(o.Name); n < o.least || n > o.most {
			return "", invalid("%s must be from %d to %d, not %s", o.Name, o.least, o.most, text)
		}
	case o.Type == backend.DurationOption:
		d, _ := options.Duration(o.Name)
		least, most := time.Duration(o.least)*time.Second, time.Duration(o.most)*time.Second
		if d < least || d > most || d%time.Second != 0 {
			return "", invalid("%s must be whole seconds from %s to %s, not %s", o.Name, least, most, text)
		}
		return strconv.Itoa(int(d / time.Second)), nil
	case o.choices != nil && !slices.Contains(o.choices, text):
		return "", invalid("%s must be %s, not %q", o.Name, strings.Join(o.choices, " or "), text)
	case strings.HasSuffix(o.attribute, "Policy") && text != "":
		return jsonObject(o.Name, text)
	}
	return text, nil
}

// tagsOf returns nil when no tag was given.
func tagsOf(options backend.Options) (map[string]string, error) {
	var tags map[string]string
	for _, tag := range options[tagOption.Name] {
		key, value, ok := strings.Cut(tag, "=")
		if !ok || key == "" {
			return nil, invalid("tag %q is not KEY=VALUE", tag)
		}
		if tags == nil {
			tags = map[string]string{}
		}
		tags[key] = value
	}
	return tags, nil
}

// jsonObject returns the text compacted, since AWS counts white space against its limits.
func jsonObject(what, text string) (string, error) {
	text = strings.TrimPrefix(text, byteOrderMark)
	if err := json.Unmarshal([]byte(text), new(map[string]json.RawMessage)); err != nil {
		return "", invalid("%s must be a JSON object: %w", what, err)
	}
	return backend.Document([]byte(text)).String(), nil
}
