package actions

import (
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
)

func TestRemoteCallerCannotReachAConnectionDocument(t *testing.T) {
	core := admin.New(admin.Options{Settings: &config.Settings{Paths: config.InHome(t.TempDir()), Contexts: []config.Context{{Name: config.Local}}}})
	t.Cleanup(func() { _ = core.Close() })
	for name, c := range map[string]struct {
		args admin.Args
		want backend.Kind
	}{
		"default":        {nil, backend.Denied},
		"no values":      {admin.Args{"connection-document": {}}, backend.Denied},
		"empty":          {admin.Args{"connection-document": {""}}, backend.Denied},
		"named":          {admin.Args{"connection-document": {"other.xml"}}, backend.Denied},
		"standard input": {admin.Args{"connection-document": {admin.Stdio}}, backend.Invalid},
	} {
		_, err := core.Prepare(t.Context(), admin.Request{Action: sinkCheck, Caller: admin.Caller{Role: admin.Admin, Remote: true}, Args: c.args})
		if err == nil || backend.KindOf(err) != c.want {
			t.Errorf("%s: got %v, want an error of the kind %v", name, err, c.want)
		}
	}
	if _, err := core.Prepare(t.Context(), admin.Request{Action: sinkCheck, Caller: admin.Caller{Role: admin.Viewer}}); err != nil {
		t.Errorf("a caller on this machine: %v", err)
	}
}
