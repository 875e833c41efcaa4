// Package rest reaches a queue manager through mqweb, IBM MQ's web server: MQSC
// for administration, and the messaging API for text messages.
//
// REST has no transactions and no locks. A receive browses, and only a confirm
// deletes, by id. A request that changes something is sent again only if it
// never left; one whose reply is lost fails as [backend.Unknown].
package rest

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
)

// Client is one queue manager behind one mqweb server.
type Client struct {
	config           Config
	root             string
	transport        *http.Transport
	admin, messaging *session
	// version is the API version that the server has answered to, or 0.
	version atomic.Int32
	holds   holds
	// tails has a *tail as key for each one that is open.
	tails         sync.Map
	watchInterval time.Duration
	tailLease     time.Duration
}

const (
	connectTimeout = 10 * time.Second
	// idleTimeout is below the server's, since a request on a connection that it has just closed is in doubt.
	idleTimeout = 20 * time.Second
	// cleanUpTimeout bounds what is done after the caller's context has ended.
	cleanUpTimeout = 15 * time.Second
)

// New reads the certificate files. It sends nothing.
func New(config Config) (*Client, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if config.Login == LoginToken && config.User == "" {
		return nil, backend.Errorf(backend.Invalid, "login: token needs a user and a password")
	}
	tlsConfig, err := config.tlsConfig()
	if err != nil {
		return nil, err
	}
	c := &Client{config: config, root: config.Address(), transport: &http.Transport{
		Proxy:           http.ProxyFromEnvironment,
		DialContext:     (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig: tlsConfig, TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: 8,
	}}
	c.watchInterval, c.tailLease = 15*time.Second, tailLease
	c.holds.until = map[heldMessage]time.Time{}
	c.admin = c.newSession(config.User, config.Password)
	c.messaging = c.admin
	if config.MessagingUser != "" {
		c.messaging = c.newSession(config.MessagingUser, config.MessagingPassword)
	}
	return c, nil
}

// Close removes what open tails have made, and ends the logins.
func (c *Client) Close() error {
	var errs []error
	for open := range c.tails.Range {
		errs = append(errs, open.(*tail).Close())
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	c.admin.logOut(ctx)
	c.messaging.logOut(ctx)
	c.transport.CloseIdleConnections()
	return errors.Join(errs...)
}

// ReportsRemoval implements [backend.Reporter]. REST does not show report options,
// so any message that has a queue for reports to go to counts as asking.
func (*Client) ReportsRemoval(message backend.Message) bool {
	return message.Details.Get("reply_to_queue").Known()
}

// escapeDots is for the names in which mqweb wants a dot encoded too.
func escapeDots(name string) string { return strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }

// isRelative reports whether a web server would take a name for a step in the path.
func isRelative(name string) bool { return name == "." || name == ".." }

func (c *Client) messagingPath() string {
	return "/messaging/qmgr/" + escapeDots(c.config.QueueManager)
}

func (c *Client) queuePath(queue string) (string, error) {
	if err := mqsc.CheckName("queue", queue); err != nil {
		return "", err
	}
	if isRelative(queue) {
		return "", backend.Errorf(backend.Invalid, "the queue name %q cannot be written in a URL", queue)
	}
	return c.messagingPath() + "/queue/" + url.PathEscape(queue), nil
}

func (c *Client) topicPath(topic string) (string, error) {
	levels := strings.Split(topic, "/")
	for i, level := range levels {
		if topic == "" || isRelative(level) {
			return "", backend.Errorf(backend.Invalid, "the topic string %q cannot be written in a URL", topic)
		}
		levels[i] = escapeDots(level)
	}
	return c.messagingPath() + "/topic/" + strings.Join(levels, "/"), nil
}
