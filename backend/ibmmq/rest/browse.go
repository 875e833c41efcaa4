package rest

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/transport"
	"qdesk/codec/mq"
)

const (
	// A list has no cursor. A short one comes first, so that a look at a deep queue is quick.
	firstListLimit = 200
	maxListLimit   = 100_000
)

// summary is one item of a message list.
type summary struct {
	ID            string `json:"messageId"`
	CorrelationID string `json:"correlationId"`
	Format        string `json:"format"`
}

// neverText are formats that are not worth a request.
var neverText = []string{mq.FormatDead, mq.FormatTransmit, mq.FormatEvent, mq.FormatAdmin, mq.FormatPCF}

// unreadable stands for a message of which only the summary can be had.
func (s summary) unreadable(why string) backend.Message {
	message := backend.Message{ID: s.ID, Unreadable: backend.Errorf(backend.Unsupported, "REST cannot read message %s: %s", s.ID, why).WithHint(nativeHint)}
	message.Details.Add("format", backend.Text(s.Format))
	addCorrelationID(&message.Details, s.CorrelationID)
	return message
}

// list summarises the first messages of a queue.
func (c *Client) list(ctx context.Context, queue string, limit int) ([]summary, error) {
	path, err := c.queuePath(queue)
	if err != nil {
		return nil, err
	}
	r := request{what: "browse " + queue, method: http.MethodGet, path: path + "/messagelist?limit=" + strconv.Itoa(limit)}
	reply, err := c.do(ctx, r)
	if err != nil || reply.status == http.StatusNoContent {
		return nil, err
	}
	var decoded struct {
		Messages []summary `json:"messages"`
	}
	if json.Unmarshal(reply.body, &decoded) != nil || decoded.Messages == nil {
		return nil, c.strangeReply(r, reply)
	}
	for i, s := range decoded.Messages {
		decoded.Messages[i].ID, decoded.Messages[i].Format = bareID(s.ID), strings.TrimSpace(s.Format)
	}
	return decoded.Messages, nil
}

// whyEmpty tells an empty queue from one whose gets are inhibited, which lists as empty too.
func (c *Client) whyEmpty(ctx context.Context, queue string) error {
	path, err := c.queuePath(queue)
	if err == nil {
		_, err = c.do(ctx, request{what: "browse " + queue, method: http.MethodGet, path: path + "/message"})
	}
	if isNotText(err) {
		return nil
	}
	return err
}

func isNotText(err error) bool { return err != nil && backend.Describe(err).VendorCode == notTextID }

// byID browses (GET) or removes (DELETE) one message. It returns nil if there is none.
func (c *Client) byID(ctx context.Context, method, queue, id string) (*backend.Message, error) {
	path, err := c.queuePath(queue)
	if err != nil {
		return nil, err
	}
	selecting, err := transport.SelectingID(id)
	if err != nil {
		return nil, err
	}
	id = selecting.String()
	r := request{what: "browse " + queue, method: method, path: path + "/message", finish: func(out *http.Request, version int32) error {
		out.URL.RawQuery = "messageId=" + wireID(id, version)
		return nil
	}}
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

// fetch is byID for a listed message. One that REST cannot read stays on the queue, and comes back Unreadable.
func (c *Client) fetch(ctx context.Context, method, queue string, s summary) (*backend.Message, error) {
	if _, err := transport.SelectingID(s.ID); err != nil {
		return new(s.unreadable("it has no id to ask for")), nil //nolint:nilerr // the message says what is wrong
	}
	if !slices.Contains(neverText, s.Format) {
		if message, err := c.byID(ctx, method, queue, s.ID); !isNotText(err) {
			return message, err
		}
	}
	return new(s.unreadable("it is not text")), nil
}

// Browse lists the queue and then asks for each message, leaving out those taken meanwhile.
func (c *Client) Browse(ctx context.Context, queue string) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		seen := map[string]bool{}
		for s, err := range c.summaries(ctx, queue) {
			var message *backend.Message
			if err == nil && seen[s.ID] {
				message = new(s.unreadable("an earlier message has the same id"))
			} else if err == nil {
				message, err = c.fetch(ctx, http.MethodGet, queue, s)
			}
			if err != nil {
				yield(backend.Message{}, err)
				return
			}
			if seen[s.ID] = true; message != nil && !yield(*message, nil) {
				return
			}
		}
	}
}

// summaries yields each listed message once, asking for the long list only when the short one is used up.
func (c *Client) summaries(ctx context.Context, queue string) iter.Seq2[summary, error] {
	return func(yield func(summary, error) bool) {
		given := map[summary]int{}
		for _, limit := range []int{firstListLimit, maxListLimit} {
			listed, err := c.list(ctx, queue, limit)
			if err == nil && len(listed) == 0 {
				err = c.whyEmpty(ctx, queue)
			}
			if err != nil {
				yield(summary{}, err)
				return
			}
			met := map[summary]int{}
			for _, s := range listed {
				if met[s]++; met[s] > given[s] && !yield(s, nil) {
					return
				}
			}
			if given = met; len(listed) < limit {
				return
			}
		}
		yield(summary{}, backend.Errorf(backend.Partial, "browse %s: over REST qdesk reads the first %d messages only", queue, maxListLimit).WithHint(nativeHint))
	}
}
