package sinkdoc

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"qdesk/codec/mq"
)

// Delivery says whether a message outlives a restart of its queue manager.
type Delivery string

// The delivery modes.
const (
	Persistent    Delivery = "persistent"
	NonPersistent Delivery = "non_persistent"
	// AsQueue leaves it to the queue's definition.
	AsQueue Delivery = "as_queue"
)

// PriorityAsQueue leaves a message's priority to the queue's definition.
const PriorityAsQueue = -1

const (
	bigEndian    = 273
	littleEndian = 546
	// byApplication is the value with which a destination leaves a setting to the sender.
	byApplication = -2
)

// Destination is a queue or a topic, and how messages are written to it.
type Destination struct {
	Queue, QueueManager string
	Topic               string
	RFH2                bool
	// Encoding is 273 (big-endian) or 546.
	Encoding int
	CCSID    int
	// Priority is 0 to 9, or PriorityAsQueue.
	Priority int
	// Expiry is 0 for never.
	Expiry time.Duration

	delivery Delivery
}

// defaultDestination has the defaults of JMS.
var defaultDestination = Destination{RFH2: true, Encoding: bigEndian, CCSID: 1208, Priority: 4}

// option is a setting of a destination, by its names in a URI and in JNDI.
type option struct {
	inURI, inJNDI string
	allowed       string
	set           func(d *Destination, n int) (valid bool)
}

var options = []option{
	{"targetClient", "TC", "0 (with an RFH2) or 1 (without)", func(d *Destination, n int) bool {
		d.RFH2 = n == 0
		return n == 0 || n == 1
	}},
	{"encoding", "ENC", "273 (big-endian) or 546 (little-endian)", func(d *Destination, n int) bool {
		d.Encoding = n
		return n == bigEndian || n == littleEndian
	}},
	{"CCSID", "CCS", "a character set that qdesk can write, such as 1208", func(d *Destination, n int) bool {
		d.CCSID = n
		_, err := mq.EncodeText(int32(n), bigEndian, "a")
		return n > 0 && n <= 0xFFFF && err == nil
	}},
	{
		"persistence", "PER", "2 (persistent), 1 (not), -1 (as the queue) or -2 (as delivery_mode)",
		func(d *Destination, n int) bool {
			d.delivery = map[int]Delivery{2: Persistent, 1: NonPersistent, -1: AsQueue}[n]
			return d.delivery != "" || n == byApplication
		},
	},
	{"priority", "PRI", "0 to 9, -1 (as the queue) or -2 (the default)", func(d *Destination, n int) bool {
		if n != byApplication {
			d.Priority = n
		}
		return n >= byApplication && n <= 9
	}},
	{"expiry", "EXP", "up to 99999999900 milliseconds, or 0 or -2 (never)", func(d *Destination, n int) bool {
		d.Expiry = time.Duration(max(n, 0)) * time.Millisecond
		return n == byApplication || n >= 0 && int64(n) <= 99_999_999_900
	}},
}

func (d *document) setOption(destination *Destination, o option, name, value string, at place) {
	if n, err := strconv.Atoi(value); err != nil || !o.set(destination, n) {
		d.addf(at, "%s is %s, not %q", name, o.allowed, value)
	}
}

func (d *document) resolveDestination(resolved *Resolved, xms, e *element) {
	identifier := e.get("identifier")
	if kind, rest, isURI := strings.Cut(identifier, "://"); isURI && (kind == "queue" || kind == "topic") {
		d.readURI(&resolved.Destination, kind, rest, e.place)
		return
	}
	found := d.lookUp(resolved, xms, identifier, e.place, "queue or topic", "Queue", "Topic")
	if found == nil {
		return
	}
	destination := &resolved.Destination
	if strings.HasSuffix(found.class, "Topic") {
		destination.Topic = found.get("TOP")
	} else {
		destination.Queue, destination.QueueManager = found.get("QU"), found.get("QMGR")
	}
	if destination.Queue+destination.Topic == "" {
		d.addf(found.place, "%s names no queue (QU) or topic (TOP)", identifier)
	}
	for _, o := range options {
		if value := found.get(o.inJNDI); value != "" {
			d.setOption(destination, o, o.inJNDI, value, found.properties[o.inJNDI].place)
		}
	}
}

// readURI cuts the text by hand: a URL parser would take a topic's first level for a host, and # for a fragment.
func (d *document) readURI(destination *Destination, kind, rest string, at place) {
	path, query, _ := strings.Cut(rest, "?")
	if err := destination.setName(kind, path); err != nil {
		d.addf(at, "%v", err)
	}
	for setting := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(setting, "=")
		i := slices.IndexFunc(options, func(o option) bool { return strings.EqualFold(o.inURI, name) })
		if i < 0 {
			d.addf(at, "the identifier has the unknown option %q; the options are %s", name, optionNames())
			continue
		}
		d.setOption(destination, options[i], name, value, at)
	}
}

func (d *Destination) setName(kind, path string) error {
	if kind == "topic" {
		d.Topic = unescape(path)
		if path == "" {
			return errors.New("the identifier names no topic; write it as topic://a/b")
		}
		return nil
	}
	manager, queue, _ := strings.Cut(path, "/")
	if queue == "" {
		return fmt.Errorf("queue://%s names no queue; write queue:///QUEUE or queue://MANAGER/QUEUE", path)
	}
	// A % is a letter of MQ's names, so nothing in them is an escape.
	d.QueueManager, d.Queue = manager, queue
	return nil
}

// unescape reads %20 and its like, and leaves text alone in which a % is no escape.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func optionNames() string {
	var names []string
	for _, o := range options {
		names = append(names, o.inURI)
	}
	return list(names)
}
