// Package mqi is IBM MQ over the MQI: commands, messages, topics and events,
// written against package verbs so that none of it needs IBM's client library.
//
// Every put and every destructive get of an application's message is made under
// syncpoint. Connecting and opening are tried again by the reconnection policy;
// a change is never sent twice.
package mqi

import (
	"context"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/transport"
	"qdesk/backend/retry"
	"qdesk/codec/mq"
)

const (
	// maxBrief bounds the connections of calls that do not wait for messages.
	maxBrief = 4
	// maxIdle is how many connections stay open for later calls.
	maxIdle = 4
	// waitSlice is the longest that one get waits, and so about how long an abandoned one lingers.
	waitSlice = 500 * time.Millisecond
	// tidyPatience bounds the closing of objects, and of the client.
	tidyPatience = 5 * time.Second
)

// Client is a pool of connections to one queue manager.
type Client struct {
	connect   verbs.Connect
	config    Config
	login     *retry.Login
	headStart time.Duration

	alive   context.Context
	end     context.CancelFunc
	brief   chan struct{}
	serving sync.WaitGroup

	mu   sync.Mutex
	idle []*session

	holds  holds
	events eventMemory
}

// New returns a client that connects when it is first used.
func New(connect verbs.Connect, config Config) *Client {
	c := &Client{connect: connect, config: config, headStart: transport.HeadStart, brief: make(chan struct{}, maxBrief)}
	c.login = retry.NewLogin(config.Password)
	c.alive, c.end = context.WithCancel(context.Background())
	return c
}

// Close backs out whatever is uncommitted, held messages included, and disconnects.
func (c *Client) Close() error {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.holds.forgetAll()
	done := make(chan struct{})
	go func() { c.serving.Wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(tidyPatience): // a verb hangs; its connection is backed out when it returns, or when the process ends
	}
	return nil
}

// begin returns a session on which prepare has succeeded; give it back with release.
// Prepare must change nothing, since it is run again after an outage.
func (c *Client) begin(ctx context.Context, what string, prepare func(*session) error) (ready *session, _ error) {
	err := c.config.Retry.Do(ctx, func(ctx context.Context) (err error) {
		ready, err = c.attempt(ctx, prepare)
		if c.alive.Err() != nil {
			return backend.Errorf(backend.Failed, "%s: %w", what, errEnded)
		}
		return explain(err, what)
	}, nil)
	return ready, explain(err, what)
}

// attempt does not count a connection that broke while it lay idle: that says nothing of the queue manager now.
func (c *Client) attempt(ctx context.Context, prepare func(*session) error) (*session, error) {
	for {
		s, err := c.takeIdle(), error(nil)
		fresh := s == nil
		if fresh {
			if s, err = c.dial(ctx); err != nil {
				return nil, err
			}
		}
		if err = prepare(s); err == nil {
			return s, nil
		}
		c.release(s)
		if fresh || !isBroken(err) {
			return nil, err
		}
	}
}

// briefly is begin for work that does not wait for messages, of which only a few run at once.
// Its error is that of getting ready.
func (c *Client) briefly(ctx context.Context, what string, prepare func(*session) error, work func(*session)) error {
	select {
	case c.brief <- struct{}{}:
		defer func() { <-c.brief }()
	case <-ctx.Done():
		return explain(ctx.Err(), what)
	}
	s, err := c.begin(ctx, what, prepare)
	if err != nil {
		return err
	}
	defer c.release(s)
	work(s)
	return nil
}

func (c *Client) takeIdle() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return nil
	}
	s := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	return s
}

// dial takes 2035 from a connect for a refused login. From any later verb it is a missing authority on one object.
func (c *Client) dial(ctx context.Context) (s *session, _ error) {
	err := c.login.Try(ctx, func(password string) (err error) {
		s, err = c.connectWith(ctx, password)
		if err == nil {
			c.login.Accepted(password)
			return nil
		}
		failure := explain(err, "connect to "+c.config.QueueManager)
		if c.config.Password.Given() && verbs.ReasonOf(err) == mq.ReasonNotAuthorized {
			return c.login.Refused(password, failure)
		}
		return failure
	})
	if err != nil {
		return nil, connectError{explain(err, "connect to "+c.config.QueueManager)}
	}
	return s, nil
}

func (c *Client) connectWith(ctx context.Context, password string) (*session, error) {
	target, err := c.config.target(ctx, password)
	if err != nil {
		return nil, err
	}
	s := &session{calls: make(chan func())}
	s.alive, s.end = context.WithCancel(c.alive)
	c.mu.Lock()
	if c.alive.Err() == nil {
		c.serving.Go(s.serve)
	}
	c.mu.Unlock()
	err = s.do(ctx, func() error {
		conn, err := c.connect(target)
		if err == nil {
			s.conn = conn
		}
		return err
	})
	if err != nil {
		s.end()
		return nil, err
	}
	return s, nil
}

// release backs out what the session has not committed, closes its objects, and keeps it if there is room.
func (c *Client) release(s *session) {
	ctx, cancel := context.WithTimeout(c.alive, tidyPatience)
	defer cancel()
	err := s.tidy(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil || len(c.idle) >= maxIdle {
		s.end()
		return
	}
	c.idle = append(c.idle, s)
}
