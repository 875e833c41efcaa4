package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
)

const drillSettings = `embedded_engine: {fsync: false}
contexts:
  aws: {type: aws, region: %s, endpoint: %q, key_id: test, secret: test}
  qm: %s
findings:
  stall_after: 3s
  in_flight_for: 3s
  confirm_within: 1s
  rules:
    - {queues: ["aws/pay-*"], max_depth: 3}
    - {queues: [aws/pay-slow], max_age: 5m}
    - {queues: [aws/nightly], max_age: 1d}
    - {queues: ["*-parked"], dead_letters: true}
    - {queues: ["scratch-*"], ignore: true}
nodes:
  relay: {kind: receive, from: {queue: relay-in}, to: {context: aws, queue: scratch-relayed}}
  sender: {kind: output, subject: ORDERS.NEW, delivery: certified, cm_name: SENDER, add_listeners: [BILLING],
    from: {queue: outbox}, ledger_max_bytes: 100000}
  billing: {kind: input, subject: ORDERS.NEW, delivery: certified, cm_name: BILLING, to: {file: billed.jsonl},
    failure: {queue: unreadable}, catch: {context: aws, queue: caught}}
`

// drill is an estate that other clients than qdesk fill, break and mend.
type drill struct {
	*testing.T
	home      string
	healthy   int
	incidents []incident
	// traffic goes on between two checks.
	traffic []func(round int)
}

type incident struct {
	// id is that of its one finding, which says something.
	id, says string
	// atOnce marks what a check with no earlier reading must find.
	atOnce bool
	mend   func()
}

// plant notes an incident that one reading shows, and plantSlow one that takes time or several.
func (d *drill) plant(id, says string, mend func()) {
	d.incidents = append(d.incidents, incident{id, says, true, mend})
}

func (d *drill) plantSlow(id, says string, mend func()) {
	d.incidents = append(d.incidents, incident{id, says, false, mend})
}

// got is the result of a call that must not fail.
func got[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func (d *drill) qdesk(args ...string) {
	if output, err := commandIn(d.home, "qdesk", args...).CombinedOutput(); err != nil {
		d.Fatalf("%v: %v: %s", args, err, output)
	}
}

// check returns what each finding says, by id. It fails on one about an object with no incident.
func (d *drill) check(round int) map[string]string {
	for _, move := range d.traffic {
		move(round)
	}
	var stderr bytes.Buffer
	command := commandIn(d.home, "qdesk", "check", "-o", "json")
	command.Stderr = &stderr
	output, _ := command.Output() // the exit code is checked below
	var found []struct{ ID, Summary, Evidence string }
	if err := json.Unmarshal(output, &found); err != nil {
		d.Fatalf("%v: %s%s", err, output, &stderr)
	}
	if code := command.ProcessState.ExitCode(); code != 8*min(len(found), 1) || code == 0 && !strings.Contains(stderr.String(), "nothing is wrong") {
		d.Fatalf("exit code %d with %s%s", code, output, &stderr)
	}
	object := func(id string) string {
		parts := strings.Split(id, "/")
		return parts[0] + "/" + parts[2]
	}
	says := map[string]string{}
	for _, f := range found {
		says[f.ID] = f.Summary + ": " + f.Evidence
		// A node's queue may be seen to stand a moment before the node is seen to be the cause.
		if !slices.ContainsFunc(d.incidents, func(i incident) bool { return object(i.id) == object(f.ID) }) && object(f.ID) != "local/relay-in" {
			d.Errorf("round %d has the false finding %s: %s", round, f.ID, says[f.ID])
		}
	}
	return says
}

func TestDrill(t *testing.T) {
	moto := os.Getenv("QDESK_TEST_MOTO")
	if moto == "" {
		t.Skip("QDESK_TEST_MOTO does not name a moto server")
	}
	t.Parallel()
	d, web := &drill{T: t, home: natstest.Dir(t)}, resttest.Start(t)
	ages := awstest.StartAges(t, moto)
	settings := fmt.Sprintf(drillSettings, drillRegion, ages.URL, web.Settings())
	must(t, os.WriteFile(filepath.Join(d.home, "config.yaml"), []byte(settings), 0o600))
	t.Cleanup(func() {
		stopNodes(config.InHome(d.home))
		_ = engine.Stop(config.InHome(d.home).Engine())
	})
	d.onEngine(d.onAWS(moto, ages))
	d.onQueueManager(web.Manager)
	if len(d.incidents) < 20 || d.healthy < 200 {
		t.Fatalf("only %d incidents among %d healthy objects", len(d.incidents), d.healthy)
	}

	round, found := 0, d.check(0)
	for _, i := range d.incidents {
		if i.atOnce && !strings.Contains(found[i.id], i.says) {
			t.Errorf("with no earlier reading, %s says %q, want %q", i.id, found[i.id], i.says)
		}
	}
	settleOn := func(open []incident) {
		t.Helper()
		settled := backendtest.Within(time.Minute, func() bool {
			round++
			found = d.check(round)
			return t.Failed() || len(found) == len(open) &&
				!slices.ContainsFunc(open, func(i incident) bool { return !strings.Contains(found[i.id], i.says) })
		})
		for _, id := range slices.Sorted(maps.Keys(found)) {
			t.Logf("round %d: %s: %s", round, id, found[id])
		}
		if !settled || t.Failed() {
			t.Fatalf("want just %+v", open)
		}
	}
	settleOn(d.incidents)
	var later []incident
	for n, i := range d.incidents {
		if n%2 == 0 {
			i.mend()
		} else {
			later = append(later, i)
		}
	}
	settleOn(later)
	for _, i := range later {
		i.mend()
	}
	settleOn(nil)
	t.Logf("%d incidents among %d healthy objects, in %d checks", len(d.incidents), d.healthy, round+1)
}
