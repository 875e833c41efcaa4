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
	refusal := backend.Errorf(backend.Unsupported, "REST cannot read message %s: %s", s.ID, why).WithHint(nativeHint)
	message := backend.Message{ID: s.ID, Unreadable: refusal}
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

// listOrFail is list, but fails for a queue whose gets are inhibited, which lists as empty.
func (c *Client) listOrFail(ctx context.Context, queue string, limit int) ([]summary, error) {
	listed, err := c.list(ctx, queue, limit)
	if err != nil || len(listed) > 0 {
		return listed, err
	}
	path, _ := c.queuePath(queue) // list has checked the name
	_, err = c.do(ctx, request{what: "browse " + queue, method: http.MethodGet, path: path + "/message"})
	if isNotText(err) {
		err = nil
	}
	return nil, err
}

func isNotText(err error) bool { return err != nil && backend.Describe(err).VendorCode == notTextID }

// listAhead starts on the long list, gives it a head start, and returns the function that waits for it.
func (c *Client) listAhead(ctx context.Context, queue string) (_ func() ([]summary, error), isReady bool) {
	var listed []summary
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		listed, err = c.listOrFail(ctx, queue, maxListLimit)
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
		short, err := c.listOrFail(ctx, queue, firstListLimit)
		if err != nil {
			yield(summary{}, err)
			return
		}
		hasMore := len(short) >= firstListLimit
		listLong := func() ([]summary, error) { return c.listOrFail(ctx, queue, maxListLimit) }
		if hasMore && atStart {
			var isReady bool
			if listLong, isReady = c.listAhead(ctx, queue); isReady {
				short = nil // the long one knows of more twins
			}
		}
		if !yieldNew(short, nil, yield) || !hasMore {
			return
		}
		long, err := listLong()
		if len(long) >= maxListLimit {
			err = backend.Errorf(backend.Partial,
				"browse %s: over REST qdesk reads the first %d messages only", queue, maxListLimit).
				WithHint(nativeHint)
		}
		if yieldNew(long, short, yield) && err != nil {
			yield(summary{}, err)
		}
	}
}

// yieldNew yields the messages of a list that an earlier list lacked, and reports whether to go on.
func yieldNew(listed, earlier []summary, yield func(summary, error) bool) bool {
	given, ids := map[summary]int{}, map[string]int{}
	for _, s := range earlier {
		given[s]++
	}
	for _, s := range listed {
		ids[s.ID]++
	}
	for _, s := range listed {
		if given[s] > 0 {
			given[s]--
			continue
		}
		s.isTwin = ids[s.ID] > 1
		if !yield(s, nil) {
			return false
		}
	}
	return true
}
