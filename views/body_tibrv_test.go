package views

import (
	"testing"

	"qdesk/codec/tibrv"
)

func TestARendezvousMessageIsShownAsAFieldTree(t *testing.T) {
	t.Parallel()
	encoded, err := tibrv.Append(nil, tibrv.Message{
		tibrv.Int("age", tibrv.TypeI8, -38),
		tibrv.Nested("who", tibrv.Message{tibrv.String("name", "Ada\x1b[2J")}),
		tibrv.Array("ids", tibrv.TypeU16Array, tibrv.Uint("", tibrv.TypeU16, 7)),
	})
	check(t, err)
	w := newWorld(t)
	w.queue("orders", string(encoded))
	console := w.browse(1)
	console.WaitFor("{age=-38 who={name=Ada")
	console.Press("enter")
	console.WaitFor("TibrvMsg", "age I8 -38", "who MSG", `name STRING Ada\x1b[2J`, "ids U16ARRAY (1)", "[0] 7")
}
