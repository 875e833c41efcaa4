package e2e

import (
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/codec/mq"
)

const runbookNodes = `embedded_engine: {fsync: false}
nodes:
  orders-out: {kind: output, subject: ORDERS.NEW, delivery: certified, cm_name: SENDER, add_listeners: [BILLING]}
  billing-in: {kind: input, subject: ORDERS.>, delivery: certified, cm_name: BILLING, to: {queue: billing}}
`

// failedOrders gives the context prod the demo's three causes. ORD-4711 has no currency.
func (r *runbook) failedOrders(moreSettings string) *awstest.Server {
	server := awstest.Start(r)
	server.SetMaxWait(50 * time.Millisecond)
	server.CreateQueue("orders-dlq", nil)
	server.CreateQueue("orders", attributes{"RedrivePolicy": awstest.RedrivePolicy("orders-dlq", 3)})
	number := 4680
	fail := func(count int, fields, why string) {
		for range count {
			number++
			server.Put("orders-dlq", awstest.Message{
				Body:             fmt.Sprintf(`{"order":"ORD-%d",%s}`, number, fields),
				Attributes:       map[string]awstest.Attribute{"error": {DataType: "String", StringValue: fmt.Sprintf(why, number)}},
				DeadLetterSource: awstest.QueueARN("orders"),
			})
		}
	}
	fail(14, `"product":"lamp","currency":"USD"`, "HTTP 429 from the payment service for order ORD-%d")
	fail(41, `"product":"lamp"`, "java.lang.NullPointerException: no currency in order ORD-%d\n\tat shop.Pricing.convert(Pricing.java:88)")
	fail(5, `"product":"hoverboard","currency":"USD"`, `unknown product "hoverboard" in order ORD-%d`)
	r.write("config.yaml", "contexts:\n  prod: "+server.SettingsYAML()+"\n"+moreSettings)
	return server
}

func (r *runbook) deadLetters() {
	if runtime.GOOS == "windows" {
		r.Skip("the editor is a shell script")
	}
	server := r.failedOrders("")
	r.run(r.step("queue inquire"), `^depth +60$`, `^retention_seconds +345600$`)
	r.run(r.step("queue set orders-dlq"), `^retention_seconds +1209600$`)
	r.run(r.step("queue triage"), `^41 .*no currency`, `^14 .*HTTP 429`, `^5 .*unknown product`)
	r.run(r.step("queue dump"), "60 saved")
	r.count(60, strings.Split(r.read("orders-dlq.jsonl"), "\n"), "ORD-")

	r.run(r.step("queue set orders "), `^visibility_timeout +300$`)
	id := r.match(r.run("queue browse orders-dlq -c prod --grep ORD-4740 -o jsonl"), `"id":"(.+?)"`)
	r.write("vi", "#!/bin/sh\nmended=$(sed s/hoverboard/kettle/ \"$1\") && echo \"$mended\" >\"$1\"\n")
	r.confirm(withID(r.step("queue edit"), id))
	r.count(1, server.Bodies("orders"), "kettle")
	r.run("queue get orders -c prod", "ORD-4740")
	r.confirm(r.step("queue delete-messages"))
	r.count(55, server.Bodies("orders-dlq"), "lamp")

	r.redriveToAReader(server, r.step("queue redrive")+" --yes")
	r.count(38, server.Bodies("orders"), `"product":"lamp","currency":"EUR"`)
	r.run("queue get orders -c prod --max 38")
	r.redriveToAReader(server, r.step("queue redrive"))
	r.count(11, server.Bodies("orders"), `"currency":"USD"`)

	r.run(r.step("queue list"), `orders +11 `, `orders-dlq +0 `)
	r.run("trash list", `queue edit .* 1$`, `queue delete-messages .* 4$`, `queue redrive .* 41$`)
}

// redriveToAReader takes the three canaries once the redrive has seen them in the queue's counts.
func (r *runbook) redriveToAReader(server *awstest.Server, line string) {
	r.Helper()
	var output strings.Builder
	redrive := r.command(line)
	redrive.Stdout, redrive.Stderr = &output, &output
	must(r, redrive.Start())
	r.Cleanup(func() { _ = redrive.Process.Kill() })
	backendtest.Eventually(r, "the canaries", func() bool { return server.Counts("orders").Visible == 3 })
	const lookAtCounts, requestsInTwoLooks = "GetQueueAttributes", 4
	before := server.Requests(lookAtCounts)
	backendtest.Eventually(r, "the watch", func() bool { return server.Requests(lookAtCounts) > before+requestsInTwoLooks })
	r.run("queue get orders -c prod --max 3")
	if err := redrive.Wait(); err != nil {
		r.Fatalf("qdesk %s: %v\n%s", line, err, &output)
	}
}

func (r *runbook) lostMessage() {
	server := r.failedOrders(runbookNodes)
	server.Put("orders", awstest.Message{Body: "waiting ORD-4711"})
	r.run("node start orders-out")
	r.run("node send orders-out 'held ORD-4711'")
	r.run("queue create parked")
	r.run("queue put parked 'purged ORD-4711'")
	r.run("queue purge parked --yes")

	hits := r.run(r.step("find ORD-4711 --all-contexts"),
		`prod +queue +orders-dlq .*ORD-4711`, `ledger +orders-out.*held ORD-4711`, `skipped prod/orders: `)
	r.run(r.step("queue triage"), `^1 .*no currency`)
	r.run(r.step("ledger review"), `BILLING \(offline, 1 unconfirmed\)`)
	r.run(withID(r.step("trash restore"), r.match(hits, `trash +(\S+).*queue purge.*purged ORD-4711`)))
	r.run("queue browse parked", "purged ORD-4711")
	r.confirm(r.step("find"), `prod +queue +orders .*waiting ORD-4711`)
	r.run(r.step("flow"), `^queue orders `, `queue orders-dlq +prod +60 `)
}

func (r *runbook) growingLedger() {
	r.write("config.yaml", runbookNodes)
	send := func(count int, subject string) {
		r.write("orders", strings.Repeat("order\n", count))
		r.run("node send orders-out --lines --file orders --subject " + subject)
	}
	r.run("node start orders-out")
	r.run("node start billing-in")
	r.run("node stop billing-in")
	send(1000, "ORDERS.NEW")
	r.run(r.step("ledger review"), `BILLING \(offline, 1,?000 unconfirmed\)`)
	r.run(r.step("node status"), `^state +stopped$`)
	r.run(r.step("log"), `NODE\.STOP`)

	r.run(r.step("node start"))
	backendtest.Eventually(r, "the backlog", func() bool {
		return strings.Contains(r.run("ledger review orders-out -o jsonl"), `"total_msgs":0`)
	})
	r.run("queue inquire billing", `^depth +1000$`)

	r.run("node stop billing-in")
	send(250, "ORDERS.NEW")
	send(7, "ORDERS.OLD")
	r.confirm(r.step("ledger expire-messages"))
	r.run("ledger review orders-out", `ORDERS.NEW .*offline, 50 unconfirmed`)
	r.confirm(r.step("ledger remove-listener"))
	r.run("ledger review orders-out", `ORDERS.NEW +1250 +0 `, `ORDERS.OLD +7 +7 `)
	r.confirm(r.step("ledger disallow-listener"))
	r.run(r.step("ledger review"), `ORDERS.OLD +7 +0 `)

	entry := r.match(r.run(r.step("trash list")), `^(\S+) .*expire-messages`)
	r.run(withID(r.step("trash restore"), entry))
	r.count(200, strings.Split(r.read("dropped.jsonl"), "\n"), `"body":"order"`)
}

// overREST gives the context qm1 a queue manager with a dead-letter queue.
func (r *runbook) overREST() *mqtest.QueueManager {
	web := resttest.Start(r)
	web.Manager.Must(r, "DEFINE QLOCAL(DEAD.LETTERS)", "ALTER QMGR DEADQ(DEAD.LETTERS)")
	r.write("config.yaml", "contexts:\n  qm1: "+web.Settings()+"\n")
	return web.Manager
}

// overflow leaves the dead letter of a full queue.
func (r *runbook) overflow(qm *mqtest.QueueManager, queue, body string) mq.ID {
	original, dead := mq.NewDescriptor(), mq.NewDescriptor()
	original.Format, dead.Format = mq.FormatString, mq.FormatDead
	header := mq.DeadLetter{Reason: mq.ReasonQueueFull, DestQ: queue, DestQMgr: mqtest.Name, Content: original.Content()}
	return qm.Put(r, "DEAD.LETTERS", dead, append(header.Bytes(dead.Encoding, dead.CCSID), body...))
}

// natively runs a line as the native build would, and returns its results. It runs in this process, since only here
// does the queue manager have a client connection.
func (r *runbook) natively(qm *mqtest.QueueManager, line string) string {
	r.Helper()
	drivers := []backend.Driver{ibmmq.DriverWith(qm.Connect)}
	const text = `contexts: {qm1: {type: ibmmq, queue_manager: QM1, channel: OPS, connection: "127.0.0.1(1414)"}}`
	table, settings := actions.Table(drivers), got(config.Parse(strings.NewReader(text), config.InHome(r.home), drivers))
	core := admin.New(admin.Options{Settings: settings, Actions: table})
	defer core.Close()
	action, _ := table.Find(strings.Fields(line))
	var output shownResults
	prepared, err := core.Prepare(r.Context(), admin.Request{
		Action: action, Caller: admin.LocalCaller(), Context: "qm1", Args: argsOfLine(r.T, action, line),
		Output: &output, Stdout: io.Discard,
	})
	must(r, err)
	must(r, prepared.Run(r.Context(), false))
	return output.String()
}

// shownResults keeps results as JSON.
type shownResults struct {
	silent
	strings.Builder
}

func (s *shownResults) Show(result admin.Result) error {
	for i := range result.Len() {
		s.Write(got(result.JSON(i)))
	}
	return nil
}

func (r *runbook) fullQueue() {
	qm := r.overREST()
	qm.Must(r, "DEFINE QLOCAL(ORDERS) MAXDEPTH(3)", "DEFINE QLOCAL(ORDERS.BACKOUT)", "DEFINE QLOCAL(QM2) USAGE(XMITQ)",
		"DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME(far) XMITQ(QM2)")
	qm.SetChannelStatus(r, "TO.QM2", "STOPPED")
	qm.PutText(r, "ORDERS", "poison", "second", "third")
	r.exits(1, "queue put ORDERS fourth -c qm1", "2053.*Q_FULL")
	r.overflow(qm, "ORDERS", "overflowed")
	r.overflow(qm, "BILLING", "another's")
	application := got(qm.Connect(verbs.Target{QueueManager: mqtest.Name}))
	got(application.Open(verbs.ObjectDescriptor{Queue: "ORDERS"}, verbs.OpenInputShared))
	qm.Must(r, "ALTER QLOCAL(ORDERS) GET(DISABLED)")

	r.run(r.step("queue inquire"), `^depth +3$`, `^max_depth +3$`)
	r.run(r.step("queue handles"), `(?i)shared`)
	r.run(r.step("queue set"), `^max_depth +50000$`)
	r.run(r.step("queue inhibit"))
	r.run(r.step("channel inquire"), `(?i)stopped`)
	r.run(r.step("channel start"), "asked TO.QM2 to start")
	r.run("channel inquire TO.QM2 -c qm1", `(?i)running`)

	move := withID(r.step("queue move"), r.match(r.run(r.step("queue browse")), `^([0-9a-f]{48}) .*poison`))
	r.exits(2, move, "--lossy goes ahead")
	r.run(move + " --lossy")
	r.count(1, qm.Bodies(r, "ORDERS.BACKOUT"), "poison")
	r.run(r.step("queue create"))
	r.run(r.step("queue move") + " --lossy")

	r.run(r.step("qmgr status"), `^dead_letter_queue +DEAD.LETTERS$`)
	r.match(r.natively(qm, r.step("queue triage")), `"cause":"2053 MQRC_Q_FULL for ORDERS@QM1","count":1`)
	redrive := r.step("queue redrive")
	r.exits(2, redrive, "native build")
	r.natively(qm, redrive)
	r.match(strings.Join(qm.Bodies(r, "ORDERS"), ","), "^overflowed$")
	r.run(r.step("queue list"), `ORDERS +1 `, `ORDERS.BACKOUT +1 `, `ORDERS.PARKED +2 `, `DEAD.LETTERS +1 `)
}

// The native build's dump and load stand in for dmpmqmsg. The transcript mq-files has a file made as that writes one.
func (r *runbook) deadLettersByFile() {
	qm := r.overREST()
	qm.Must(r, "DEFINE QLOCAL(APP.IN)")
	id := r.overflow(qm, "APP.IN", `{"order": 1, "qty": 0}`)
	r.overflow(qm, "BILLING", `{"bill": 2}`)
	r.natively(qm, admin.JoinWords([]string{"queue", "dump", "DEAD.LETTERS", filepath.Join(r.home, "dead.txt"), "--format", "dmpmqmsg"}))

	r.run(r.step("queue triage"), `^1 .* for APP.IN@QM1$`, `^1 .* for BILLING@QM1$`)
	r.run(r.step("decode"), `^Dead-letter header:`, `"bill": 2`)
	r.run(r.step("queue dump"), `dmpmqmsg -m QM1 -o APP.IN -f fixed.txt$`)
	r.natively(qm, admin.JoinWords([]string{"queue", "load", "APP.IN", filepath.Join(r.home, "fixed.txt")}))
	r.match(strings.Join(qm.Bodies(r, "APP.IN"), ","), `^\{"order": 1, "qty": 1\}$`)
	r.run(r.step("queue browse"), fmt.Sprintf("^%x ", id[:]))
}
