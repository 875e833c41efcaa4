package actions_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/nodes/certified"
)

// shownMessages is the output of a command line.
type shownMessages struct {
	unwatched
	lines []string
	parts int
}

func (s *shownMessages) Show(result admin.Result) error {
	messages, _ := admin.Items[backend.Message](result)
	for _, message := range messages {
		s.lines = append(s.lines, heldLine(message))
	}
	s.parts++
	return nil
}

func heldLine(m backend.Message) string {
	return fmt.Sprintf("%s:%s=%.8s", m.Details.Get(backend.TopicDetail), m.Sequence, m.Body)
}

type ledgerDesk struct {
	*testing.T
	core *admin.Core
}

func newLedgerDesk(t *testing.T) ledgerDesk {
	d := ledgerDesk{t, coreWith(t, `nodes: {out: {kind: output, subject: A, delivery: certified, cm_name: S, add_listeners: [SLOW]}}`)}
	d.run("node start out")
	return d
}

func (d ledgerDesk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d ledgerDesk) run(lines ...string) {
	d.Helper()
	for _, line := range lines {
		d.check(runLine(d.Context(), d.core, line))
	}
}

func (d ledgerDesk) list(words []string) (*shownMessages, *admin.Prepared) {
	d.Helper()
	action, rest := d.core.Actions().Find(words)
	args, flags, shown := admin.Args{}, pflag.NewFlagSet("", pflag.ContinueOnError), &shownMessages{}
	action.BindFlags(flags, args)
	d.check(flags.Parse(rest))
	d.check(action.BindWords(flags.Args(), args))
	request := admin.Request{Action: action, Caller: admin.LocalCaller(), Args: args, Output: shown, Stdout: io.Discard}
	prepared, err := d.core.Prepare(d.Context(), request)
	d.check(err)
	d.check(prepared.Run(d.Context(), false))
	return shown, prepared
}

func TestWhatAPlanShowsIsWhatLandsInTheTrash(t *testing.T) {
	for line, want := range map[string]string{
		"expireMessages out A 3":     "A:1=a1 A:2=a2 A:3=a3",
		"expireMessages out -B 1":    "-B:1=b1",
		"removeListener out SLOW A":  "A:1=a1 A:2=a2",
		"removeListener out LATE A":  "",
		"disallowListener out SLOW":  "-B:1=b1 -B:2=b2 A:1=a1 A:2=a2",
		"removeListener out SLOW -B": "-B:1=b1 -B:2=b2",
	} {
		t.Run(line, func(t *testing.T) {
			d := newLedgerDesk(t)
			d.run("addListener out SLOW -B", "node send out a1", "node send out a2", "addListener out LATE A", "node send out a3", "node send out a4")
			client, err := d.core.Nodes(t.Context(), admin.LocalCaller())
			d.check(err)
			for _, sent := range client.Send(t.Context(), "out", "-B", []backend.Message{{Body: []byte("b1")}, {Body: []byte("b2")}}) {
				d.check(sent.Err)
			}
			change, err := prepareLine(t.Context(), d.core, admin.LocalCaller(), line)
			d.check(err)
			var shown, trashed []string
			if len(change.Inspect) > 0 {
				listed, _ := d.list(change.Inspect)
				shown = listed.lines
			}
			d.check(change.Run(t.Context(), true))
			entries, err := d.core.TrashEntries(admin.LocalCaller())
			d.check(err)
			for _, entry := range entries {
				for message, err := range d.core.Trash().Messages(entry) {
					d.check(err)
					trashed = append(trashed, heldLine(message))
				}
			}
			if !slices.Equal(shown, trashed) || strings.Join(shown, " ") != want {
				t.Errorf("%v showed %v, and the trash has %v; want %s", change.Inspect, shown, trashed, want)
			}
		})
	}
}

func TestALongLedgerIsListedInOrderInPartsAndInPages(t *testing.T) {
	d := newLedgerDesk(t)
	d.run("addListener out SLOW B")
	client, err := d.core.Nodes(t.Context(), admin.LocalCaller())
	d.check(err)
	var want []string
	for _, subject := range []string{"A", "B"} {
		messages := make([]backend.Message, 600)
		for i := range messages {
			messages[i].Body = fmt.Appendf(nil, "%-4096d", i)
			want = append(want, fmt.Sprintf("%s:%d=%-8d", subject, i+1, i))
		}
		for _, sent := range client.Send(t.Context(), "out", subject, messages) {
			d.check(sent.Err)
		}
	}
	d.run("node stop out")
	backendtest.Eventually(t, "the sender to go", func() bool {
		ledger, err := client.Review(t.Context(), "out", "")
		return err == nil && !ledger.Online
	})
	if shown, _ := d.list(strings.Fields("ledger messages out --grep .")); !slices.Equal(shown.lines, want) || shown.parts < 2 {
		t.Errorf("%d messages came in %d parts, or out of order", len(shown.lines), shown.parts)
	}
	var paged []string
	for after, pages := "0", 0; after != ""; pages++ {
		shown, prepared := d.list(strings.Fields("ledger messages out --limit 400 --after " + after))
		if paged, after = append(paged, shown.lines...), prepared.Rest(); pages == 3 {
			t.Fatal("there is a fourth page")
		}
	}
	if !slices.Equal(paged, want) {
		t.Errorf("the pages have %d messages, or are out of order", len(paged))
	}
	for message, err := range client.Held(t.Context(), "out", certified.Selection{Last: 1}) {
		if err != nil || message.SentAt.IsZero() {
			t.Errorf("a held message was sent at %v: %v", message.SentAt, err)
		}
	}
}
