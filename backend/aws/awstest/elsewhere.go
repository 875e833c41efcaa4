package awstest

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// StartIn is [Start] for a server that its clients see in another partition, region and account.
// It renames them on the wire, in bodies too, so a test still arranges it with [Account] and [Region].
func StartIn(tb testing.TB, partition, region, account string) *Server {
	inward := strings.NewReplacer(account, Account, region, Region,
		"arn:"+partition+":", "arn:aws:", "arn%3A"+partition+"%3A", "arn%3Aaws%3A")
	outward := strings.NewReplacer(Account, account, Region, region, "arn:aws:", "arn:"+partition+":")
	s := Start(tb)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client has gone
		}
		r.Body = io.NopCloser(strings.NewReader(inward.Replace(string(body))))
		reply := httptest.NewRecorder()
		s.serve(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = outward.WriteString(w, reply.Body.String()) // the client may have gone
	}))
	tb.Cleanup(listener.Close)
	s.URL, s.region = listener.URL, region
	return s
}
