package node

import (
	"cmp"
	"path/filepath"

	"qdesk/backend"
	"qdesk/backend/retry"
	"qdesk/codec/rows"
	"qdesk/nodes/sink"
	"qdesk/nodes/sinkdoc"
)

func (s Settings) validateSink() error {
	switch {
	case s.Connection == "" || s.Access == "":
		return invalid("a sink node needs connection and access, as its connection document names them")
	case (s.From == nil) == (s.Subject == ""):
		return invalid("a sink node needs exactly one source of rows: from: {queue: NAME}, or a subject")
	case s.From != nil && s.Delivery != "":
		return invalid("delivery needs a subject: a queue's messages are always delivered at least once")
	case s.Delivery == Certified && s.CMName == "":
		return invalid("certified delivery needs a cm_name, by which the other side knows this node")
	case s.To != nil && s.Context != "":
		return invalid("a sink node takes context, with JNDI's destination, or to: {context: NAME, queue: NAME}, not both")
	case s.To != nil && s.To.OnMachine():
		return invalid("a sink node's to is a queue or a topic")
	}
	_, err := s.RetryPolicy()
	err = cmp.Or(err, backend.AsInvalid(s.RowOptions().Check()))
	if s.From != nil {
		return cmp.Or(err, s.checkNotOwnSource())
	}
	return cmp.Or(err, s.validateListening())
}

// RetryPolicy says how a sink reconnects.
func (s Settings) RetryPolicy() (retry.Policy, error) {
	return sink.Policy(s.ReconnectionPolicy, s.ReconnectionBound, s.Period)
}

// RowOptions say how a sink reads rows.
func (s Settings) RowOptions() rows.Options {
	return rows.Options{
		Format: s.Format, Delimiter: s.Delimiter, Decimal: s.Decimal, Encoding: s.Encoding,
		Header: s.Header, SkipRows: s.SkipRows,
	}
}

// UsesFactory reports whether the node connects by its document, and not by a context of the settings.
func (s Settings) UsesFactory() bool { return s.Kind == Sink && s.To == nil && s.Context == "" }

// SinkRequest is what a sink looks up in its connection document.
func (s Settings) SinkRequest() sinkdoc.Request {
	return sinkdoc.Request{
		Document:   cmp.Or(string(s.ConnectionDocument), filepath.Join(s.Folder, sinkdoc.DefaultDocument)),
		Connection: s.Connection, Access: s.Access, Schema: s.Schema, Event: s.Event,
		SkipJNDI: s.To != nil, NeedFactory: s.UsesFactory(),
	}
}

func (s Settings) describeSink(status *Status) {
	status.Details.Add("connection", backend.Text(s.Connection))
	status.Details.Add("access", backend.Text(s.Access))
	status.Details.Add("reconnection_policy", backend.Text(string(cmp.Or(s.ReconnectionPolicy, retry.BoundedRetry))))
}
