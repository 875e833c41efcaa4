package sink

import (
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/retry"
	"qdesk/nodes/sink"
	"qdesk/nodes/sinkdoc"
)

// sinkDocumentParams choose an access specification, and perhaps another destination for it.
var sinkDocumentParams = []admin.Param{
	{Name: "connection-document", Type: admin.InputFile, Default: sinkdoc.DefaultDocument, Help: "the connections.xml"},
	{Name: "connection", Help: "the connection specification; not needed if only one fits"},
	{Name: "access", Help: "the access specification; not needed if only one fits"},
	{Name: "schema", Help: "the columns of a row, such as 'int32 id, rstring name' (default: the native schema)"},
	{Name: "event", Advanced: true, Help: "wbe and wbe22: the event's name (default: the access's name)"},
	{
		Name: "queue", Role: admin.Names(admin.OnQueue), Type: admin.QueueName,
		Help: "use this queue of the context, with no JNDI look-up",
	},
	{
		Name: "topic", Role: admin.Names(admin.OnTopic), Type: admin.TopicName,
		Help: "use this topic of the context, with no JNDI look-up",
	},
}

// sinkRequest reads sinkDocumentParams.
func sinkRequest(call *admin.Call) (sinkdoc.Request, error) {
	args := call.Args
	request := sinkdoc.Request{
		Document: config.ExpandHome(args.Text("connection-document")), Connection: args.Text("connection"),
		Access: args.Text("access"),
		Schema: args.Text("schema"), Event: args.Text("event"), SkipJNDI: args.Text("queue")+args.Text("topic") != "",
	}
	switch {
	case request.Document == admin.Stdio:
		// The guard lets a remote caller give -, and a document names files of this machine.
		return request, backend.Errorf(backend.Invalid, "--connection-document must name a file, not standard input")
	case args.Has("queue") && args.Has("topic"):
		return request, backend.Errorf(backend.Invalid, "give --queue or --topic, not both")
	case !request.SkipJNDI && (args.Has("queue") || args.Has("topic")):
		// An unset shell variable must not send rows to the document's own destination.
		return request, backend.Errorf(backend.Invalid, "--queue and --topic must have a value")
	case request.SkipJNDI:
		return request, nil
	}
	request.NeedFactory = call.AllContexts || call.IsLocal()
	if request.NeedFactory {
		return request, nil
	}
	settings, err := call.Core.Context(call.Caller, call.Context)
	if err == nil && !call.Features().Descriptors {
		err = backend.Errorf(backend.Invalid, "the document's destination is on IBM MQ, and the context %s is %s",
			call.Context, settings.Type).
			WithHint("name a destination there with --queue or --topic")
	}
	return request, err
}

var sinkRetryParams = []admin.Param{
	{
		Name:     "reconnection-policy",
		Choices:  []string{string(retry.NoRetry), string(retry.BoundedRetry), string(retry.InfiniteRetry)},
		Advanced: true, Help: "how often to try to connect (default: BoundedRetry)",
	},
	{
		Name: "reconnection-bound", Type: admin.Int, Advanced: true,
		Help: "attempts in all; needs --reconnection-policy BoundedRetry (default: 5)",
	},
	{
		Name: "period", Type: admin.Duration, Advanced: true,
		Help: "the wait between attempts; needs --reconnection-policy (default: 60s)",
	},
}

func sinkPolicy(args admin.Args) (retry.Policy, error) {
	var bound *int
	var period *time.Duration
	if args.Has("reconnection-bound") {
		bound = new(args.Int("reconnection-bound"))
	}
	if args.Has("period") {
		period = new(args.Duration("period"))
	}
	return sink.Policy(retry.Mode(args.Text("reconnection-policy")), bound, period)
}
