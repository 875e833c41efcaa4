package views

import (
	"slices"
	"testing"
)

func TestHistoryOutlivesALocalRunWithoutContent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	visitor := w
	visitor.caller.Remote = true
	for _, user := range []world{w, visitor} {
		console := user.open(standard)
		console.Command("queue put orders private")
		console.WaitFor("Done: put")
		console.Command("qeueu put orders private")
		console.Command("find private")
		console.WaitFor("Find private (")
		console.Command("queue triage orders --cause private")
		console.WaitFor("Causes of")
		if user.caller.Remote {
			console.Command("theme dark")
		}
		console.Command("queue inquire orders")
		console.WaitFor("max_message_size")
		console.Press("ctrl+c")
		console.WaitForExit()
	}
	lines, err := readHistory(w.core.Settings().Paths.History())
	if err != nil || !slices.Equal(lines, []string{"queue inquire orders"}) {
		t.Fatalf("kept %q: %v", lines, err)
	}
	console := w.open(standard)
	console.Press(":", "up")
	console.WaitFor(":queue inquire orders")
}
