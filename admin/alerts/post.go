package alerts

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"qdesk/admin/findings"
	"qdesk/backend"
)

const (
	// answerPatience bounds one attempt, the fetching of the URL included.
	answerPatience = 10 * time.Second
	// longestRetryAfter keeps a receiver's mistake from silencing it for good.
	longestRetryAfter = time.Hour
)

// Answer is how one attempt went. It holds nothing of the URL, nor of a reply's body, which may repeat it.
type Answer struct {
	Accepted bool
	// Status is the reply's HTTP status, or 0.
	Status int
	Text   string

	// inDoubt says that the receiver may have the event, though it has not said so.
	inDoubt    bool
	retryAfter time.Duration
}

// SendTest posts a test alert once, past the outbox.
func (w Webhook) SendTest(ctx context.Context, user string) Answer {
	now := time.Now()
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	return w.post(ctx, newEvent(Test, Subject{
		ID: "local/test/local", Rule: "test", Severity: w.least().String(), Context: "local",
		Kind:   string(findings.OnContext),
		Object: "local", Summary: "a test alert; nothing is wrong",
		Evidence: user + " ran qdesk alert test", Since: now.UTC(),
	}, now))
}

func (w Webhook) post(ctx context.Context, event Event) Answer {
	request, err := w.request(ctx, event)
	if err != nil {
		return Answer{Text: err.Error()}
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	client := http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	reply, err := client.Do(request.WithContext(httptrace.WithClientTrace(ctx, trace)))
	if err != nil {
		return Answer{Text: causeOf(err), inDoubt: connected.Load()}
	}
	defer reply.Body.Close()
	status := reply.StatusCode
	answer := Answer{
		Accepted: status/100 == 2, Status: status, Text: strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))),
		inDoubt:    status == http.StatusBadGateway || status == http.StatusGatewayTimeout,
		retryAfter: retryAfter(reply.Header.Get("Retry-After")),
	}
	if status/100 == 3 {
		answer.Text += "; a redirect is not followed"
	}
	return answer
}

func (w Webhook) request(ctx context.Context, event Event) (*http.Request, error) {
	address, err := w.URL.Reveal(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkURL(address); err != nil {
		return nil, err
	}
	body, err := event.encode(w.Format)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "no request can be made of the webhook")
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"qdesk"}, "Idempotency-Key": {event.ID},
	}
	return request, nil
}

// causeOf has words of its own for everything, because the libraries' errors name the URL or its host.
func causeOf(err error) string {
	if _, is := errors.AsType[*net.DNSError](err); is {
		return "its host cannot be found"
	}
	if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return "its certificate is not trusted, has expired or is for another name"
	}
	if errno, is := errors.AsType[syscall.Errno](err); is {
		return errno.Error()
	}
	switch {
	case errors.Is(err, http.ErrSchemeMismatch):
		return "it does not speak https"
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer in time"
	case errors.Is(err, context.Canceled):
		return "interrupted"
	}
	return "the connection ended without an HTTP answer"
}

// retryAfter reads seconds or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestRetryAfter)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(time.Until(date), longestRetryAfter)
	}
	return 0
}
