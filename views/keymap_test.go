package views

import (
	"strings"
	"testing"

	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend/all"
)

func TestReboundKeyRunsAndShowsInTheHelp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withUI(config.UI{Keys: map[string]string{"queue inquire": "ctrl+p"}}))
	w.queue("orders")
	console := w.open(standard)
	console.WaitFor("▌local", "ctrl+p inquire")
	console.Press("?")
	console.WaitFor("Actions", "ctrl+p")
	console.Press("esc", "ctrl+p")
	console.WaitFor("queue inquire · local/orders")
}

func TestWrongKeysAreRefused(t *testing.T) {
	t.Parallel()
	table := actions.Table(all.Drivers())
	for want, keys := range map[string]map[string]string{
		`no action "queue burn"`: {"queue burn": "z"}, "reserved": {"queue purge": "q"}, "is not a key": {"queue purge": "ctrl-p"},
		"queue purge and queue put would both be p": {"queue purge": "p"}, "cannot be given a key": {"queue browse": "z"},
	} {
		if _, err := newKeymap(table, config.UI{Keys: keys}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", keys, err, want)
		}
	}
	_, err := newKeymap(table, config.UI{Keys: map[string]string{"queue purge": "d", "queue inquire": "X"}})
	check(t, err)

	settings, err := config.Parse(strings.NewReader("# mine\n\nui: {keys: {queue purge: q}}"), config.InHome(t.TempDir()), all.Drivers())
	check(t, err)
	if _, err := newKeymap(table, settings.UI); err == nil || !strings.Contains(err.Error(), "config.yaml:3: ui.keys") {
		t.Errorf("got %v, want the line", err)
	}
}
