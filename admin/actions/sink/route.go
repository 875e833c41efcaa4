package sink

import (
	"context"
	"slices"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/nodes/sink"
	"qdesk/nodes/sinkdoc"
)

// sinkRoute is the system that a run sends to: a context, or a document's connection factory.
type sinkRoute struct {
	call *admin.Call
	// name stands for it in the audit record and the log; place also says where it is.
	name, place string
	settings    backend.Settings
	viaFactory  bool
	// guarded is what the guard must allow, still without an object.
	guarded []admin.Target
}

func contextRoute(call *admin.Call) (sinkRoute, error) {
	settings, err := call.Core.Context(call.Caller, call.Context)
	if err != nil {
		return sinkRoute{}, err
	}
	route := sinkRoute{
		call: call, name: call.Context, place: call.Context, settings: settings.Connection,
		guarded: call.Target("", backend.Write),
	}
	if call.Context != config.Local {
		route.place += " (" + settings.Connection.Address() + ")"
	}
	return route, nil
}

func factoryRoute(call *admin.Call, resolved sinkdoc.Resolved) (sinkRoute, error) {
	settings, err := sink.FactorySettings(resolved, call.Core.Settings().Drivers)
	if err != nil {
		return sinkRoute{}, err
	}
	guarded := call.Core.FactoryTargets(settings, resolved.Connection)
	return sinkRoute{
		call: call, name: guarded[0].Context, place: settings.Address(), settings: settings,
		viaFactory: true, guarded: guarded,
	}, nil
}

func (r sinkRoute) targets(object string) []admin.Target {
	targets := slices.Clone(r.guarded)
	for i := range targets {
		targets[i].Object = object
	}
	return targets
}

// open does no I/O; connect may.
func (r sinkRoute) open(
	ctx context.Context,
) (connect func(context.Context) (backend.Conn, error), disconnect func(), _ error) {
	if !r.viaFactory {
		return func(ctx context.Context) (backend.Conn, error) { return r.call.Conn(ctx, r.name) }, func() {}, nil
	}
	conn, err := r.settings.Open(ctx, r.call.Core.Logger("ibmmq"))
	if backend.KindOf(err) == backend.Unsupported {
		err = sink.NoClient("name an ibmmq context with -c; or try it on a local queue with --queue")
	}
	return func(context.Context) (backend.Conn, error) { return conn, nil }, func() { _ = conn.Close() }, err
}
