package rv

import "qdesk/backend"

var _ backend.DaemonClient = (*Conn)(nil)

// Transport returns the three parameters as they were resolved.
func (c *Conn) Transport() backend.Fields {
	return backend.Fields{
		{Name: "daemon", Value: backend.Text("tcp:" + c.transport.address)},
		{Name: "network", Value: backend.Text(c.transport.network)},
		{Name: "service", Value: backend.Text(c.transport.service)},
	}
}
