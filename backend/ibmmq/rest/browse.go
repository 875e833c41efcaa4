package rest

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"slices"

	"qdesk/backend"
	"qdesk/backend/ibmmq/transport"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

// selector is all that REST can choose a message by. It gets the first that matches.
type selector struct {
	id string
	// correlation is optional.
	correlation string
}

// first browses (GET) or removes (DELETE) one message. It returns nil if there is none.
func (c *Client) first(ctx context.Context, method, queue string, by selector) (*backend.Message, error) {
	path, err := c.queuePath(queue)
	if err != nil {
		return nil, err
	}
	selecting, err := transport.SelectingID(by.id)
	if err != nil {
		return nil, err
	}
	id := selecting.String()
	r := request{
		what: "browse " + queue, method: method, path: path + "/message",
		finish: func(out *http.Request, version int32) error {
			out.URL.RawQuery = "messageId=" + wireID(id, version)
			if _, err := mq.ParseID(by.correlation); err == nil {
				out.URL.RawQuery += "&correlationId=" + wireID(by.correlation, version)
			} else if by.correlation != "" {
				out.URL.RawQuery += "&correlationId=" + url.QueryEscape(by.correlation)
			}
			return nil
		},
	}
	if method == http.MethodDelete {
		r.what, r.changes = "remove message "+id+" from "+queue, true
	}
	reply, err := c.do(ctx, r)
	if err != nil || reply.status == http.StatusNoContent {
		return nil, err
	}
	if bareID(reply.header.Get(headerMessageID)) != id {
		return nil, c.strangeReply(r, reply)
	}
	return new(messageOf(reply)), nil
}

// fetch is first for a listed message. One that REST cannot read stays on the queue, and comes back Unreadable.
func (c *Client) fetch(ctx context.Context, method, queue string, s summary, by selector) (*backend.Message, error) {
	if _, err := transport.SelectingID(s.ID); err != nil {
		return new(s.unreadable("it has no id to ask for")), nil //nolint:nilerr // the message says what is wrong
	}
	if !slices.Contains(neverText, s.Format) {
		if message, err := c.first(ctx, method, queue, by); !isNotText(err) {
			return message, err
		}
	}
	return new(s.unreadable("it is not text")), nil
}

// Browse lists the queue and then asks for each message, leaving out those taken meanwhile.
func (c *Client) Browse(ctx context.Context, queue string) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		b := browsing{client: c, queue: queue, asked: map[selector]bool{}, early: map[selector]bool{}}
		twins := mqmsg.Twins{}
		for s, err := range c.summaries(ctx, queue, true) {
			var message *backend.Message
			wasAsked := b.asked[selector{id: s.ID}]
			if err == nil {
				message, err = b.read(ctx, s)
			}
			if err != nil {
				yield(backend.Message{}, err)
				return
			}
			if message == nil {
				continue
			}
			if s.isTwin || wasAsked {
				message.ID = twins.ID(*message)
			}
			if !yield(*message, nil) {
				return
			}
		}
	}
}

// browsing is what one browse remembers, so that it gives no message twice where several have one id.
type browsing struct {
	client *Client
	queue  string
	asked  map[selector]bool
	// early are the messages that came in place of one with their id that had gone.
	early map[selector]bool
}

// read asks by id alone, and for a later message with the same id by its correlation id too.
func (b browsing) read(ctx context.Context, s summary) (*backend.Message, error) {
	var details backend.Fields
	addCorrelationID(&details, s.CorrelationID)
	byID, byBoth := selector{id: s.ID}, selector{s.ID, correlationOf(details)}
	by := byID
	if b.asked[byID] {
		by = byBoth
	}
	switch {
	case b.early[byBoth]:
		delete(b.early, byBoth)
		b.asked[byBoth] = true
		return nil, nil
	case b.asked[by]:
		return new(s.unreadable("an earlier message has the same id, and must go first")), nil
	}
	b.asked[byID], b.asked[byBoth] = true, true
	message, err := b.client.fetch(ctx, http.MethodGet, b.queue, s, by)
	if message != nil && correlationOf(message.Details) != byBoth.correlation {
		b.early[selector{s.ID, correlationOf(message.Details)}] = true
	}
	return message, err
}
