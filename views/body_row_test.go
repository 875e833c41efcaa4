package views

import (
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

const sampleDocument = "../examples/sink/etc/connections.xml"

func TestBytesBodiesAreReadAsFieldsByTheirAccessSpecification(t *testing.T) {
	t.Parallel()
	reversed := mq.NewDescriptor()
	reversed.Encoding = 546
	console := worldWith(t,
		backend.Message{Body: []byte("\x00\x00\x00\x01boiler\x3f\xc0\x00\x00")},
		mqmsg.FromMQ(reversed, []byte("\x02\x00\x00\x00cellar\x00\x00\xc0\x3f")),
		backend.Message{Body: []byte("short")},
	).browse(3)
	console.Press("B")
	console.WaitFor("read bodies")
	console.Press("tab")
	console.WaitFor("connection-document")
	console.Type(sampleDocument + "\treadings\r")
	console.WaitFor("id=1 site=boiler celsius=1.5", "id=2 site=cellar celsius=1.5", "bodies as row of readings")
	console.Press("j", "j")
	console.WaitFor("does not fit row of readings")
	console.Type("f.celsius == 1.5\r")
	console.WaitFor(".celsius == 1.5 (2)")
}

func TestARemoteUserCannotNameAConnectionDocument(t *testing.T) {
	t.Parallel()
	w := worldWith(t, backend.Message{Body: []byte("a")})
	w.caller.Remote = true
	console := w.browse(1)
	console.Press("B")
	console.WaitFor("read bodies")
	console.Press("tab", "space")
	console.WaitFor("‹ tibrv ›")
	if screen := console.Screen(); strings.Contains(screen, "connection-document") || strings.Contains(screen, "more field") {
		t.Errorf("a remote user is asked for more than a format:\n%s", screen)
	}
}
