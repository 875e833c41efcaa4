package sinkdoc

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"qdesk/backend/backendtest"
)

const ownBindings = "etc/jndi/.bindings"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	cleanDocument = string(must(os.ReadFile("testdata/" + DefaultDocument)))
	cleanBindings = string(must(os.ReadFile("testdata/" + ownBindings)))
)

// application writes an application's folder, and returns the request for its document.
func application(t *testing.T, document, bindings string) Request {
	t.Helper()
	folder := t.TempDir()
	if err := cmp.Or(
		os.MkdirAll(filepath.Join(folder, "etc", "jndi"), 0o700),
		os.WriteFile(filepath.Join(folder, DefaultDocument), []byte(document), 0o600),
		os.WriteFile(filepath.Join(folder, ownBindings), []byte(bindings), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return Request{Document: filepath.Join(folder, DefaultDocument), NeedFactory: true}
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanDocument) }

func resolved(t *testing.T, request Request) Resolved {
	t.Helper()
	got, problems := Resolve(request)
	if problems != nil {
		t.Fatal(problems)
	}
	got.Bindings = ""
	return got
}

// wantProblems wants one problem for each pattern, in order.
func wantProblems(t *testing.T, problems []Problem, patterns ...string) {
	t.Helper()
	if len(problems) != len(patterns) {
		t.Fatalf("got %q, want %q", problems, patterns)
	}
	for i, problem := range problems {
		if !regexp.MustCompile(patterns[i]).MatchString(problem.String()) || strings.Contains(problem.Text, "hunter") {
			t.Errorf("got %q, want %q and no password", problem, patterns[i])
		}
	}
}

func TestResolve(t *testing.T) {
	got := resolved(t, application(t, cleanDocument, cleanBindings))
	if got.Factory != (Factory{Channel: "APP.SVRCONN", Connection: "mq.invalid(1415)"}) || got.Destination.Queue != "ORDERS" ||
		!got.Layout.LittleEndian || got.Layout.Event != "orders" || got.Delivery != Persistent || got.User != "app" || got.Password.Literal != "hunter2" {
		t.Errorf("got %+v", got)
	}
	if strings.Contains(fmt.Sprintf("%+v %#v", got, got), "hunter") {
		t.Error("the password is printed")
	}
	if got := resolved(t, application(t, edited(` password="hunter2"`, ""), cleanBindings)); got.User != "" {
		t.Errorf("the user %q is used without a password", got.User)
	}
}

func TestDestinations(t *testing.T) {
	for identifier, want := range map[string]Destination{
		"news":            {Topic: `a:b/${c}\😀`, RFH2: true, Encoding: 273, CCSID: 1208, Priority: 4},
		"queue:///Q%41":   {Queue: "Q%41", RFH2: true, Encoding: 273, CCSID: 1208, Priority: 4},
		"topic://a/b%20c": {Topic: "a/b c", RFH2: true, Encoding: 273, CCSID: 1208, Priority: 4},
		"queue://QM2/Q2?persistence=1&amp;priority=5&amp;targetClient=1&amp;encoding=546&amp;CCSID=500&amp;expiry=1500": {
			Queue: "Q2", QueueManager: "QM2", Encoding: 546, CCSID: 500, Priority: 5, Expiry: 1500 * time.Millisecond, delivery: NonPersistent,
		},
	} {
		got := resolved(t, application(t, edited("café", identifier), cleanBindings))
		if got.Destination != want || got.Delivery != cmp.Or(want.delivery, Persistent) {
			t.Errorf("%s: got %+v, %s", identifier, got.Destination, got.Delivery)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := resolved(t, application(t, cleanDocument, cleanBindings))
	for name, save := range map[string]func(string) string{
		"BOM":  func(s string) string { return "\ufeff" + s },
		"CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":   func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"UTF-16": func(s string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(s, "UTF-8", "UTF-16", 1)))
		},
		"Windows-1252, where it is declared": func(s string) string {
			if s == cleanBindings {
				return "# M\xfcller\n" + s
			}
			return must(charmap.Windows1252.NewEncoder().String(strings.Replace(s, "UTF-8", "windows-1252", 1)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := resolved(t, application(t, save(cleanDocument), save(cleanBindings))); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v", got)
			}
			_, problems := Check(application(t, save(edited(`"-2"`, `"-3"`)), save(cleanBindings)))
			wantProblems(t, problems, "xml:14: ")
		})
	}
}

func TestMistakesInTheDocument(t *testing.T) {
	for want, document := range map[string]string{
		"xml: .* is empty":                  "",
		"xml: .* no XML element":            "\n",
		"xml: .* limit of 4 MiB":            strings.Repeat(" ", maxDocumentBytes+1),
		":1: .* limit of 32":                strings.Repeat("<a>", 40),
		":1: .* limit of 5000":              "<a>" + strings.Repeat("<b/>", maxChildren+1),
		":2: .*DOCTYPE":                     edited("<st:c", `<!DOCTYPE c [<!ENTITY e "x">]><st:c`),
		":2: the root alone":                edited("xmlns:st", "xmlns", "st:c", "c"),
		":2: the root element is":           edited("st:connections", "st:other"),
		":5: .*write it as &amp;":           edited("hunter2", "a&hunter2;"),
		":5: not well-formed":               edited("hunter2", `a"hunter2`),
		":5: .*no attribute pasword":        edited("password", "pasword"),
		":5: .*user twice":                  edited("password", "user"),
		":5: .*no URL scheme":               edited("file:etc", "etc"),
		":5: .*value for initial_context":   edited("file:etc/jndi/", ""),
		":5: .*scheme ldap":                 edited("file:etc", "ldap://app:hunter2@ldap.invalid"),
		":5: .*names a host":                edited("file:etc", "file://etc"),
		":5: the JNDI file .* not exist":    edited("etc/jndi", "jndi"),
		`:10: .* has no "gone"`:             edited("café", "gone"),
		`:10: "json" is not a message`:      edited(`"bytes"`, `"json"`, `"-2"`, `"2"`),
		":10: .*empty takes no native":      edited(`"bytes"`, `"empty"`, `"-2"`, `"2"`),
		":10: delivery_mode is":             edited(`"persistent"`, `"yes"`),
		":10: queue://Q names no queue":     edited("café", "queue://Q"),
		":10: priority is":                  edited("café", "queue:///Q?priority=10"),
		":10: CCSID is":                     edited("café", "queue:///Q?CCSID=7"),
		`:10: .*unknown option "colour"`:    edited("café", "queue:///Q?colour=1"),
		`:11: there is no connection "x"`:   edited(`connection="mq"`, `connection="x"`),
		":11: <extra> does not belong":      edited("<uses_", "<extra/><uses_"),
		":13: .*only String and Bytes":      edited(`"Int"`, `"Int" length="4"`),
		":14: .*class map does not take":    edited(`"bytes"`, `"map"`),
		":14: .*-2, -4 or -8":               edited(`"-2"`, `"-1"`),
		":14: .*not a whole number":         edited(`"-2"`, `"two"`),
		":14: .*wbe22 cannot carry":         edited(`"bytes"`, `"wbe22"`, `"String" length="-2"`, `"Bytes"`),
		":15: .*must come before":           edited("</native_schema>", `</native_schema><uses_connection connection="mq"/>`),
		":6: the connection mq is on line":  edited("</connection_specification>", `</connection_specification><connection_specification name="mq"><JMS/></connection_specification>`),
		"bindings:3: .*not an IBM MQ queue": edited("café", "jms/cf"),
	} {
		t.Run(want, func(t *testing.T) {
			_, problems := Check(application(t, document, cleanBindings))
			wantProblems(t, problems, want)
		})
	}
}

func TestMessagesArePersistentUnlessTheDocumentSaysOtherwise(t *testing.T) {
	document := regexp.MustCompile(` delivery_mode="\w+"`).ReplaceAllString(edited("café", "queue:///Q"), "")
	if got := resolved(t, application(t, document, cleanBindings)); got.Delivery != Persistent {
		t.Errorf("got %q", got.Delivery)
	}
}

func TestBindingsAreNeverReadByAGuess(t *testing.T) {
	for added, want := range map[string]string{
		"city=\xa3\xeag\n":   "bindings:1: this line is not UTF-8",
		`city=\uD83D` + "\n": "bindings:1: .*half of a surrogate pair",
	} {
		_, problems := Check(application(t, cleanDocument, added+cleanBindings))
		wantProblems(t, problems, want)
	}
}

func TestMistakesInTheBindings(t *testing.T) {
	_, problems := Check(application(t, cleanDocument, strings.NewReplacer("=546", "=5", "=CHAN", "=X", `\uD83D`, `\uD8`).Replace(cleanBindings)))
	wantProblems(t, problems, "bindings:3: .*needs a channel", "bindings:17: ENC is", "bindings:20: .*four hex digits")
}

func TestLookUpsAreMadeOnlyWhenNeeded(t *testing.T) {
	request := application(t, edited("jms/cf", "gone"), cleanBindings)
	request.NeedFactory = false
	if got := resolved(t, request); got.Destination.Queue != "ORDERS" || got.Factory != (Factory{}) {
		t.Errorf("got %+v", got)
	}
	request = application(t, cleanDocument, "")
	request.SkipJNDI = true
	if got := resolved(t, request); got.Destination != defaultDestination || got.Layout.LittleEndian {
		t.Errorf("got %+v", got)
	}
}

func TestSampleDocuments(t *testing.T) {
	for name, want := range map[string][]string{
		"valid/xms-sample":  nil,
		"invalid/jms-map":   {":12: .* is JMS", ":16: .* is JMS"},
		"invalid/jms-text":  {":12: .* is JMS"},
		"invalid/jms-bytes": {":12: .* is JMS"},
		"invalid/odbc":      {":5: .* is ODBC"},
	} {
		t.Run(name, func(t *testing.T) {
			file := backendtest.SharedPath(t, "sink/"+name+".connections.xml")
			_, problems := Check(Request{Document: file, SkipJNDI: true})
			wantProblems(t, problems, want...)
			if name == "invalid/odbc" {
				return
			}
			asXMS := regexp.MustCompile(`<JMS .*/>`).ReplaceAllString(string(must(os.ReadFile(file))), `<XMS initial_context="file:x/" connection_factory="cf"/>`)
			all, problems := Check(Request{Document: application(t, asXMS, "").Document, SkipJNDI: true})
			wantProblems(t, problems)
			if class := string(all[0].Layout.Class); class != strings.TrimPrefix(strings.Replace(name, "valid/xms-sample", "bytes", 1), "invalid/jms-") {
				t.Errorf("the class is %s", class)
			}
		})
	}
}

func TestSampleBindings(t *testing.T) {
	sample := func(name string) string { return string(must(os.ReadFile(backendtest.SharedPath(t, "sink/"+name)))) }
	for name, queue := range map[string]string{"q1": "CICSJMS", "q2": "CICSJMS2", "sourceQueue": "QADDSource", "targetQueue": "QADDTarget"} {
		for _, factory := range []string{"cf", "cf1"} {
			got := resolved(t, application(t, edited("café", name, "jms/cf", factory), sample("valid/cics-jms.bindings")))
			if got.Factory != (Factory{Local: true}) || got.Destination != (Destination{Queue: queue, RFH2: true, Encoding: 273, CCSID: 1208, Priority: 4}) {
				t.Errorf("%s by %s: got %+v", name, factory, got)
			}
		}
	}
	_, problems := Resolve(application(t, edited("café", "default", "jms/cf", "nablarch_test"), sample("invalid/not-mq.bindings")))
	wantProblems(t, problems, `:6: nablarch_test is a nablarch.*\$Bean, not`, `:11: default is a nablarch.*\$Bean, not`)
}
