package actions_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/codec/mq"
)

const (
	personSchema = `<attribute name="id" type="Int"/><attribute name="fname" type="String" length="15"/>
<attribute name="lname" type="String" length="20"/><attribute name="age" type="Int"/><attribute name="gender" type="String" length="1"/>
<attribute name="score" type="Float"/><attribute name="total" type="Double"/>`
	wordSchema = `<attribute name="word" type="String" length="12"/>`
)

// sinkRig is a queue manager whose contexts would each retry for an hour, and a folder for documents.
type sinkRig struct {
	*mqtest.QueueManager
	t      *testing.T
	web    *resttest.Server
	core   *admin.Core
	caller admin.Caller
	dir    string
	result string
}

func newSinkRig(t *testing.T, moreContexts string) *sinkRig {
	web := resttest.Start(t)
	web.Manager.Must(t, "DEFINE QLOCAL(A)", "DEFINE QLOCAL(SMALL) MAXMSGL(5)")
	drivers := []backend.Driver{ibmmq.DriverWith(web.Manager.Connect)}
	settings, err := config.Parse(strings.NewReader(fmt.Sprintf(`contexts:
  mqi: {type: ibmmq, queue_manager: QM1, channel: OPS, connection: "127.0.0.1(1414)", period: 15m}
  rest: {type: ibmmq, queue_manager: QM1, url: %q, user: %s, password: %s, period: 15m}
  %s`, web.URL, resttest.Operator, resttest.Password, moreContexts)), config.InHome(t.TempDir()), drivers)
	if err != nil {
		t.Fatal(err)
	}
	core := admin.New(admin.Options{Settings: settings, Actions: actions.Table(drivers)})
	t.Cleanup(func() { _ = core.Close() })
	return &sinkRig{QueueManager: web.Manager, t: t, web: web, core: core, caller: admin.LocalCaller(), dir: t.TempDir()}
}

func (r *sinkRig) Show(result admin.Result) error {
	text, err := result.JSON(0)
	r.result = string(text)
	return err
}

func (*sinkRig) Note(string) {}

func (*sinkRig) Progress(admin.Progress) {}

func (r *sinkRig) write(name, content string) string {
	path := filepath.Join(r.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return path
}

func (r *sinkRig) document(identifier, class, schema string) {
	bindings := "CF/ClassName=com.ibm.mq.jms.MQConnectionFactory\n"
	for i, pair := range [][2]string{{"QMGR", "QM1"}, {"HOST", "127.0.0.1"}, {"PORT", "1414"}, {"CHAN", "OPS"}, {"TRAN", "1"}} {
		bindings += fmt.Sprintf("CF/RefAddr/%d/Type=%s\nCF/RefAddr/%[1]d/Content=%[3]s\n", i, pair[0], pair[1])
	}
	r.write(".bindings", bindings)
	r.write("connections.xml", fmt.Sprintf(`<st:connections xmlns:st="http://www.ibm.com/xmlns/prod/streams/adapters">
<connection_specifications><connection_specification name="c"><XMS initial_context="file://%s/" connection_factory="CF"/></connection_specification></connection_specifications>
<access_specifications><access_specification name="a"><destination identifier="%s" delivery_mode="persistent" message_class="%s"/>
<uses_connection connection="c"/><native_schema>%s</native_schema></access_specification></access_specifications></st:connections>`,
		filepath.ToSlash(r.dir), strings.ReplaceAll(identifier, "&", "&amp;"), class, schema))
}

// run sends rows, with flags as NAME=VALUE, and expects that kind of error and those texts in the result or the error.
func (r *sinkRig) run(context, rows string, flags []string, kind backend.Kind, texts ...string) {
	r.t.Helper()
	args := admin.Args{"file": {r.write("rows.csv", rows)}, "header": {"no"}, "connection-document": {filepath.Join(r.dir, "connections.xml")}}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		args[name] = []string{value}
	}
	r.result = ""
	action, _ := r.core.Actions().Find([]string{"sink", "run"})
	prepared, err := r.core.Prepare(r.t.Context(), admin.Request{Action: action, Caller: r.caller, Context: context, Args: args, Output: r})
	if err == nil {
		err = prepared.Run(r.t.Context(), false)
	}
	said := fmt.Sprint(r.result, " ", err)
	if backend.KindOf(err) != kind || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(said, text) }) {
		r.t.Fatalf("got %q: %s\nwant %q: %q", backend.KindOf(err), said, kind, texts)
	}
}

func (r *sinkRig) expectBodies(queue string, want ...string) {
	r.t.Helper()
	if got := r.Bodies(r.t, queue); !slices.Equal(got, want) {
		r.t.Errorf("%s has %q, want %q", queue, got, want)
	}
}

func TestSinkWritesWhatJMSReads(t *testing.T) {
	const worked = "000000015461736f73202020202020202020204b656d656e747369657473696469732020202020000000234d429c999a4075d4cccccccccd"
	for _, context := range []string{"mqi", ""} {
		r := newSinkRig(t, "")
		r.document("queue:///A?priority=7", "bytes", personSchema)
		r.run(context, "1,Tasos,Kementsietsidis,35,M,78.3,349.3\n", nil, "", `"sent":1,"nConnectionAttempts":1,"nFailedInserts":0,"nTruncatedInserts":0`)
		stored := r.Messages(t, "A")[0]
		md := stored.Descriptor
		header, body, err := mq.ParseRFH2(stored.Data, md.CCSID)
		folders := regexp.MustCompile(`^<mcd><Msd>jms_bytes</Msd></mcd><jms><Dst>queue:///A</Dst><Tms>\d{13}</Tms><Dlv>2</Dlv></jms>$`)
		if err != nil || hex.EncodeToString(body) != worked || !folders.MatchString(strings.Join(header.Folders, "")) ||
			header.Content != (mq.Content{Encoding: 273, CCSID: 1208}) || md.Format != mq.FormatRFH2 || md.Persistence != mq.Persistent || md.Priority != 7 {
			t.Errorf("context %q: %+v, %+v, %x, %v", context, md, header, body, err)
		}
	}
}

func TestSinkUsesTheDestinationsEncodingAndCCSID(t *testing.T) {
	r := newSinkRig(t, "")
	r.document("queue:///A?targetClient=1&encoding=546&persistence=1", "bytes", `<attribute name="id" type="Int"/>`)
	r.run("mqi", "1\n", nil, "")
	r.document("queue:///A?targetClient=1&CCSID=500", "text", wordSchema)
	r.run("mqi", "Hi\n日本\n", nil, backend.Partial, `"nFailedInserts":1`)
	r.expectBodies("A", "\x01\x00\x00\x00", "\xc8\x89")
	stored := r.Messages(t, "A")
	if number, text := stored[0].Descriptor, stored[1].Descriptor; number.Encoding != 546 || number.Format != "" ||
		number.Persistence != mq.NotPersistent || text.CCSID != 500 || text.Format != mq.FormatString {
		t.Errorf("descriptors %+v and %+v", number, text)
	}
}

func TestSinkOverREST(t *testing.T) {
	r := newSinkRig(t, "")
	r.document("queue://QM1/A", "map", wordSchema)
	r.run("rest", "a\n", nil, backend.Unsupported, "REST cannot carry the class map")
	r.document("queue://QM1/A", "text", wordSchema)
	r.web.Inject(resttest.Fault{Method: "POST", Path: "/message", Nth: 2, After: true})
	r.run("rest", "a\nb\nabcdefghijklm\n", nil, "", `"sent":3,"nConnectionAttempts":2,"nFailedInserts":0,"nTruncatedInserts":1`)
	r.expectBodies("A", "a", "b", "b", "abcdefghijkl")
}

func TestSinkSendsAgainWhatWasInFlight(t *testing.T) {
	for _, verb := range []string{mqtest.VerbPut, mqtest.VerbCommit} {
		r := newSinkRig(t, "")
		r.document("queue:///A?targetClient=1", "text", wordSchema)
		r.Inject(mqtest.Fault{Verb: verb, Nth: 2})
		r.run("mqi", "a\nb\nc\n", []string{"batch=1", "reconnection-policy=NoRetry"}, "", `"sent":3,"nConnectionAttempts":2`)
		r.expectBodies("A", "a", "b", "c")
	}
}

func TestSinkAloneCountsAttempts(t *testing.T) {
	for attempts, flags := range map[int][]string{
		1: {"reconnection-policy=NoRetry"},
		3: {"reconnection-policy=BoundedRetry", "reconnection-bound=3", "period=0"},
		5: {"reconnection-policy=BoundedRetry", "period=0.001"},
	} {
		r := newSinkRig(t, "")
		r.document("queue:///A", "text", wordSchema)
		r.Stop()
		r.run("mqi", "a\n", flags, backend.Unreachable, fmt.Sprintf(`"nConnectionAttempts":%d`, attempts), "2059", "row 1 is next")
		if got := r.Calls(mqtest.VerbConnect); got != attempts {
			t.Errorf("%q connected %d times", flags, got)
		}
	}
	r := newSinkRig(t, "")
	r.document("queue:///A", "text", wordSchema)
	r.Inject(mqtest.Fault{Verb: mqtest.VerbConnect, Times: 8, Reason: mq.ReasonHostNotAvailable})
	r.run("mqi", "a\n", []string{"reconnection-policy=InfiniteRetry", "period=0"}, "", `"sent":1,"nConnectionAttempts":9`)
	r.run("mqi", "a\n", []string{"reconnection-bound=3"}, backend.Invalid, "BoundedRetry")
	r.run("mqi", "a\n", []string{"period=3"}, backend.Invalid, "a period needs")
}

func TestSinkHaltsAndGoesOn(t *testing.T) {
	r := newSinkRig(t, "")
	r.document("queue:///SMALL?targetClient=1", "text", wordSchema)
	const rows = "a\n=too+long\nb\nc\n"
	flags := []string{"checkpoint=" + filepath.Join(r.dir, "checkpoint"), "errors=" + filepath.Join(r.dir, "errors")}
	r.run("mqi", rows, []string{"queue=NONE"}, backend.NotFound, "2085", "row 1 is next")
	r.Deny("SMALL", mqtest.Put)
	r.run("mqi", rows, flags, backend.Denied, "2035", "row 1 is next")
	r.AllowAll()
	r.Must(t, "ALTER QLOCAL(SMALL) MAXDEPTH(2)")
	r.run("mqi", rows, flags, backend.Failed, "2053", "row 4 (line 4) is next", `"sent":2`)
	r.Must(t, "ALTER QLOCAL(SMALL) MAXDEPTH(9)")
	r.run("mqi", rows+"d\n", flags, backend.Invalid, "the input has changed")
	r.run("rest", rows, flags, backend.Invalid, "this run is for")
	r.run("mqi", rows, flags, backend.Partial, `"sent":1`, `"skipped":3`, "1 of them in earlier runs")
	r.expectBodies("SMALL", "a", "b", "c")
	if kept, _ := os.ReadFile(filepath.Join(r.dir, "errors")); !regexp.MustCompile(`^row,line,reason,input\n2,2,.*2030.*,'=too\+long\n$`).Match(kept) {
		t.Errorf("the errors file has %q", kept)
	}
	r.run("mqi", rows, []string{"checkpoint=" + r.write("newer", `{"version":2}`)}, backend.Invalid, "version 2")
	r.run("mqi", rows, []string{"checkpoint=" + r.write("notes", "mine")}, backend.Invalid, "not a checkpoint")
	r.run("mqi", rows, []string{"errors=" + r.write("notes", "mine")}, backend.Invalid, "not the errors file")
}

func TestSinkFactoryIsGuardedAndAudited(t *testing.T) {
	r := newSinkRig(t, `prod: {type: ibmmq, queue_manager: QM1, channel: OPS, connection: "127.0.0.1(1414)", read_only: true}`)
	r.document("queue:///A", "text", wordSchema)
	r.run("", "a\n", nil, backend.Denied, "prod is read-only")

	r = newSinkRig(t, "")
	r.document("queue:///A?targetClient=1", "text", wordSchema)
	r.run("", "a\n", nil, "")
	r.caller.ReadOnly = true
	r.run("", "b\n", nil, backend.Denied, "--read-only")
	r.expectBodies("A", "a")
	if audit, _ := os.ReadFile(r.core.Settings().Paths.Audit()); strings.Count(string(audit), `"jndi:QM1"`) != 3 {
		t.Errorf("want an intent, a result and a refusal:\n%s", audit)
	}
}

func TestACheckpointServesOneRunAtATime(t *testing.T) {
	r := newSinkRig(t, "")
	r.document("queue:///A?targetClient=1", "text", wordSchema)
	checkpoint := filepath.Join(r.dir, "checkpoint")
	rows, feed := io.Pipe()
	defer feed.Close()
	action, _ := r.core.Actions().Find([]string{"sink", "run"})
	first, err := r.core.Prepare(t.Context(), admin.Request{
		Action: action, Caller: r.caller, Context: "mqi", Stdin: rows, Output: &sinkRig{},
		Args: admin.Args{"header": {"no"}, "checkpoint": {checkpoint}, "connection-document": {filepath.Join(r.dir, "connections.xml")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() {
		defer rows.Close()
		ended <- first.Run(t.Context(), false)
	}()
	// The write returns once the first run is reading.
	if _, err := io.WriteString(feed, "a\n"); err != nil {
		t.Fatal(err)
	}
	r.run("mqi", "a\nb\n", []string{"checkpoint=" + checkpoint}, backend.Failed, "another sink run is using the checkpoint")

	if err := errors.Join(feed.Close(), <-ended); err != nil {
		t.Fatal(err)
	}
	r.run("mqi", "a\nb\n", []string{"checkpoint=" + checkpoint}, "", `"skipped":1`)
	r.expectBodies("A", "a", "b")
}
