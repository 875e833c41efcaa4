package ibmmq_test

import (
	"slices"
	"strconv"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

func browse(t *testing.T, s system, queue string) (messages []backend.Message) {
	t.Helper()
	for message, err := range s.(backend.Browser).Browse(t.Context(), queue) {
		backendtest.Must(t, err)
		messages = append(messages, message)
	}
	return messages
}

func send(t *testing.T, s system, queue string, message backend.Message) error {
	sent, err := s.(backend.Sender).Send(t.Context(), queue, []backend.Message{message})
	if err != nil {
		return err
	}
	return sent[0].Err
}

func wantOnQ(t *testing.T, qm *mqtest.QueueManager, want ...string) {
	t.Helper()
	if got := qm.Bodies(t, "Q"); !slices.Equal(got, want) {
		t.Errorf("Q has %q, want %q", got, want)
	}
}

func textAt(priority int32) mq.Descriptor {
	md := mq.NewDescriptor()
	md.Format, md.Priority = mq.FormatString, priority
	return md
}

// temporaryQueue is open until the test ends.
func temporaryQueue(t *testing.T, qm *mqtest.QueueManager, name string) {
	t.Helper()
	owner, err := qm.Connect(verbs.Target{})
	backendtest.Must(t, err)
	_, err = owner.Open(verbs.ObjectDescriptor{Queue: mqtest.ModelQueue, DynamicName: name}, verbs.OpenInputShared)
	backendtest.Must(t, err)
}

func TestDurableMessagesSurviveARestart(t *testing.T) {
	onBothTransports(t, func(t *testing.T, qm *mqtest.QueueManager, s system) {
		qm.Must(t, "DEFINE QLOCAL(FROM) DEFPSIST(YES)", "DEFINE QLOCAL(Q)", "DEFINE TOPIC(T) TOPICSTR('t') DEFPSIST(NO)",
			"DEFINE SUB(S) TOPICSTR('t') DEST(Q)")
		qm.PutText(t, "FROM", "browsed")
		asQueue, fleeting := mqmsg.FromMQ(textAt(0), []byte("as the queue")), backend.Message{Body: []byte("fleeting"), Durable: true}
		asQueue.Durable = true
		fleeting.Details.Add("persistence", backend.Text("non_persistent"))
		for _, message := range []backend.Message{
			{Body: []byte("durable"), Durable: true}, {Body: []byte("plain")}, asQueue, fleeting, browse(t, s, "FROM")[0],
		} {
			backendtest.Must(t, send(t, s, "Q", message))
		}
		_, err := s.Publish(t.Context(), "t", backend.Message{Body: []byte("published"), Durable: true})
		backendtest.Must(t, err)
		want := []string{"durable", "as the queue", "browsed", "published"}
		if relocator, can := s.(backend.Relocator); can {
			backendtest.Must(t, relocator.Relocate(t.Context(), "FROM", "Q", browse(t, s, "FROM"))[0])
			want = append(want, "browsed")
		}
		temporaryQueue(t, qm, "TEMP")
		wantKind(t, send(t, s, "TEMP", backend.Message{Durable: true}), backend.Invalid, "PERSISTENT_NOT_ALLOWED")
		qm.Stop()
		wantOnQ(t, qm, want...)
	})
}

func TestQueuesThatKeepNothingSaySo(t *testing.T) {
	onBothTransports(t, func(t *testing.T, qm *mqtest.QueueManager, s system) {
		temporaryQueue(t, qm, "TEMP")
		qm.Must(t, "DEFINE QLOCAL(Q)", "DEFINE QMODEL(M)", "DEFINE QMODEL(PERM) DEFTYPE(PERMDYN)", "DEFINE TOPIC(T) TOPICSTR('t')",
			"DEFINE QALIAS(TO.T) TARGET(T) TARGTYPE(TOPIC)", "DEFINE QALIAS(TO.TO.T) TARGET(TO.T)", "DEFINE QALIAS(TO.M) TARGET(M)",
			"DEFINE QALIAS(TO.TEMP) TARGET(TEMP)", "DEFINE QREMOTE(LOOP) RNAME(TO.T) RQMNAME(QM1)", "DEFINE QLOCAL(QDESK.TAIL.X)",
			"DEFINE QLOCAL(SYSTEM.MANAGED.NDURABLE.1)", "DEFINE QALIAS(TO.Q) TARGET(Q)", "DEFINE QALIAS(CIRCLE) TARGET(CIRCLE)",
			"DEFINE QALIAS(TO.CLUSTER) TARGET(ELSEWHERE)", "DEFINE QREMOTE(FAR) RNAME(M) RQMNAME(QM2)")
		for name, why := range map[string]string{
			"M": "M is a model", "M@QM1": "model", "PERM": "model", "TO.M": "TO.M leads to M, which is a model",
			"TO.T": "topic T", "TO.TO.T": "topic T", "LOOP": "topic T", "TEMP": "temporary", "TO.TEMP": "temporary",
			"QDESK.TAIL.X": "subscription", "SYSTEM.MANAGED.NDURABLE.1": "subscription",
			"Q": "", "TO.Q": "", "CIRCLE": "", "TO.CLUSTER": "", "FAR": "", "M@QM2": "",
		} {
			queue, err := s.InquireQueue(t.Context(), name)
			backendtest.Must(t, err)
			if why == "" {
				backendtest.Must(t, queue.KeepsNothing)
			} else {
				wantKind(t, queue.KeepsNothing, backend.Invalid, why)
			}
		}
	})
}

func TestNothingIsPutOnAModelQueue(t *testing.T) {
	onBothTransports(t, func(t *testing.T, qm *mqtest.QueueManager, s system) {
		qm.Must(t, "DEFINE QLOCAL(Q)", "DEFINE QMODEL(M)")
		qm.PutText(t, "Q", "precious")
		messages := browse(t, s, "Q")
		for _, name := range []string{"M", "M@QM1"} {
			wantKind(t, send(t, s, name, messages[0]), backend.Invalid, "model")
			if relocator, can := s.(backend.Relocator); can {
				wantKind(t, relocator.Relocate(t.Context(), "Q", name, messages)[0], backend.Invalid, "model")
			}
		}
		wantOnQ(t, qm, "precious")
	})
}

func TestBrowseCoversItsStartAndNoMore(t *testing.T) {
	onBothTransports(t, func(t *testing.T, qm *mqtest.QueueManager, s system) {
		// The longer queue needs a second list over REST.
		for _, each := range []int{2, 101} {
			queue := "Q" + strconv.Itoa(each)
			qm.Must(t, "DEFINE QLOCAL("+queue+")")
			// Put times say nothing: the old messages come from a clock that is ahead, and the late ones keep an old time.
			ahead, late := textAt(4), textAt(4)
			ahead.PutDate, ahead.PutTime, late.PutDate, late.PutTime = "29990101", "00000000", "20000101", "00000000"
			for i := range each {
				qm.Put(t, queue, ahead, []byte("high "+strconv.Itoa(i)))
				qm.Put(t, queue, textAt(0), []byte("low "+strconv.Itoa(i)))
			}
			want := qm.Bodies(t, queue)
			var got []string
			for message, err := range s.(backend.Browser).Browse(t.Context(), queue) {
				backendtest.Must(t, err)
				got = append(got, string(message.Body))
				qm.Put(t, queue, late, []byte("late"))
			}
			if !slices.Equal(got, want) {
				t.Errorf("browsed %q, want %q", got, want)
			}
		}
	})
}

func TestMessagesThatShareAnIDAreReadAndRemovedSingly(t *testing.T) {
	onBothTransports(t, func(t *testing.T, qm *mqtest.QueueManager, s system) {
		qm.Must(t, "DEFINE QLOCAL(Q)")
		md := textAt(0)
		md.MsgID = mq.ID{7}
		for i, body := range []string{"a", "b", "c"} {
			md.CorrelID = mq.ID{byte(i)}
			qm.Put(t, "Q", md, []byte(body))
		}
		twins := browse(t, s, "Q")
		remove := func(i int) error { return s.(backend.Remover).Remove(t.Context(), "Q", twins[i:i+1])[0] }
		backendtest.Must(t, remove(2))
		wantKind(t, remove(2), backend.NotFound)
		wantOnQ(t, qm, "a", "b")
		backendtest.Must(t, remove(0))
		if remove(0) == nil {
			t.Error("removed one message twice")
		}
		wantOnQ(t, qm, "b")
		backendtest.Must(t, remove(1))
	})
}

func TestReportsAreForetoldAndArrivalIsNotConfirmedAgain(t *testing.T) {
	onBothTransports(t, func(t *testing.T, qm *mqtest.QueueManager, s system) {
		qm.Must(t, "DEFINE QLOCAL(Q)", "DEFINE QLOCAL(TO)", "DEFINE QLOCAL(REPORTS)")
		asking := textAt(0)
		asking.Report, asking.ReplyToQ = 256|2048, "REPORTS"
		dead := asking
		dead.Format = mq.FormatDead
		qm.Put(t, "Q", asking, []byte("asks"))
		qm.PutText(t, "Q", "silent")
		qm.Put(t, "Q", dead, mq.DeadLetter{Content: asking.Content()}.Bytes(dead.Encoding, dead.CCSID))

		// moveAs runs a move of one message, and checks both the forecast and the reports.
		moveAs := func(original, message backend.Message, how func([]backend.Message) error, want ...int32) {
			t.Helper()
			onRemoval := s.(backend.Reporter).ReportsRemoval(original)
			backendtest.Must(t, how([]backend.Message{message}))
			var got []int32
			for _, report := range qm.Messages(t, "REPORTS") {
				got = append(got, report.Descriptor.Feedback)
			}
			if !slices.Equal(got, want) || onRemoval != slices.Contains(got, mqtest.FeedbackDelivery) {
				t.Errorf("%.10q: reports %v, want %v; foretold %t", message.Body, got, want, onRemoval)
			}
			qm.Must(t, "CLEAR QLOCAL(REPORTS)")
		}
		move := func(message backend.Message, how func([]backend.Message) error, want ...int32) {
			t.Helper()
			moveAs(message, message, how, want...)
		}
		sendAndRemove := func(one []backend.Message) error {
			backendtest.Must(t, send(t, s, "TO", one[0]))
			return s.(backend.Remover).Remove(t.Context(), "Q", one)[0]
		}
		browsed := browse(t, s, "Q")
		move(browsed[0], sendAndRemove, mqtest.FeedbackDelivery)
		move(browsed[1], sendAndRemove)
		relocator, isMQI := s.(backend.Relocator)
		if !isMQI {
			return
		}
		relocate := func(one []backend.Message) error { return relocator.Relocate(t.Context(), "Q", "TO", one)[0] }
		move(browsed[2], relocate)
		qm.Put(t, "Q", asking, []byte("asks too"))
		move(browse(t, s, "Q")[0], relocate, mqtest.FeedbackDelivery)
		qm.Put(t, "Q", dead, browsed[2].Body)
		letter := browse(t, s, "Q")[0]
		revived, _, err := mqmsg.Revive(letter)
		backendtest.Must(t, err)
		moveAs(letter, revived, relocate, mqtest.FeedbackArrival)

		var options []int32
		for _, message := range qm.Messages(t, "TO") {
			options = append(options, message.Descriptor.Report)
		}
		if want := []int32{2048, 0, 256 | 2048, 2048, 256 | 2048}; !slices.Equal(options, want) {
			t.Errorf("the moved messages ask for %v, want %v", options, want)
		}
	})
}

func TestDropsAreWhatDoesNotArrive(t *testing.T) {
	onBothTransports(t, func(t *testing.T, qm *mqtest.QueueManager, s system) {
		qm.Must(t, "DEFINE QLOCAL(Q)", "DEFINE SUB(S) TOPICSTR('t') DEST(Q)")
		message := mqmsg.FromMQ(textAt(0), []byte("a"))
		message.GroupID, message.Attributes = "g", []backend.Attribute{backend.TextAttribute("a", "b")}
		message.Details.Add(backend.TraceHeaderDetail, backend.Text("Root=1"))
		backendtest.Must(t, send(t, s, "Q", message))
		_, err := s.Publish(t.Context(), "t", message)
		backendtest.Must(t, err)
		drops, arrived := backend.FeaturesOf(s).Drops, browse(t, s, "Q")
		for i, claimed := range []backend.Parts{drops.Queue, drops.Topic} {
			if lost := backend.AllParts &^ arrived[i].Parts(); lost != claimed {
				t.Errorf("lost %s, and claimed %s", lost, claimed)
			}
		}
	})
}
