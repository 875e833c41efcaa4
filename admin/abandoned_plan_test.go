package admin

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"qdesk/admin/config"
	"qdesk/backend"
)

func TestAPlanThatNeverReturnsIsLeftBehind(t *testing.T) {
	settings, err := config.Parse(strings.NewReader(""), config.InHome(t.TempDir()), nil)
	if err != nil {
		t.Fatal(err)
	}
	core := New(Options{Settings: settings})
	defer core.Close()
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		action := &Action{Command: "try it", Plan: func(context.Context, *Call) (Plan, error) {
			<-stuck
			return Plan{}, nil
		}}
		_, err := core.Prepare(t.Context(), Request{Action: action, Caller: Caller{Role: Admin}, Output: silence{}})
		if backend.KindOf(err) != backend.Unreachable || !strings.Contains(err.Error(), "nothing was changed") {
			t.Errorf("got %v (%s)", err, backend.KindOf(err))
		}
	})
}
