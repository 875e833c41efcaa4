package rest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/backend/ibmmq/transport"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

// Send puts each message with a request of its own. After a failure that is
// not the message's own fault it tries no more, so that the order is kept.
func (c *Client) Send(ctx context.Context, queue string, messages []backend.Message) ([]backend.Sent, error) {
	queue = strings.TrimSuffix(queue, "@"+c.config.QueueManager)
	path, err := c.queuePath(queue)
	if err != nil {
		return nil, err
	}
	definition := c.definition(ctx, "queue", queue)
	if transport.IsModel(definition) {
		return nil, transport.ModelRefusal(queue)
	}
	sent := make([]backend.Sent, len(messages))
	var stopped error
	for i, message := range messages {
		if stopped != nil {
			sent[i].Err = transport.NotTried(stopped)
			continue
		}
		id, err := c.put(ctx, "put a message on "+queue, path, message, func() backend.Fields { return definition })
		if kind := backend.KindOf(err); err != nil && kind != backend.Invalid {
			stopped = err
			if i == 0 && kind != backend.Unknown {
				return nil, err
			}
		}
		sent[i] = backend.Sent{ID: id, Err: err}
	}
	return sent, nil
}

// Publish sends a message to a topic string.
func (c *Client) Publish(ctx context.Context, topic string, message backend.Message) (string, error) {
	path, err := c.topicPath(topic)
	if err != nil {
		return "", err
	}
	return c.put(ctx, "publish on "+topic, path, message, func() backend.Fields {
		return c.definition(ctx, "tpstatus", topic)
	})
}

func (c *Client) put(
	ctx context.Context, what, path string, message backend.Message, definition func() backend.Fields,
) (string, error) {
	o, err := outgoingOf(message)
	if err != nil {
		return "", err
	}
	if o.descriptor.Persistence == mq.PersistenceAsQueue {
		o.descriptor.Persistence = defaultPersistence(definition())
	}
	r := request{
		what: what, method: http.MethodPost, path: path + "/message", contentType: textType, body: o.body, changes: true,
		finish: func(out *http.Request, version int32) error { return o.setHeaders(out.Header, version) },
	}
	reply, err := c.do(ctx, r)
	if err != nil {
		return "", err
	}
	if reply.status != http.StatusCreated {
		return "", c.strangeReply(r, reply)
	}
	return bareID(reply.header.Get(headerMessageID)), nil
}

// definition displays an object. It is nil where that fails, as for a user who may only send.
func (c *Client) definition(ctx context.Context, qualifier, name string) backend.Fields {
	reply, err := c.run(ctx, mqsc.Command{Verb: "display", Qualifier: qualifier, Name: name}, true)
	if err != nil || len(reply.Rows) != 1 {
		return nil
	}
	return reply.Rows[0]
}

// defaultPersistence is persistent unless the object is known to say otherwise:
// that costs time, and the other could cost the message.
func defaultPersistence(definition backend.Fields) int32 {
	if definition.Get("defpsist").String() == "NO" {
		return mq.NotPersistent
	}
	return mq.Persistent
}

func cannotWrite(format string, args ...any) error {
	return backend.Errorf(backend.Invalid, "REST cannot write %s", fmt.Sprintf(format, args...)).WithHint(nativeHint)
}

// outgoingOf refuses a message whose content would arrive changed.
func outgoingOf(message backend.Message) (outgoing, error) {
	if message.Unreadable != nil {
		return outgoing{}, cannotWrite("a message that it could not read")
	}
	// Without the attributes, the descriptor is the body's and not that of an RFH2 made for them.
	md, _, _, err := mqmsg.ToMQ(backend.Message{Body: message.Body, Details: message.Details, Durable: message.Durable})
	if err != nil {
		return outgoing{}, err
	}
	o := outgoing{
		body: message.Body, descriptor: md, textCorrelation: message.Details.Get(mqmsg.TextCorrelationDetail).String(),
	}
	switch {
	case !utf8.Valid(message.Body):
		return o, cannotWrite("a body that is not UTF-8 text")
	case md.Format != mq.FormatString:
		return o, cannotWrite("a message of format %q, only MQSTR", md.Format)
	case !readsAsUTF8(md, message.Body):
		return o, cannotWrite("text in CCSID %d", md.CCSID)
	case slices.ContainsFunc([]string{md.ReplyToQ, md.ReplyToQMgr}, func(name string) bool {
		return name != "" && !mqsc.IsName(name)
	}):
		return o, cannotWrite("the reply queue %q", strings.TrimSuffix(md.ReplyToQ+"@"+md.ReplyToQMgr, "@"))
	case !fitsHeader(o.textCorrelation):
		return o, cannotWrite("the correlation id %.60q", o.textCorrelation)
	}
	o.properties, err = formatProperties(message.Attributes)
	return o, err
}

// readsAsUTF8 reports whether the body means the same in its own character set, as plain ASCII does in most.
func readsAsUTF8(md mq.Descriptor, body []byte) bool {
	if md.CCSID == mq.CCSIDUTF8 || md.CCSID == 0 {
		return true
	}
	text, err := mq.DecodeText(md.CCSID, md.Encoding, body)
	return err == nil && text == string(body)
}
