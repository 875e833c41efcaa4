package views

import "testing"

func TestHeldMessagesAreConfirmedAndReleasedByKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", "first", "second")
	console := w.open(standard)
	console.WaitFor("▌local")
	console.Command("queue get orders --manual --max 2 --hold 1h")
	console.WaitFor("first", "second", "Done: hold")

	console.Press("K")
	console.WaitFor("Confirm 1 message", "[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("confirmed 1 message")
	console.Press("j", "U")
	console.WaitFor("Release 1 message", "[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("released 1 message")
	w.expectBodies("orders", "second")

	console.Command("queue receive orders --count 1")
	console.WaitFor("second", "Done: take")
	w.expectBodies("orders")
}

// Their ids name nothing any more or, on IBM MQ, perhaps another message.
func TestTakenMessagesOfferNoActionByID(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", "first", "second")
	console := w.open(standard)
	console.WaitFor("▌local")
	console.Command("queue get orders")
	console.WaitFor("first", "Done: take", "p put")
	for _, key := range []string{"m", "w", "e", "ctrl+d"} {
		console.Press(key)
		console.WaitFor("Not now: these messages have been taken off their queue")
		console.Press("j")
		console.WaitGone("Not now")
	}
	w.expectBodies("orders", "second")
}
