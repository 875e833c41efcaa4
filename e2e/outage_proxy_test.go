package e2e

import (
	"net"
	"sync"
	"testing"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

// outage is what a server does from some request on.
type outage string

const (
	healthy outage = ""
	// stalls takes requests and never answers.
	stalls outage = "stalls"
	// denies refuses them for want of authority.
	denies outage = "denies"
	// dropsAReply carries one request out, and breaks the connection before the answer.
	dropsAReply outage = "drops a reply"
	// goesAway breaks every connection and takes no more.
	goesAway outage = "goes away"
)

// breaker stands between qdesk and a server, and decides the fate of each request.
type breaker struct {
	mu       sync.Mutex
	requests int
	outage   outage
	from     int
	// healed is closed when the outage ends.
	healed chan struct{}
}

// arm starts counting, and makes the server misbehave from that request on.
func (b *breaker) arm(o outage, from int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.healed != nil {
		close(b.healed)
	}
	b.requests, b.outage, b.from, b.healed = 0, o, from, make(chan struct{})
}

func (b *breaker) count() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.requests
}

// next counts a request, and returns its fate. A stalled one returns only when the outage is over.
func (b *breaker) next() outage {
	b.mu.Lock()
	b.requests++
	fate, healed := b.outage, b.healed
	if b.requests < b.from || b.requests > b.from && fate == dropsAReply {
		fate = healthy
	}
	b.mu.Unlock()
	if fate == stalls {
		<-healed
	}
	return fate
}

func (b *breaker) isAway() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.outage == goesAway && b.requests >= b.from
}

// proxy returns an address that leads to a server. Each read from a client counts as a request, and denial is how its protocol refuses one.
func (b *breaker) proxy(t *testing.T, server, denial string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go b.relay(client, server, denial)
		}
	}()
	return listener.Addr().String()
}

func (b *breaker) relay(client net.Conn, server, denial string) {
	defer client.Close()
	upstream, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	defer upstream.Close()
	if b.isAway() {
		return
	}
	dropping := make(chan struct{})
	go func() {
		defer client.Close()
		for buffer := make([]byte, 32<<10); ; {
			n, err := upstream.Read(buffer)
			select {
			case <-dropping:
				return
			default:
			}
			if _, writeErr := client.Write(buffer[:n]); err != nil || writeErr != nil {
				return
			}
		}
	}()
	for buffer, doomed := make([]byte, 64<<10), false; ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		switch fate := b.next(); {
		case fate == stalls, fate == goesAway:
			return
		case fate == denies:
			_, _ = client.Write([]byte(denial))
			return
		case fate == dropsAReply && !doomed:
			doomed = true
			close(dropping)
		}
		if _, err := upstream.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// connect is a proxy for the MQI, where each verb is a request.
func (b *breaker) connect(through verbs.Connect) verbs.Connect {
	return func(target verbs.Target) (verbs.Conn, error) {
		// A denial is of objects: a refused login is not tried again until the operator asks.
		if fate := b.next(); fate != healthy && fate != denies {
			return nil, &verbs.Error{Verb: "MQCONNX", Reason: mq.ReasonHostNotAvailable}
		}
		conn, err := through(target)
		return &brokenConn{Conn: conn, breaker: b}, err
	}
}

type brokenConn struct {
	verbs.Conn
	*breaker
	broken bool
}

func (c *brokenConn) do(verb string, call func() error) error {
	if !c.broken {
		switch c.next() {
		case healthy:
			return call()
		case denies:
			if verb == "MQOPEN" || verb == "MQSUB" { // MQ checks authority at these only
				return &verbs.Error{Verb: verb, Reason: mq.ReasonNotAuthorized}
			}
			return call()
		case dropsAReply:
			_ = call()
		}
		c.broken = true
		_, _ = c.Back(), c.Disconnect()
	}
	return &verbs.Error{Verb: verb, Reason: mq.ReasonConnectionBroken}
}

func (c *brokenConn) Open(descriptor verbs.ObjectDescriptor, options verbs.OpenOptions) (object verbs.Object, err error) {
	err = c.do("MQOPEN", func() (err error) {
		object, err = c.Conn.Open(descriptor, options)
		return err
	})
	return brokenObject{object, c}, err
}

func (c *brokenConn) Subscribe(topic string) (subscription, queue verbs.Object, err error) {
	err = c.do("MQSUB", func() (err error) {
		subscription, queue, err = c.Conn.Subscribe(topic)
		return err
	})
	return brokenObject{subscription, c}, brokenObject{queue, c}, err
}

func (c *brokenConn) Commit() error { return c.do("MQCMIT", c.Conn.Commit) }

type brokenObject struct {
	verbs.Object
	conn *brokenConn
}

func (o brokenObject) Get(descriptor *mq.Descriptor, options verbs.GetOptions, buffer []byte) (length int, err error) {
	err = o.conn.do("MQGET", func() (err error) {
		length, err = o.Object.Get(descriptor, options, buffer)
		return err
	})
	return length, err
}

func (o brokenObject) Put(descriptor *mq.Descriptor, options verbs.PutOptions, data []byte) error {
	if context, wrapped := options.Context.(brokenObject); wrapped {
		options.Context = context.Object
	}
	return o.conn.do("MQPUT", func() error { return o.Object.Put(descriptor, options, data) })
}
