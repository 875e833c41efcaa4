package sink

import (
	"cmp"
	"crypto/rand"
	"math"
	"strconv"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/codec/mq"
	"qdesk/codec/tuple"
	"qdesk/nodes/sinkdoc"
)

// classAttribute names the attribute that holds the class of a message sent without JNDI.
const classAttribute = "message_class"

const (
	nativeHint = "use a context with channel and connection, in the native build (make build-mq)"
	// expiryUnit is what an MQ descriptor counts expiry in.
	expiryUnit = 100 * time.Millisecond
)

// Destination is a queue or a topic, as a driver names it.
type Destination struct{ Queue, Topic string }

func (d Destination) String() string {
	if d.Topic != "" {
		return "topic " + d.Topic
	}
	return "queue " + d.Queue
}

// Composer makes the messages of one access specification. It does no I/O.
type Composer struct {
	To Destination

	resolved sinkdoc.Resolved
	carrier  backend.Features
	codec    *tuple.Codec
	// direct is set when the operator named the destination.
	direct bool
	// content describes the body, and descriptor the whole of an MQ message.
	content    mq.Content
	descriptor backend.Fields
	// run and serial tell messages apart for a FIFO queue.
	run    string
	serial int64
}

// NewComposer refuses a class that the carrier cannot take. Of config it reads only what is sent, and where.
func NewComposer(config Config, carrier backend.Features) (*Composer, error) {
	codec, err := tuple.NewCodec(config.Resolved.Layout)
	if err != nil {
		return nil, backend.AsInvalid(err)
	}
	named := config.Resolved.Destination
	c := &Composer{
		To: Destination{config.Queue, config.Topic}, resolved: config.Resolved, carrier: carrier,
		codec: codec, run: rand.Text(),
		direct:  config.Queue+config.Topic != "",
		content: mq.Content{Format: mq.FormatString, Encoding: int32(named.Encoding), CCSID: int32(named.CCSID)},
	}
	if !c.direct {
		c.To = Destination{strings.TrimSuffix(named.Queue+"@"+named.QueueManager, "@"), named.Topic}
	}
	if codec.Class == tuple.Bytes || codec.Class == tuple.Empty {
		c.content.Format = mq.FormatNone
	}
	c.descriptor = c.describe()
	if err := c.checkCarrier(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Composer) checkCarrier() error {
	switch class := c.codec.Class; {
	case !c.carrier.Descriptors && !c.direct:
		return backend.Errorf(backend.Invalid, "the document's destination is on IBM MQ, and the context is not").
			WithHint("name a queue or a topic of the context")
	case c.isTextOnlyMQ() && !class.IsText():
		return backend.Errorf(backend.Unsupported, "REST cannot carry the class %s, only xml, wbe, wbe22 and text", class).
			WithHint(nativeHint)
	case c.isTextOnlyMQ() && c.content.CCSID != mq.CCSIDUTF8:
		return backend.Errorf(backend.Unsupported, "REST writes only UTF-8, and the destination asks for CCSID %d",
			c.content.CCSID).WithHint(nativeHint)
	case c.carrier.WhyTextOnly != "" && c.content.Format == mq.FormatNone:
		return backend.Errorf(backend.Unsupported, "the class %s cannot go there: %s", class, c.carrier.WhyTextOnly).
			WithHint("choose an access whose class is map, stream, xml, wbe, wbe22 or text")
	}
	return nil
}

// isTextOnlyMQ reports that a message has a descriptor, but is UTF-8 text with no header of our making.
func (c *Composer) isTextOnlyMQ() bool { return c.carrier.Descriptors && c.carrier.WhyTextOnly != "" }

func (c *Composer) hasRFH2() bool { return c.resolved.Destination.RFH2 && !c.isTextOnlyMQ() }

// describe returns the details that the MQ driver makes a descriptor of.
func (c *Composer) describe() (details backend.Fields) {
	first, named := c.content, c.resolved.Destination
	if c.hasRFH2() {
		first.Format, first.CCSID = mq.FormatRFH2, mq.CCSIDUTF8
	}
	details.Add("format", backend.Text(first.Format))
	details.Add("encoding", backend.Int(first.Encoding))
	details.Add("ccsid", backend.Int(first.CCSID))
	if c.resolved.Delivery != sinkdoc.AsQueue {
		details.Add("persistence", backend.Text(string(c.resolved.Delivery)))
	}
	if named.Priority != sinkdoc.PriorityAsQueue {
		details.Add("priority", backend.Int(named.Priority))
	}
	if named.Expiry > 0 {
		details.Add("expiry", backend.Int(min((named.Expiry+expiryUnit-1)/expiryUnit, math.MaxInt32)))
	}
	return details
}

// Compose returns a row's message, and whether a value was cut. An error is that row's alone.
func (c *Composer) Compose(row tuple.Row) (message backend.Message, truncated bool, err error) {
	if message.Body, truncated, err = c.codec.Append(nil, row); err == nil && c.carrier.Descriptors {
		message.Details = c.descriptor
		message.Body, err = c.envelop(message.Body)
	}
	if err != nil {
		return backend.Message{}, false, backend.AsInvalid(err)
	}
	if !c.carrier.Descriptors {
		message.Attributes = []backend.Attribute{backend.TextAttribute(classAttribute, string(c.codec.Class))}
	}
	if c.carrier.IsFIFO(cmp.Or(c.To.Topic, c.To.Queue)) {
		// One group keeps the order, and an id for each row keeps equal rows from being dropped as repeats.
		c.serial++
		message.GroupID, message.DedupID = "sink", c.run+strconv.FormatInt(c.serial, 10)
	}
	return message, truncated, nil
}

// envelop returns an MQ message's data: the body in the destination's character set, behind the header that JMS reads.
func (c *Composer) envelop(body []byte) (_ []byte, err error) {
	if c.content.Format == mq.FormatString && c.content.CCSID != mq.CCSIDUTF8 {
		if body, err = mq.EncodeText(c.content.CCSID, c.content.Encoding, string(body)); err != nil {
			return nil, err
		}
	}
	if !c.hasRFH2() {
		return body, nil
	}
	jms, err := mq.BuildFolder("jms", c.jmsProperties(time.Now()))
	header := mq.RFH2{Content: c.content, Folders: []string{"<mcd><Msd>" + c.codec.Class.JMSType() + "</Msd></mcd>", jms}}
	if c.direct {
		header.Folders = append(header.Folders,
			"<usr><"+classAttribute+">"+string(c.codec.Class)+"</"+classAttribute+"></usr>")
	}
	return append(header.Bytes(c.content.Encoding, mq.CCSIDUTF8), body...), err
}

func (c *Composer) jmsProperties(now time.Time) []mq.Property {
	uri := "topic://" + c.To.Topic
	if c.To.Topic == "" {
		queue, manager, _ := strings.Cut(c.To.Queue, "@")
		uri = "queue://" + manager + "/" + queue
	}
	properties := []mq.Property{{Name: "Dst", Value: uri}, {Name: "Tms", Value: strconv.FormatInt(now.UnixMilli(), 10)}}
	if expiry := c.resolved.Destination.Expiry; expiry > 0 {
		properties = append(properties, mq.Property{Name: "Exp", Value: strconv.FormatInt(now.Add(expiry).UnixMilli(), 10)})
	}
	if mode, chosen := jmsDeliveryModes[c.resolved.Delivery]; chosen {
		properties = append(properties, mq.Property{Name: "Dlv", Value: mode})
	}
	return properties
}

var jmsDeliveryModes = map[sinkdoc.Delivery]string{sinkdoc.NonPersistent: "1", sinkdoc.Persistent: "2"}
