package nats

import "qdesk/backend"

var _ backend.Mortal = (*Conn)(nil)

// Closed implements [backend.Mortal]. The client gives a connection up on a server error that it does not know.
func (c *Conn) Closed() bool { return c.nc.IsClosed() }
