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

	"qdesk/backend"
	"qdesk/backend/retry"
)

const (
	// maxReplySize is above MQ's largest message, of 100 MiB.
	maxReplySize   = 128 << 20
	requestTimeout = 2 * time.Minute
)

// session is one user's login.
type session struct {
	client *Client
	http   *http.Client
	user   string
	login  *retry.Login
	// accepted is the password of a basic login while the server takes it. Only then do requests go in parallel.
	accepted atomic.Pointer[string]
	// logins counts the tokens obtained, so that requests which find one expired renew it once.
	logins atomic.Int64
}

func (c *Client) newSession(user string, password backend.Secret) *session {
	s := &session{client: c, user: user, login: retry.NewLogin(password), http: &http.Client{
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

func (s *session) send(ctx context.Context, version int32, r request) (*response, error) {
	switch {
	case s.usesToken():
		return s.sendWithToken(ctx, version, r)
	case s.user != "":
		return s.sendWithPassword(ctx, version, r)
	}
	return s.exchange(ctx, version, r, nil)
}

func (s *session) sendWithPassword(ctx context.Context, version int32, r request) (reply *response, err error) {
	attempt := func(password string) error {
		reply, err = s.exchange(ctx, version, r, &password)
		if err != nil {
			if ctx.Err() == nil {
				s.accepted.Store(nil) // the server may come back with another password
			}
			return err
		}
		_, fromMQ := reply.problem()
		switch {
		case reply.status == http.StatusUnauthorized:
			defer s.accepted.Store(nil)
			return s.refused(password, r, reply)
		case s.accepted.Load() == nil && (fromMQ || reply.status/100 == 2):
			s.login.Accepted(password)
			s.accepted.Store(&password)
		}
		return nil
	}
	password := s.accepted.Load()
	if password == nil {
		err = s.login.Try(ctx, func(untried string) error {
			if password = s.accepted.Load(); password != nil {
				return nil // the request ahead of this one has proved it
			}
			return attempt(untried)
		})
	}
	if password != nil {
		err = attempt(*password)
	}
	return reply, err
}

// sendWithToken renews the token after a 401, which means that nothing was done, and sends the request again.
func (s *session) sendWithToken(ctx context.Context, version int32, r request) (*response, error) {
	login := s.logins.Load()
	if login > 0 {
		reply, err := s.exchange(ctx, version, r, nil)
		if err != nil || reply.status != http.StatusUnauthorized {
			return reply, err
		}
	}
	if failure, err := s.logIn(ctx, version, login, r); failure != nil || err != nil {
		return failure, err
	}
	return s.exchange(ctx, version, r, nil)
}

// logIn gets a token for r unless one newer than stale is there. It returns a reply only if that is a failure.
func (s *session) logIn(ctx context.Context, version int32, stale int64, r request) (failure *response, _ error) {
	err := s.login.Try(ctx, func(password string) error {
		if s.logins.Load() != stale {
			return nil
		}
		body, _ := json.Marshal(map[string]string{"username": s.user, "password": password}) // strings always encode
		login := request{what: "log in", method: http.MethodPost, path: "/login", contentType: jsonType, body: body}
		reply, err := s.exchange(ctx, version, login, nil)
		switch {
		case err != nil:
			return err
		case reply.status == http.StatusUnauthorized:
			return s.refused(password, r, reply)
		case reply.status == http.StatusNoContent:
			s.login.Accepted(password)
			s.logins.Add(1)
		default:
			failure = reply
		}
		return nil
	})
	return failure, err
}

// refused is for a 401 alone. A user who lacks a role or an authority gets a 403, and has logged in.
func (s *session) refused(password string, r request, reply *response) error {
	return s.login.Refused(password, s.client.refusal(request{what: "log in as " + s.user, path: r.path}, reply))
}

func (s *session) logOut(ctx context.Context) {
	if version := s.client.version.Load(); s.logins.Swap(0) > 0 && version != 0 {
		_, _ = s.exchange(ctx, version, request{method: http.MethodDelete, path: "/login"}, nil) // a token expires by itself too
	}
}

// exchange is one HTTP request and its whole reply. The password is that of a basic login.
func (s *session) exchange(ctx context.Context, version int32, r request, password *string) (*response, error) {
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	out, err := r.build(traced, s.client.root, version)
	if err != nil {
		return nil, err
	}
	if password != nil {
		out.SetBasicAuth(s.user, *password)
	}
	in, err := s.http.Do(out)
	if err != nil {
		return nil, s.client.transportError(r, err, connected.Load())
	}
	defer in.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, in.Body, maxReplySize))
	if err != nil {
		return nil, s.client.transportError(r, err, true)
	}
	return &response{status: in.StatusCode, header: in.Header, body: body}, nil
}
