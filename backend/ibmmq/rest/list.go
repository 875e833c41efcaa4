package rest

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"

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
	// isTwin says that the list has another message with this id.
	isTwin bool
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

// listAhead starts on the long list, gives it a head start, and returns the function that waits for it.
func (c *Client) listAhead(ctx context.Context, queue string) (_ func() ([]summary, error), isReady bool) {
	var listed []summary
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		listed, err = c.list(ctx, queue, maxListLimit)
	}()
	select {
	case <-done:
		isReady = err == nil
	case <-time.After(transport.HeadStart):
	}
	return func() ([]summary, error) {
		<-done
		return listed, err
	}, isReady
}

// summaries yields each listed message once. The long list is asked for when the short one
// is used up, or else atStart, so that it lacks the messages that arrive in the meantime.
func (c *Client) summaries(ctx context.Context, queue string, atStart bool) iter.Seq2[summary, error] {
	return func(yield func(summary, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		given := map[summary]int{}
		var ahead func() ([]summary, error)
		for _, limit := range []int{firstListLimit, maxListLimit} {
			list := func() ([]summary, error) { return c.list(ctx, queue, limit) }
			if ahead != nil {
				list = ahead
			}
			listed, err := list()
			if atStart && ahead == nil && len(listed) >= limit {
				var isReady bool
				if ahead, isReady = c.listAhead(ctx, queue); isReady {
					continue // it knows of more twins
				}
			}
			if err == nil && len(listed) == 0 {
				err = c.whyEmpty(ctx, queue)
			}
			if err != nil {
				yield(summary{}, err)
				return
			}
			met, ids := map[summary]int{}, map[string]int{}
			for _, s := range listed {
				ids[s.ID]++
			}
			for _, s := range listed {
				if met[s]++; met[s] <= given[s] {
					continue
				}
				s.isTwin = ids[s.ID] > 1
				if !yield(s, nil) {
					return
				}
			}
			given = met
			if len(listed) < limit {
				return
			}
		}
		tooMany := backend.Errorf(backend.Partial, "browse %s: over REST qdesk reads the first %d messages only", queue, maxListLimit)
		yield(summary{}, tooMany.WithHint(nativeHint))
	}
}
