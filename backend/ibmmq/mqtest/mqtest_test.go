package mqtest_test

import (
	"fmt"
	"slices"
	"testing"

	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/codec/mq"
)

const everyUse = verbs.OpenInputShared | verbs.OpenBrowse | verbs.OpenOutput

// client is one connection to a queue manager that has the local queue Q.
type client struct {
	verbs.Conn
	t  *testing.T
	qm *mqtest.QueueManager
}

func start(t *testing.T, commands ...string) client {
	qm := mqtest.New(t)
	qm.Must(t, append([]string{"DEFINE QLOCAL(Q)"}, commands...)...)
	return client{t: t, qm: qm}.another()
}

func (c client) another() client {
	var err error
	c.Conn, err = c.qm.Connect(verbs.Target{QueueManager: mqtest.Name})
	c.want(err, 0)
	return c
}

func (c client) want(err error, reason mq.Reason) {
	c.t.Helper()
	if verbs.ReasonOf(err) != reason {
		c.t.Fatalf("got %v, want reason %d", err, reason)
	}
}

func (c client) open(queue string, options verbs.OpenOptions, reason mq.Reason) verbs.Object {
	c.t.Helper()
	object, err := c.Open(verbs.ObjectDescriptor{Queue: queue}, options)
	c.want(err, reason)
	return object
}

func (c client) put(to verbs.Object, flags verbs.PutFlags, body string, reason mq.Reason) {
	c.t.Helper()
	c.want(to.Put(new(mq.NewDescriptor()), verbs.PutOptions{Flags: flags}, []byte(body)), reason)
}

// get offers a buffer of exactly the size of the body that it expects.
func (c client) get(from verbs.Object, flags verbs.GetFlags, body string, reason mq.Reason) (md mq.Descriptor) {
	c.t.Helper()
	buffer := make([]byte, len(body))
	_, err := from.Get(&md, verbs.GetOptions{Flags: flags}, buffer)
	c.want(err, reason)
	if string(buffer) != body {
		c.t.Fatalf("got %q, want %q", buffer, body)
	}
	return md
}

func (c client) holds(queue string, bodies ...string) {
	c.t.Helper()
	if got := c.qm.Bodies(c.t, queue); !slices.Equal(got, bodies) {
		c.t.Fatalf("%s holds %q, want %q", queue, got, bodies)
	}
}

func TestOpenOptionsAndLimits(t *testing.T) {
	c := start(t, "ALTER QLOCAL(Q) MAXDEPTH(1) MAXMSGL(3)", "DEFINE QREMOTE(R) RNAME(X) RQMNAME(FAR)", "DEFINE QALIAS(A) TARGET(Q) PUT(DISABLED)")
	output := c.open("Q", verbs.OpenOutput, 0)
	c.get(output, 0, "", 2037)
	c.get(output, verbs.GetBrowseFirst, "", 2036)
	c.put(c.open("Q", verbs.OpenInputExclusive, 0), 0, "x", 2039)
	c.open("A", verbs.OpenInputShared, 2042)
	c.open("R", verbs.OpenBrowse, 2045)
	c.open("R", verbs.OpenOutput, 2087)
	c.put(c.open("A", verbs.OpenOutput, 0), 0, "x", 2051)
	c.put(output, verbs.PutSetAllContext, "x", 2095)
	c.put(output, 0, "long", 2030)
	c.put(output, verbs.PutSyncpoint, "x", 0)
	c.put(output, 0, "y", 2053)
	c.holds("Q")
	c.qm.Deny("Q", mqtest.SetAllContext)
	c.open("Q", verbs.OpenOutput|verbs.OpenSetAllContext, 2035)
	c.want(c.Disconnect(), 0)
	c.holds("Q", "x")
}

func TestCursorPriorityAndTruncation(t *testing.T) {
	c := start(t)
	c.qm.PutText(t, "Q", "first", "second")
	c.qm.Put(t, "Q", mq.Descriptor{Priority: 5}, []byte("urgent"))
	q := c.open("Q", everyUse, 0)
	c.get(q, verbs.GetBrowseFirst, "urgent", 0)
	c.get(q, verbs.GetBrowseNext, "fi", 2080)
	c.get(q, verbs.GetBrowseNext, "first", 0)
	c.get(q, verbs.GetUnderCursor, "first", 0)
	c.get(q, verbs.GetUnderCursor, "", 2034)
	c.get(q, verbs.GetBrowseNext, "second", 0)
	c.get(q, verbs.GetAcceptTruncated, "ur", 2079)
	c.holds("Q", "second")
}

func TestLostCommit(t *testing.T) {
	for _, after := range []bool{false, true} {
		c := start(t)
		c.qm.PutText(t, "Q", "one")
		c.get(c.open("Q", everyUse, 0), verbs.GetSyncpoint, "one", 0)
		c.qm.Inject(mqtest.Fault{Verb: mqtest.VerbCommit, After: after})
		c.want(c.Commit(), 2009)
		if after {
			c.holds("Q")
		} else if md := c.get(c.another().open("Q", everyUse, 0), 0, "one", 0); md.BackoutCount != 1 {
			t.Errorf("backout count %d, want 1", md.BackoutCount)
		}
	}
}

func TestWaitingGetHoldsItsConnection(t *testing.T) {
	c := start(t)
	q, result := c.open("Q", everyUse, 0), make(chan error)
	go func() {
		_, err := q.Get(&mq.Descriptor{}, verbs.GetOptions{Flags: verbs.GetWait, Wait: -1}, nil)
		result <- err
	}()
	backendtest.Eventually(t, "the get to wait", func() bool { return c.qm.Calls(mqtest.VerbGet) == 1 })
	c.want(c.Commit(), 2219)
	c.qm.PutText(t, "Q", "")
	c.want(<-result, 0)
}

func TestPublishReachesMatchingSubscriptions(t *testing.T) {
	c := start(t, "DEFINE SUB(S) TOPICSTR('price/+') DEST(Q)")
	_, managed, err := c.Subscribe("#/pear")
	c.want(err, 0)
	for _, topic := range []string{"price/apple", "price/fruit/pear"} {
		object, err := c.Open(verbs.ObjectDescriptor{TopicString: topic}, verbs.OpenOutput)
		c.want(err, 0)
		c.put(object, 0, topic, 0)
	}
	c.holds("Q", "price/apple")
	c.holds(managed.Name(), "price/fruit/pear")
}

func TestCommands(t *testing.T) {
	c := start(t, "DEFINE QLOCAL(Q2)", "DEFINE CHANNEL(C) CHLTYPE(SDR) CONNAME('far(1414)')", "DEFINE SUB(S) TOPICSTR('a/b') DEST(Q)")
	c.qm.PutText(t, "Q", "one")
	c.qm.Damage(t, "Q2")
	for text, want := range map[string]string{
		"DISPLAY QUEUE(Q*)": "1 [2101]", "DISPLAY QSTATUS(Q*)": "1 []", "DISPLAY QLOCAL(q3)": "0 [2085]",
		"DISPLAY CHSTATUS(*)": "0 [3065]", "DISPLAY CHANNEL(C)": "1 []", "DISPLAY SUB(*)": "1 []",
		"DISPLAY TPSTATUS('a/#')": "2 []", "DISPLAY QMGR": "1 []", "DISPLAY QMSTATUS": "1 []",
		"DISPLAY QLOCAL(S*) WHERE(CURDEPTH GT 0)": "0 [3097]", "DEFINE QLOCAL(Q)": "0 [4001]", "DELETE QLOCAL(Q)": "0 [2055]",
		"ALTER QLOCAL(Q) COLOUR(RED)": "0 [3097]",
	} {
		reply := c.qm.RunText(text)
		var reasons []int32
		for _, failure := range reply.Failures {
			reasons = append(reasons, int32(failure.Reason))
		}
		if got := fmt.Sprint(len(reply.Rows), reasons); got != want {
			t.Errorf("%s: rows and reasons %s, want %s\n%q", text, got, want, reply.Text)
		}
	}
}

func TestCommandServerAnswersOneMessageAnObject(t *testing.T) {
	const queues = 5000
	c := start(t)
	for i := range queues {
		c.qm.Must(t, fmt.Sprintf("DEFINE QLOCAL(APP.%d)", i))
	}
	replies, md := c.open(mqtest.ModelQueue, verbs.OpenInputExclusive, 0), mq.NewDescriptor()
	md.Format, md.MsgType, md.ReplyToQ = mq.FormatAdmin, mq.TypeRequest, replies.Name()
	request := mq.PCF{Type: mq.PCFCommand, Command: 38, Parameters: mq.Parameters{mq.IntParameter(1017, 1), mq.StringParameter(3014, "DIS Q(APP.*)")}}
	c.want(c.open(mqtest.CommandQueue, verbs.OpenOutput, 0).Put(&md, verbs.PutOptions{}, request.Bytes(md.Encoding, md.CCSID)), 0)
	messages := c.qm.Messages(t, replies.Name())
	if len(messages) != queues {
		t.Fatalf("%d replies", len(messages))
	}
	for i, message := range messages {
		reply, err := mq.ParsePCF(message.Data, md.CCSID)
		rows := mqsc.ParseText([]string{reply.Parameters.Text(3014)}).Rows
		if err != nil || len(rows) != 1 || message.Descriptor.CorrelID != md.MsgID || (reply.Control == mq.PCFLast) != (i == queues-1) {
			t.Fatalf("reply %d: %+v, %v", i, reply, err)
		}
	}
}

func TestEvents(t *testing.T) {
	c := start(t, "ALTER QMGR PERFMEV(ENABLED) LOCALEV(ENABLED) CHLEV(ENABLED)", "ALTER QLOCAL(Q) MAXDEPTH(1) QDPHIEV(ENABLED)", "STOP CHANNEL(SYSTEM.DEF.SVRCONN)")
	q := c.open("Q", verbs.OpenOutput, 0)
	for _, reason := range []mq.Reason{0, 2053, 2053} {
		c.put(q, 0, "x", reason)
	}
	c.open("MISSING", verbs.OpenOutput, 2085)
	var reasons []mq.Reason
	for _, queue := range []string{mqtest.PerformanceEvents, mqtest.ManagerEvents, mqtest.ChannelEvents} {
		for _, message := range c.qm.Messages(t, queue) {
			event, _ := mq.ParsePCF(message.Data, message.Descriptor.CCSID)
			reasons = append(reasons, event.Reason)
		}
	}
	if want := []mq.Reason{2224, 2053, 2085, 2283}; !slices.Equal(reasons, want) {
		t.Errorf("events %v, want %v", reasons, want)
	}
}
