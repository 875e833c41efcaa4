package admin_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/nodes/host"
)

func TestAReloadStopsTheNodesWhoseFormatsItChanges(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home := natstest.Dir(t)
	text := `
nodes:
  parser: {kind: input, subject: A, parse: row, to: {queue: a}}
  word: {kind: input, subject: A, parse: csv, to: {queue: a}}
  encoder: {kind: output, subject: B, encode: record}
  keyed: {kind: receive, from: {queue: in}, to: {queue: a}, sequence_key: .a}
  plain: {kind: receive, from: {queue: in}, to: {queue: a}}
formats:
  row: {type: csv, columns: [a]}
  record: {type: copybook, schema: r.cpy}
  other: {type: csv, columns: [z]}
`
	load := func(picture string) *config.Settings {
		must(os.WriteFile(filepath.Join(home, "r.cpy"), []byte("       01 R PIC "+picture+".\n"), 0o600))
		settings, err := config.Parse(strings.NewReader(text), config.InHome(home), nil)
		must(err)
		return settings
	}
	settings := load("X")
	server, err := engine.Start(settings.EngineConfig())
	must(err)
	core := admin.New(admin.Options{Settings: settings})
	defer func() { must(errors.Join(core.Close(), server.Close())) }()
	running := map[string]*host.Node{}
	for name := range settings.Nodes {
		running[name], err = core.HostNode(t.Context(), admin.LocalCaller(), name)
		must(err)
	}

	for _, step := range []struct {
		from, to, picture string
		stops             []string
	}{
		{"[z]", "[y]", "X", nil},
		{"[a]}", "[a], queues: [elsewhere]}", "X", nil},
		{"[a],", "[a, b],", "X", []string{"parser"}},
		{"[y]}", "[y], queues: [in]}", "X", []string{"keyed"}},
		{"other:", "csv:", "X", []string{"word"}},
		{"", "", "XX", []string{"encoder"}},
	} {
		text = strings.Replace(text, step.from, step.to, 1)
		core.Reload(load(step.picture))
		var stopped []string
		for name, hosted := range running {
			select {
			case <-hosted.Done():
				stopped = append(stopped, name)
				delete(running, name)
			default:
			}
		}
		if !slices.Equal(stopped, step.stops) {
			t.Errorf("%+v stopped %v", step, stopped)
		}
	}
}
