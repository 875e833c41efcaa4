package host_test

import (
	"testing"

	"qdesk/backend"
	"qdesk/backend/rv/rvtest"
	"qdesk/codec/tibrv"
	"qdesk/nodes/node"
)

func TestQueueToDaemonToQueue(t *testing.T) {
	r := newRig(t)
	daemon := rvtest.Start(t)
	r.startOn(daemon.Connect(t), "in", node.Settings{
		Kind: node.Input, Context: "far", Subject: "A.>", Exchange: node.RVStringToBLOB, Field: "D", To: &node.Destination{Queue: "to"},
	})
	r.startOn(daemon.Connect(t), "out", node.Settings{
		Kind: node.Output, Context: "far", Subject: "A.X", Exchange: node.BLOBToRVString, Field: "D", From: &node.FromQueue{Queue: "from"},
	})
	attributes := []backend.Attribute{backend.TextAttribute(node.ReplySubjectAttribute, "B.REPLY"), backend.TextAttribute("region", "eu")}
	_, err := r.conn.Send(t.Context(), "from", []backend.Message{{Body: []byte("ours"), Attributes: attributes}})
	r.check(err)
	r.awaitQueue("to", "ours")
	daemon.Publish("A.Y", []byte(r.encoded(tibrv.String("D", "theirs"))))
	r.awaitQueue("to", "ours", "theirs")

	got := r.browse("to")
	reply, _ := got[0].Attribute(node.ReplySubjectAttribute)
	subject, _ := got[1].Attribute(node.SubjectAttribute)
	if reply != "B.REPLY" || subject != "A.Y" {
		t.Errorf("reply subject %q, subject %q", reply, subject)
	}
	r.awaitEntry(backend.ClassWarn, "ATTRIBUTES.DROPPED")
	r.awaitDetail("in", "daemon", "tcp:"+daemon.Address)
	r.awaitDetail("out", "service", "7500")
}
