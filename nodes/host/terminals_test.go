package host_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/aws"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
	"qdesk/codec/tibrv"
	"qdesk/nodes/host"
	"qdesk/nodes/node"
)

// startOn hosts a node whose context "far" is another connection.
func (r *rig) startOn(far backend.Conn, name string, settings node.Settings) {
	r.Helper()
	process := host.Host{Engine: r.conn, Contexts: func(_ context.Context, context string) (backend.Conn, error) {
		if context == "far" {
			return far, nil
		}
		return r.conn, nil
	}, OpenBin: r.openBin}
	hosted, err := process.Start(r.Context(), name, settings)
	r.check(err)
	r.Cleanup(func() { r.check(hosted.Stop()) })
}

func (r *rig) awaitDetail(name, detail, want string) {
	r.Helper()
	backendtest.Eventually(r, detail+" to be "+want, func() bool { return r.status(name).Details.Get(detail).String() == want })
}

func (r *rig) wantError(queue string, index int, want string) {
	r.Helper()
	if got, _ := r.browse(queue)[index].Attribute(node.ErrorAttribute); !strings.Contains(got, want) || len(got) > 1000 {
		r.Errorf("the error is %q, want %q in it", got, want)
	}
}

func (r *rig) encoded(fields ...tibrv.Field) string {
	data, err := tibrv.Append(nil, fields)
	r.check(err)
	return string(data)
}

func TestFailureTakesWhatCannotBeConvertedAndCatchWhatIsRefused(t *testing.T) {
	r := newRig(t)
	in := listener(node.ConfirmOnSuccessAndFailure, "failed")
	in.Exchange, in.Field, in.Encoding, in.Catch = "rvstringtoblob", "D", "ISO-8859-15", &node.Destination{Queue: "caught"}
	r.start("out", sender())
	r.start("in", in)
	wrongType := r.encoded(tibrv.Opaque("D", []byte("x")))
	r.send("plain", wrongType, r.encoded(tibrv.String("D", "poison")), r.encoded(tibrv.String("D", "5 \xa4")))
	r.awaitQueue("to", "5 €")
	r.awaitQueue("failed", "plain", wrongType)
	r.awaitQueue("caught", "poison")
	r.wantError("failed", 1, "OPAQUE, not STRING")
	r.awaitEntry(backend.ClassWarn, "DESTINATION.CATCH")
	r.awaitHeld(0)
}

func TestOnSuccessHoldsAMalformedMessageWithAWarning(t *testing.T) {
	r := newRig(t)
	in := listener(node.ConfirmOnSuccess, "failed")
	in.Parse = node.JSON
	r.start("out", sender())
	r.start("in", in)
	r.send("{", "{}")
	r.awaitRetries(3)
	r.awaitEntry(backend.ClassWarn, "DESTINATION.RETRY")
	r.awaitQueue("failed", "{")
	r.awaitQueue("to")
	r.awaitHeld(2)
}

func TestParsers(t *testing.T) {
	for parser, bodies := range map[node.Syntax]struct{ bad, good []string }{
		node.XML: {
			[]string{"", "text", "<a>", "<a/><b/>", "<a/>x", "<a>\xff</a>", strings.Repeat("<a>", 10001) + strings.Repeat("</a>", 10001)},
			[]string{"\ufeff<a/>\r\n", "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>"},
		},
		node.JSON: {[]string{"", "{} {}", "{a}"}, []string{"\ufeff{}\r\n", "7"}},
		node.CSV:  {[]string{"", "a,b\n1", `a,"b`}, []string{"\ufeff\"a\",b\r\n\r\n1,2\r\n"}},
	} {
		t.Run(string(parser), func(t *testing.T) {
			r := newRig(t)
			in := listener(node.ConfirmOnSuccessAndFailure, "failed")
			in.Parse = parser
			r.start("out", sender())
			r.start("in", in)
			r.send(append(bodies.bad, bodies.good...)...)
			r.awaitQueue("to", bodies.good...)
			r.awaitQueue("failed", bodies.bad...)
		})
	}
}

func TestProgramGetsTheBodyAndItsFailuresAreCaught(t *testing.T) {
	r := newRig(t)
	const script = `body=$(cat); case $body in
		refuse) yes noise | head -c 100000 >&2; echo no such customer >&2; exit 65;;
		hang) exec sleep 60;;
		*) printf '%s|%s|%s|%s' "$body" "$1" "$QDESK_ATTR_RV_SUBJECT" "$QDESK_ATTR_RV_SEQNO" > got;; esac`
	in := listener(node.ConfirmOnSuccessAndFailure, "")
	in.Folder, in.Catch = t.TempDir(), &node.Destination{Queue: "caught"}
	in.To = &node.Destination{Exec: []string{"sh", "-c", script, "sh", "$HOME; x"}, Timeout: time.Second}
	r.start("out", sender())
	r.start("in", in)
	r.send("refuse", "hang", "$(date)")
	r.awaitQueue("caught", "refuse", "hang")
	r.awaitHeld(0)
	r.wantError("caught", 0, "exit status 65")
	r.wantError("caught", 1, "killed after 1s")
	if got, err := os.ReadFile(filepath.Join(in.Folder, "got")); string(got) != "$(date)|$HOME; x|A.X|3" {
		t.Errorf("the program got %q, %v", got, err)
	}
}

func TestLimitPolicies(t *testing.T) {
	for number, c := range []struct {
		limit           node.QueueLimit
		discarded, kept string
	}{
		{node.QueueLimit{}, "0", "0 1 2 3 4 5"},
		{node.QueueLimit{Policy: node.DiscardNew, MaxEvents: 3}, "2", "0 1 2 3"},
		{node.QueueLimit{Policy: node.DiscardFirst, MaxEvents: 3}, "2", "0 3 4 5"},
		{node.QueueLimit{Policy: node.DiscardLast, MaxEvents: 3, DiscardAmount: 2}, "2", "0 1 4 5"},
	} {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			r := newRig(t)
			r.down.Store(true)
			r.start("out", node.Settings{Kind: node.Output, Subject: "A.X"})
			r.start("in", node.Settings{Kind: node.Input, Subject: "A.X", EventQueue: c.limit, To: &node.Destination{Queue: "to"}})
			r.send("0")
			r.awaitRetries(1)
			r.send("1", "2", "3", "4", "5")
			kept := strings.Fields(c.kept)
			r.awaitDetail("in", "queue_discard_count", c.discarded)
			r.awaitDetail("in", "queue_count", fmt.Sprint(len(kept)-1))
			r.awaitDetail("in", "queue_limit_policy", fmt.Sprint(number))
			r.down.Store(false)
			r.awaitQueue("to", kept...)
			if number > 0 {
				r.awaitEntry(backend.ClassWarn, "QUEUE.LIMIT_EXCEEDED")
			}
		})
	}
}

func TestDiscardedCertifiedMessagesComeAgainInOrder(t *testing.T) {
	r := newRig(t)
	r.start("out", sender())
	bodies := strings.Fields("1 2 3 4 5 6 7")
	r.send(bodies...)
	in := listener(node.ConfirmOnSuccess, "")
	in.EventQueue = node.QueueLimit{Policy: node.DiscardFirst, MaxEvents: 2}
	r.start("in", in)
	r.awaitEntry(backend.ClassWarn, "QUEUE.LIMIT_EXCEEDED")
	r.awaitQueue("to", bodies...)
	r.awaitHeld(0)
}

// fromSQS returns a server whose queue "orders" holds the bodies, and a sender that reads it.
func (r *rig) fromSQS(bodies ...string) (*awstest.Server, backend.Conn, node.Settings) {
	server := awstest.Start(r)
	server.CreateQueue("orders", nil)
	for _, body := range bodies {
		server.Put("orders", awstest.Message{Body: body})
	}
	settings, dummy := aws.Driver.NewSettings().(*aws.Settings), backend.Secret{Literal: "test"}
	settings.Region, settings.Endpoint, settings.KeyID, settings.Secret = awstest.Region, server.URL, dummy, dummy
	conn, err := settings.Open(r.Context(), slog.New(slog.DiscardHandler))
	r.check(err)
	r.Cleanup(func() { r.check(conn.Close()) })
	out := sender()
	out.From = &node.FromQueue{Context: "far", Queue: "orders"}
	return server, conn, out
}

func TestSourceKeepsWhatTheLedgerHasNoRoomFor(t *testing.T) {
	r := newRig(t)
	big := strings.Repeat("x", 200<<10)
	server, conn, out := r.fromSQS(big, big, big, big, big, big, big, big)
	out.LedgerMaxBytes = 1 << 20
	r.startOn(conn, "out", out)
	r.awaitEntry(backend.ClassWarn, "SOURCE.RETRY")
	held := r.status("out").Counter(node.CounterHeld).N
	if left := len(server.Bodies("orders")); left == 0 || int(held)+left < 8 {
		t.Fatalf("%d in the ledger and %d on the queue, of 8", held, left)
	}
	r.start("in", listener(node.ConfirmOnSuccess, ""))
	r.awaitQueue("to", big, big, big, big, big, big, big, big)
	backendtest.Eventually(t, "the source to empty", func() bool { return len(server.Bodies("orders")) == 0 })
}

func TestSourceMessageThatCannotBeConvertedGoesToFailure(t *testing.T) {
	r := newRig(t)
	server, conn, out := r.fromSQS("<a/>", "<broken", "<b/>")
	out.Exchange, out.Field, out.Failure = node.BLOBToRVXML, "D", &node.Destination{Queue: "failed"}
	r.startOn(conn, "out", out)
	r.awaitQueue("failed", "<broken")
	r.awaitHeld(2)
	backendtest.Eventually(t, "the source to empty", func() bool { return len(server.Bodies("orders")) == 0 })
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	for want, change := range map[string]func(*node.Settings){
		"certified protocol is unpublished": func(s *node.Settings) { s.Context = "floor" },
		"needs a field":                     func(s *node.Settings) { s.Exchange = node.RVXMLToBLOB },
		"those of an input node":            func(s *node.Settings) { s.Exchange = node.XMLToRVMessage },
		"has no use for it":                 func(s *node.Settings) { s.Field = "D" },
		"need an exchange":                  func(s *node.Settings) { s.Encoding = "UTF-8" },
		"klingon":                           func(s *node.Settings) { s.Exchange, s.Encoding = node.RVMessageToXML, "klingon" },
		"need a limit_policy":               func(s *node.Settings) { s.EventQueue.MaxEvents = 5 },
		"needs max_events":                  func(s *node.Settings) { s.EventQueue.Policy = node.DiscardNew },
		"come back for ever":                func(s *node.Settings) { s.Catch = &node.Destination{Topic: "A.B"} },
	} {
		settings := listener(node.ConfirmOnSuccess, "")
		change(&settings)
		if err := settings.Validate(); backend.KindOf(err) != backend.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
