package admin_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
)

func TestAReloadSeesAChangeInAFileThatASchemaNames(t *testing.T) {
	t.Parallel()
	const text = `
nodes:
  protobuf: {kind: output, subject: A, encode: order}
  json: {kind: receive, from: {queue: in}, to: {queue: out}, sequence_key: .a}
formats:
  order: {type: protobuf, schema: order.proto}
  event: {type: json, schema: event.json, queues: [in]}
`
	home := natstest.Dir(t)
	write := func(name, text string) {
		backendtest.Must(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	load := func() *config.Settings {
		settings, err := config.Parse(strings.NewReader(text), config.InHome(home), nil)
		backendtest.Must(t, err)
		return settings
	}
	write("order.proto", `syntax = "proto3"; import "line.proto"; message Order { Line line = 1; }`)
	write("line.proto", `syntax = "proto3"; message Line { int32 qty = 1; }`)
	write("event.json", `{"$ref": "part.json"}`)
	write("part.json", `{"type": "object"}`)
	settings := load()
	server, err := engine.Start(settings.EngineConfig())
	backendtest.Must(t, err)
	core := admin.New(admin.Options{Settings: settings})
	defer func() { backendtest.Must(t, errors.Join(core.Close(), server.Close())) }()

	for _, c := range []struct{ node, file, changed string }{
		{"protobuf", "line.proto", `syntax = "proto3"; message Line { int32 qty = 2; }`},
		{"json", "part.json", `{"type": "array"}`},
	} {
		hosted, err := core.HostNode(t.Context(), admin.LocalCaller(), c.node)
		backendtest.Must(t, err)
		reloadStops := func() bool {
			core.Reload(load())
			select {
			case <-hosted.Done():
				return true
			default:
				return false
			}
		}
		if reloadStops() {
			t.Errorf("the %s node was stopped, though nothing had changed", c.node)
		}
		write(c.file, c.changed)
		if !reloadStops() {
			t.Errorf("the %s node goes on with the old %s", c.node, c.file)
		}
	}
}
