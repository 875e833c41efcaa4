package e2e

import (
	"fmt"
	"slices"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqtest"
)

func (d *drill) onQueueManager(qm *mqtest.QueueManager) {
	application := got(qm.Connect(verbs.Target{QueueManager: mqtest.Name}))
	open := func(queue string, options verbs.OpenOptions) verbs.Object {
		return got(application.Open(verbs.ObjectDescriptor{Queue: queue}, options))
	}
	put := func(queue string, messages int) { qm.PutText(d, queue, slices.Repeat([]string{"m"}, messages)...) }
	running := func(command string) func() { return func() { qm.Must(d, command) } }
	queue := func(name, attributes string, messages int) (empty func()) {
		qm.Must(d, "DEFINE QLOCAL("+name+") "+attributes)
		put(name, messages)
		return running("CLEAR QLOCAL(" + name + ")")
	}
	transmitting := func(name, status string) (start func()) {
		empty := queue(name, "USAGE(XMITQ)", 2)
		qm.Must(d, fmt.Sprintf("DEFINE CHANNEL(TO.%s) CHLTYPE(SDR) CONNAME('far(1414)') XMITQ(%[1]s)", name))
		qm.SetChannelStatus(d, "TO."+name, status)
		return func() { qm.SetChannelStatus(d, "TO."+name, "RUNNING"); empty() }
	}

	const idle = 100
	for i := range idle {
		queue(fmt.Sprint("APP.", i), "", 0)
	}
	queue("RETIRED", "PUT(DISABLED) GET(DISABLED)", 0)
	transmitting("QM5", "")()
	queue("QM6", "USAGE(XMITQ)", 0)
	// A triggered program takes each burst before the next reading.
	takeBurst := queue("ON.DEMAND", "TRIGGER", 0)
	d.traffic = append(d.traffic, func(round int) {
		if round%2 == 0 {
			put("ON.DEMAND", 500)
		} else {
			takeBurst()
		}
	})
	d.healthy += idle + 5

	d.plant("qm/no-reader/PAYMENTS", "3 messages and no reader", queue("PAYMENTS", "", 3))
	d.plant("qm/queue-full/NARROW", "also 2 messages and no reader", queue("NARROW", "MAXDEPTH(2)", 2))
	d.plant("qm/dead-letters/UNDELIVERED", "1 dead letter", queue("UNDELIVERED", "", 1))
	qm.Must(d, "ALTER QMGR DEADQ(UNDELIVERED)")
	d.plant("qm/dead-letters/ORDERS.BAD", "from ORDERS", queue("ORDERS.BAD", "", 1))
	queue("ORDERS", "BOQNAME(ORDERS.BAD) BOTHRESH(3)", 0)
	d.plant("qm/no-channel/QM2", "TO.QM2 is stopped", transmitting("QM2", "STOPPED"))
	d.plant("qm/channel-retrying/TO.QM3", "with 2 messages waiting", transmitting("QM3", "RETRYING"))
	queue("CLOSED", "PUT(DISABLED)", 0)
	open("CLOSED", verbs.OpenOutput)
	d.plant("qm/queue-inhibited/CLOSED", "1 writer", running("ALTER QLOCAL(CLOSED) PUT(ENABLED)"))
	qm.Must(d, "DEFINE QLOCAL(FEED)", "DEFINE SUB(PRICES) TOPICSTR('prices') DEST(FEED)", "DELETE QLOCAL(FEED)")
	d.plant("qm/queue-missing/FEED", "a subscription to prices", running("DEFINE QLOCAL(FEED)"))

	empty, reader := queue("INTAKE", "MAXDEPTH(999999999)", 0), open("INTAKE", verbs.OpenInputShared)
	d.traffic = append(d.traffic, func(int) {
		if reader != nil {
			put("INTAKE", 150)
		}
	})
	d.plantSlow("qm/queue-growing/INTAKE", "and growing", func() {
		must(d, reader.Close())
		reader = nil
		empty()
	})
}
