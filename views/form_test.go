package views

import (
	"strings"
	"testing"

	"qdesk/ui"
)

func TestAFormOffersOnlyWhatItsContextTakes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	console := w.open(ui.Size{Width: 100, Height: 60})
	console.Press("2")
	console.WaitFor("▌local")
	console.Press("e")
	console.WaitFor("max-depth")
	if screen := console.Screen(); strings.Contains(screen, "content-dedup") {
		t.Errorf("a local queue is offered a setting of SQS:\n%s", screen)
	}
}
