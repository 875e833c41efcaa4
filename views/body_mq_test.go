package views

import (
	"testing"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

// deadLetter is all in EBCDIC. Its body is in CCSID 273, whatever its header claims.
func deadLetter(t *testing.T, reason mq.Reason, queue, text string, claimed int32) backend.Message {
	t.Helper()
	data, err := mq.EncodeText(273, 0, text)
	check(t, err)
	md := mq.NewDescriptor()
	md.Format, md.Encoding, md.CCSID = mq.FormatDead, 785, 500
	header := mq.DeadLetter{Reason: reason, DestQ: queue, DestQMgr: "QM1", Content: mq.Content{Format: mq.FormatString, Encoding: 785, CCSID: claimed}}
	return mqmsg.FromMQ(md, append(header.Bytes(md.Encoding, md.CCSID), data...))
}

func worldWith(t *testing.T, messages ...backend.Message) world {
	t.Helper()
	w := newWorld(t)
	w.queue("orders")
	_, err := engineAs[backend.Sender](w).Send(t.Context(), "orders", messages)
	check(t, err)
	return w
}

func TestAnMQDeadLetterIsConvertedAndItsReasonNamed(t *testing.T) {
	t.Parallel()
	console := worldWith(t, deadLetter(t, mq.ReasonQueueFull, "ORDERS.IN", "Grüße", 273)).browse(1)
	console.WaitFor("REASON", "2053 Q_FULL", "Grüße", "Dead-letter › CCSID 273 › text")
	console.Press("enter")
	console.WaitFor("fold all")
	console.Press("G")
	console.WaitFor("Dead-letter header", "reason 2053 MQRC_Q_FULL")
}

func TestAnMQBodyCanBeReadInAnotherCharacterSet(t *testing.T) {
	t.Parallel()
	console := worldWith(t, deadLetter(t, mq.ReasonQueueFull, "ORDERS.IN", "Köln", 500)).browse(1)
	console.WaitFor("K¦ln")
	console.Press("E", "2", "7", "enter")
	console.WaitFor("CCSID 27 is not one of")
	console.Press("3", "enter")
	console.WaitFor("Köln", "CCSID 273")
	console.WaitGone("K¦ln")
}

func TestFindReadsTheCharacterSetThatWasChosen(t *testing.T) {
	t.Parallel()
	console := worldWith(t, deadLetter(t, mq.ReasonQueueFull, "ORDERS.IN", "Köln", 500)).browse(1)
	console.Type("E273\r")
	console.WaitFor("CCSID 273")
	console.Type("f. == \"Köln\"\r")
	console.WaitFor(`. == "Köln" (1)`)
}

func TestTheCausesOfMQDeadLettersAreTheirReasonAndDestination(t *testing.T) {
	t.Parallel()
	console := worldWith(t,
		deadLetter(t, mq.ReasonQueueFull, "A", "one", 273), deadLetter(t, mq.ReasonQueueFull, "A", "two", 273),
		deadLetter(t, mq.ReasonPutInhibited, "B", "three", 273),
	).browse(3)
	console.Press("T")
	console.WaitForMatch(`▌ +2 .* 2053 MQRC_Q_FULL for A@QM1\s+1 .* 2051 MQRC_PUT_INHIBITED for B@QM1`)
}
