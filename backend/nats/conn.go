package nats

import (
	"log/slog"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Conn is a connection to the embedded engine or to a NATS cluster.
type Conn struct {
	nc       *nats.Conn
	js       jetstream.JetStream
	replicas int
	log      *slog.Logger
}

// Wrap makes a Conn of an open connection, and closes it in Close. What the
// Conn creates has that many replicas.
func Wrap(nc *nats.Conn, replicas int, log *slog.Logger) (*Conn, error) {
	js, err := jetstream.New(nc)
	if err != nil {
		return nil, err
	}
	return &Conn{nc: nc, js: js, replicas: replicas, log: log}, nil
}

// Close ends the connection.
func (c *Conn) Close() error {
	c.nc.Close()
	return nil
}
