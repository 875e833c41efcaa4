package sink

import (
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
)

func TestRemoteCallerCannotReachAConnectionDocument(t *testing.T) {
	core := admin.New(admin.Options{Settings: &config.Settings{Paths: config.InHome(t.TempDir()), Contexts: []config.Context{{Name: config.Local}}}})
	t.Cleanup(func() { _ = core.Close() })
	for name, args := range map[string]admin.Args{
		"default":        nil,
		"no values":      {"connection-document": {}},
		"empty":          {"connection-document": {""}},
		"named":          {"connection-document": {"other.xml"}},
		"standard input": {"connection-document": {admin.Stdio}},
	} {
		_, err := core.Prepare(t.Context(), admin.Request{Action: sinkCheck, Caller: admin.Caller{Role: admin.Admin, Remote: true}, Args: args})
		if backend.KindOf(err) != backend.Denied {
			t.Errorf("%s: got %v, want a refusal", name, err)
		}
	}
	if _, err := core.Prepare(t.Context(), admin.Request{Action: sinkCheck, Caller: admin.Caller{Role: admin.Viewer}}); err != nil {
		t.Errorf("a caller on this machine: %v", err)
	}
}
