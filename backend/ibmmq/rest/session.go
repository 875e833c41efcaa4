package rest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"qdesk/backend"
)

const (
	// maxReplySize is above MQ's largest message, of 100 MiB.
	maxReplySize   = 128 << 20
	requestTimeout = 2 * time.Minute
)

// session is one user's login.
type session struct {
	client   *Client
	http     *http.Client
	user     string
	password backend.Secret
	// revealed keeps the password until it is refused, since fetching it may run a program.
	revealed atomic.Pointer[string]
	// logins counts the tokens obtained, so that requests which find one expired renew it once.
	logins    atomic.Int64
	loggingIn *semaphore.Weighted
}

func (c *Client) newSession(user string, password backend.Secret) *session {
	s := &session{client: c, user: user, password: password, loggingIn: semaphore.NewWeighted(1), http: &http.Client{
		Transport: c.transport,
		Timeout:   requestTimeout,
		// Credentials and messages are for the configured server only.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if c.config.Login == LoginToken {
		s.http.Jar, _ = cookiejar.New(nil) // it cannot fail without options
	}
	return s
}

func (s *session) usesToken() bool { return s.http.Jar != nil }

func (s *session) reveal(ctx context.Context) (string, error) {
	if known := s.revealed.Load(); known != nil {
		return *known, nil
	}
	password, err := s.password.Reveal(ctx)
	if err == nil {
		s.revealed.Store(&password)
	}
	return password, err
}

// send makes a request as this user. A 401 means that nothing was done, so
// after one a token is renewed and the request sent again.
func (s *session) send(ctx context.Context, version int32, r request) (*response, error) {
	login := s.logins.Load()
	if !s.usesToken() || login > 0 {
		reply, err := s.exchange(ctx, version, r)
		if err != nil || !s.usesToken() || reply.status != http.StatusUnauthorized {
			return reply, err
		}
	}
	if refusal, err := s.logIn(ctx, version, login); refusal != nil || err != nil {
		return refusal, err
	}
	return s.exchange(ctx, version, r)
}

// logIn gets a token unless one newer than stale is there. It returns a reply only if that is a refusal.
func (s *session) logIn(ctx context.Context, version int32, stale int64) (*response, error) {
	if err := s.loggingIn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.loggingIn.Release(1)
	if s.logins.Load() != stale {
		return nil, nil
	}
	password, err := s.reveal(ctx)
	if err != nil {
		return nil, err
	}
	body, _ := json.Marshal(map[string]string{"username": s.user, "password": password}) // strings always encode
	reply, err := s.exchange(ctx, version, request{what: "log in", method: http.MethodPost, path: "/login", contentType: jsonType, body: body})
	if err != nil || reply.status != http.StatusNoContent {
		return reply, err
	}
	s.logins.Add(1)
	return nil, nil
}

func (s *session) logOut(ctx context.Context) {
	if version := s.client.version.Load(); s.logins.Swap(0) > 0 && version != 0 {
		_, _ = s.exchange(ctx, version, request{method: http.MethodDelete, path: "/login"}) // a token expires by itself too
	}
}

// exchange is one HTTP request and its whole reply.
func (s *session) exchange(ctx context.Context, version int32, r request) (*response, error) {
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	out, err := r.build(traced, s.client.root, version)
	if err != nil {
		return nil, err
	}
	if s.user != "" && !s.usesToken() {
		password, err := s.reveal(ctx)
		if err != nil {
			return nil, err
		}
		out.SetBasicAuth(s.user, password)
	}
	in, err := s.http.Do(out)
	if err != nil {
		return nil, s.client.transportError(r, err, connected.Load())
	}
	defer in.Body.Close()
	if in.StatusCode == http.StatusUnauthorized {
		s.revealed.Store(nil)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, in.Body, maxReplySize))
	if err != nil {
		return nil, s.client.transportError(r, err, true)
	}
	return &response{status: in.StatusCode, header: in.Header, body: body}, nil
}
