package metrics

import (
	"io"
	"net/http"
	"time"

	"github.com/prometheus/common/expfmt"
)

// NewServer makes a server that answers GET /metrics with text, and nothing else.
func NewServer(text func() string) *http.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
		_, _ = io.WriteString(w, text()) // the scraper notes its own failure
	})
	return &http.Server{
		Handler: mux, MaxHeaderBytes: 16 << 10,
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
}
