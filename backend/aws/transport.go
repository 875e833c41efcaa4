package aws

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

// maxReplySize is above ten of the largest messages with every byte escaped.
const maxReplySize = 128 << 20

// buildableClient is the only kind of client to which the SDK can add a CA bundle.
func (s *Settings) buildableClient(ctx context.Context) (*awshttp.BuildableClient, error) {
	proxy := http.ProxyFromEnvironment
	if s.Proxy.Given() {
		text, err := s.Proxy.Reveal(ctx)
		if err != nil {
			return nil, err
		}
		address, err := parseProxy(text)
		if err != nil {
			return nil, err
		}
		proxy = http.ProxyURL(address)
	}
	return awshttp.NewBuildableClient().
		WithTimeout(s.RequestTimeout).
		WithDialerOptions(func(d *net.Dialer) { d.Timeout = s.ConnectTimeout }).
		WithTransportOptions(func(t *http.Transport) {
			t.Proxy = proxy
			t.TLSHandshakeTimeout = s.ConnectTimeout
			t.MaxConnsPerHost = s.MaxConnections
			// With fewer idle connections than workers, each burst pays for new handshakes.
			t.MaxIdleConnsPerHost, t.MaxIdleConns = s.MaxConnections, 0
		}), nil
}

// exchange follows one call through all its attempts.
type exchange struct {
	// wait is how long the service was asked to hold the request.
	wait  time.Duration
	began time.Time
	// effective counts the attempts that took effect, or may have.
	effective atomic.Int32
	count     atomic.Int32
}

// dedupWindow is how long a FIFO queue or topic remembers a deduplication id.
const dedupWindow = 5 * time.Minute

// repeated reports whether a send that has just been answered may have been stored by an earlier attempt as well.
func (e *exchange) repeated(fifo bool) bool {
	return e.retriedInDoubt() && (!fifo || time.Since(e.began) >= dedupWindow)
}

// retriedInDoubt reports whether an attempt before the one that was answered may have taken effect.
func (e *exchange) retriedInDoubt() bool { return e.effective.Load() > 1 }

type exchangeKey struct{}

// httpClient makes the attempts of the SDK's calls.
type httpClient struct {
	client  *http.Client
	timeout time.Duration
	clock   serviceClock
}

// newHTTPClient takes over the transport of a client from buildableClient.
func newHTTPClient(configured sdk.HTTPClient, timeout time.Duration) *httpClient {
	return &httpClient{timeout: timeout, client: &http.Client{
		Transport: configured.(*awshttp.BuildableClient).GetTransport(),
		// A signed request is for one host only.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Do makes one attempt, and notes on the call's exchange whether it may have taken effect.
func (h *httpClient) Do(request *http.Request) (*http.Response, error) {
	call, ok := request.Context().Value(exchangeKey{}).(*exchange)
	if !ok {
		call = new(exchange)
	}
	call.count.Add(1)
	ctx, cancel := context.WithTimeout(request.Context(), h.timeout+call.wait)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})

	response, err := h.roundTrip(request.WithContext(ctx))
	refused := err == nil && response.StatusCode >= 300 && response.StatusCode < 500
	if connected.Load() && !refused {
		call.effective.Add(1)
	}
	return response, err
}

// roundTrip holds both bodies in memory. The SDK closes its request body as
// soon as a reply starts, and net/http may then drop the connection under that
// reply, which strands the messages in it.
func (h *httpClient) roundTrip(request *http.Request) (*http.Response, error) {
	var err error
	if request.Body != nil {
		if request.Body, err = inMemory(request.Body); err != nil {
			return nil, err
		}
	}
	sent := time.Now()
	response, err := h.client.Do(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		h.clock.learn(date, sent)
	}
	if response.Body, err = inMemory(http.MaxBytesReader(nil, response.Body, maxReplySize)); err != nil {
		return nil, err
	}
	return response, nil
}

func inMemory(body io.ReadCloser) (io.ReadCloser, error) {
	defer body.Close()
	content, err := io.ReadAll(body)
	return io.NopCloser(bytes.NewReader(content)), err
}
