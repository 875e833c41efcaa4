package views

import (
	"context"
	"slices"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend/all"
)

// reworded replaces an action with one that differs in its words, its key and the names of all its parameters.
func reworded(command, words, key string) func(*admin.Options) {
	return func(options *admin.Options) {
		i := slices.IndexFunc(options.Actions, func(a *admin.Action) bool { return a.Command == command })
		original, other := options.Actions[i], *options.Actions[i]
		other.Command, other.Key, other.Params, other.Available = words, key, slices.Clone(other.Params), nil
		for i := range other.Params {
			other.Params[i].Name = "other-" + other.Params[i].Name
		}
		other.Plan = func(ctx context.Context, call *admin.Call) (admin.Plan, error) {
			for _, param := range original.Params {
				if values := call.Args["other-"+param.Name]; values != nil {
					call.Args[param.Name] = values
				}
			}
			return original.Plan(ctx, call)
		}
		options.Actions[i] = &other
	}
}

func TestRewordedLookOpensAtOnceAndItsMarkedRowsAreTaken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, reworded("queue browse", "tray peek", "v"), reworded("queue delete-messages", "tray drop", "z"))
	w.queue("orders", "first", "second", "third")
	console := w.open(standard)
	console.WaitFor("▌local")
	console.Press("v")
	console.WaitFor("Messages of local/orders", "third")
	console.Press("space", "space", "z")
	console.WaitFor("tray drop · local/orders", "2 messages", "[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("Done:", "Messages of local/orders (1)")
	w.expectBodies("orders", "third")
	console.Command("last")
	console.WaitFor("No message has been taken")
}

func TestTakenMessagesAreKeptWhateverTheKey(t *testing.T) {
	t.Parallel()
	for key, change := range map[string]func(*admin.Options){
		"enter": func(options *admin.Options) {
			reworded("queue browse", "tray peek", "v")(options)
			reworded("queue get", "tray take", "enter")(options)
		},
		"z": withUI(config.UI{Keys: map[string]string{"queue get": "z"}}),
	} {
		w := newWorld(t, change)
		w.queue("orders", "the only copy")
		console := w.open(standard)
		console.WaitFor("▌local")
		console.Press(key)
		console.WaitFor("the most messages to take")
		console.Press("enter")
		console.WaitFor("the only copy", ":last")
		w.expectBodies("orders")
		console.Press("esc")
		console.WaitFor("Queues (")
		console.Command("last")
		console.WaitFor("the only copy")
	}
}

func TestRewordedBulkActionTakesTheMarkedQueues(t *testing.T) {
	t.Parallel()
	w := newWorld(t, reworded("queue purge", "tray empty", "z"))
	w.queue("alpha", "a")
	w.queue("beta", "b")
	console := w.open(standard)
	console.WaitFor("alpha", "beta")
	console.Press("ctrl+a", "z")
	console.WaitFor("tray empty · 2 marked queues", "local/alpha", "local/beta")
}

func TestRewordedSearchStaysOutOfHistory(t *testing.T) {
	t.Parallel()
	options := admin.Options{Actions: actions.Table(all.Drivers())}
	reworded("audit", "trail", "")(&options)
	action, _ := options.Actions.Find([]string{"trail"})
	for name, want := range map[string]bool{"other-grep": true, "other-user": false} {
		if got := (requestDraft{action: action, args: admin.Args{name: {"x"}}}).holdsContent(); got != want {
			t.Errorf("%s is private: %t", name, got)
		}
	}
}

// Without its role a parameter is not filled from the row, and an action meant for one message would take them all.
func TestParametersThatRowsFillHaveTheirRoles(t *testing.T) {
	t.Parallel()
	filled := []string{"queue", "topic", "node", "listener", "channel", "finding", "seqno", "id", "receipt", "grep", "jq", "rate"}
	for _, action := range actions.Table(all.Drivers()) {
		for _, param := range action.Params {
			if slices.Contains(filled, param.Name) && param.Role == "" {
				t.Errorf("%s: %s has no role", action.Command, param.Display())
			}
		}
	}
}
