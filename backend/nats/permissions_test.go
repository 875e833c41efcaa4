package nats_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/store"
)

// loginsOfTheDocs configures the user root, and row0, row1… with the subjects of the manual's table up to that row.
func loginsOfTheDocs() (config string, rows []string) {
	_, table, _ := strings.Cut(string(must(os.ReadFile("../../docs/engine.md"))), "| For | Publish | Subscribe |\n|---|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	users := []string{"{user: root, password: pw}"}
	var allowed [2][]string
	for line := range strings.SplitSeq(table, "\n") {
		cells := strings.Split(line, "|")
		for i := range allowed {
			for _, match := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(cells[2+i], -1) {
				allowed[i] = append(allowed[i], "'"+match[1]+"'")
			}
		}
		users = append(users, fmt.Sprintf("{user: row%d, password: pw, permissions: {publish: [%s], subscribe: [%s]}}",
			len(rows), strings.Join(allowed[0], ", "), strings.Join(allowed[1], ", ")))
		rows = append(rows, strings.TrimSpace(cells[1]))
	}
	return plainConfig + "authorization { users: [" + strings.Join(users, "\n") + "] }\n", rows
}

func loginAs(url, user string) nats.Settings {
	return nats.Settings{URL: url, User: user, Password: backend.Secret{Literal: "pw"}}
}

// These are groups of capabilities, of which a row's connection is put together.
type (
	basics interface {
		backend.Conn
		backend.Featured
	}
	looking interface {
		backend.QueueInquirer
		backend.QueueLister
		backend.Browser
	}
	working interface {
		backend.Receiver
		backend.Remover
		backend.Claimer
	}
	messaging interface {
		backend.TopicLister
		backend.TopicAdmin
		backend.Publisher
		backend.Requester
		backend.Tailer
	}
	hosting interface {
		store.LedgerStore
		store.NodeDirectory
		store.Leases
	}
)

// permissionRows give each row's own work to its login. The rest, such as making the queues, is root's.
var permissionRows = map[string]struct {
	capabilities string
	compose      func(login, root *nats.Conn) backend.Conn
}{
	"List, inquire, browse": {"QueueInquirer QueueLister Browser QueueAdmin Sender Receiver", func(login, root *nats.Conn) backend.Conn {
		return struct {
			basics
			looking
			backend.QueueAdmin
			backend.Sender
			backend.Receiver
		}{login, login, root, root, root}
	}},
	"Put, get, move, purge": {"QueueInquirer QueueLister Browser QueueAdmin Sender Receiver Remover Claimer", func(login, root *nats.Conn) backend.Conn {
		return struct {
			basics
			looking
			backend.QueueAdmin
			backend.Sender
			working
		}{login, login, purging{root, login}, login, login}
	}},
	"Create, set, delete, the log": {"QueueInquirer QueueLister Browser QueueAdmin Sealer Sender LogStore", func(login, _ *nats.Conn) backend.Conn {
		return struct {
			basics
			looking
			backend.QueueAdmin
			backend.Sealer
			backend.Sender
			store.LogStore
		}{login, login, login, login, login, login}
	}},
	"Topics": {"TopicLister TopicAdmin Publisher Requester Tailer LossCounter", func(login, _ *nats.Conn) backend.Conn {
		return struct {
			basics
			messaging
		}{login, login}
	}},
	"Nodes and ledgers": {"LedgerStore NodeDirectory Leases", func(login, _ *nats.Conn) backend.Conn {
		return struct {
			basics
			hosting
		}{login, login}
	}},
}

type purging struct {
	backend.QueueAdmin
	login *nats.Conn
}

func (p purging) PurgeQueue(ctx context.Context, name string) error {
	return p.login.PurgeQueue(ctx, name)
}

func TestConformanceWithTheLeastPermissions(t *testing.T) {
	config, rows := loginsOfTheDocs()
	if len(rows) != len(permissionRows) {
		t.Fatalf("the manual has the rows %q", rows)
	}
	onEveryVersion(t, func(t *testing.T, start starter) {
		var group sync.WaitGroup
		defer group.Wait()
		for i, name := range rows {
			run := func(t *testing.T) {
				url, row := start(t, config), permissionRows[name]
				root := userOf(t, loginAs(url, "root")).conn
				backendtest.Run(t, row.capabilities+" Featured", backendtest.Traits{
					Connect: func(t *testing.T) backend.Conn {
						return row.compose(userOf(t, loginAs(url, fmt.Sprint("row", i))).conn, root)
					},
					Settings: nats.Driver.NewSettings(), OrderedAttributes: true, KeepsIDs: true,
				})
			}
			group.Go(func() { t.Run(name, run) })
		}
	})
}

func TestTryingRightsChangesNothing(t *testing.T) {
	config, _ := loginsOfTheDocs()
	onEveryVersion(t, func(t *testing.T, start starter) {
		url := start(t, config)
		root := userOf(t, loginAs(url, "root"))
		root.create("q", nil, "held", "ready")
		root.receive("q", 1)
		state := func() string {
			queue := must(root.conn.InquireQueue(t.Context(), "q"))
			queue.OldestSeconds = backend.Count{}
			return string(must(json.Marshal(queue)))
		}
		before := state()
		for user, want := range map[string]string{
			"row0": "browse inquire list topics",
			"row1": "browse get inquire list purge put remove topics",
			"row3": "administer browse get inquire list purge put remove tail topics",
		} {
			var allowed []string
			for _, grant := range must(nats.Cluster{Conn: userOf(t, loginAs(url, user)).conn}.TryRights(t.Context(), "")) {
				if grant.Verdict == backend.Allowed {
					allowed = append(allowed, string(grant.Right))
				} else if grant.Right == backend.MayPut && !strings.Contains(grant.Detail, `"qdesk.queue.q"`) {
					t.Errorf("%s: %+v does not name the subject", user, grant)
				}
			}
			if got := strings.Join(slices.Sorted(slices.Values(allowed)), " "); got != want {
				t.Errorf("%s may %s, want %s", user, got, want)
			}
		}
		_, err := nats.Cluster{Conn: root.conn}.TryRights(t.Context(), "gone")
		root.refused(err, backend.NotFound, "gone")
		if after := state(); after != before {
			t.Errorf("the queue was\n%s\nand is\n%s", before, after)
		}
		if next := root.receive("q", 2); len(next) != 1 || next[0].ReceiveCount.N != 1 {
			t.Errorf("the next reader got %+v", next)
		}
	})
}

// A call that waited for its answer instead would end as unknown or unreachable.
func TestEveryRefusalNamesItsSubject(t *testing.T) {
	config, _ := loginsOfTheDocs()
	onEveryVersion(t, func(t *testing.T, start starter) {
		url, ctx := start(t, config), t.Context()
		root, u := userOf(t, loginAs(url, "root")), userOf(t, loginAs(url, "row0"))
		root.create("q", nil, "body")
		held := root.receive("q", 1)
		for subject, err := range map[string]error{
			"qdesk.queue.q":      u.send("q", backend.Message{})[0].Err,
			"CONSUMER.MSG.NEXT":  second(u.conn.Receive(ctx, "q", backend.ReceiveOptions{Wait: time.Minute})),
			"$JS.ACK":            u.conn.Confirm(ctx, "q", []string{held[0].Receipt})[0],
			"STREAM.MSG.DELETE":  u.conn.Remove(ctx, "q", held)[0],
			"qdesk.holds":        second(u.conn.Claim(ctx, "q", held, backend.ClaimOptions{})),
			"STREAM.PURGE":       u.conn.PurgeQueue(ctx, "q"),
			"STREAM.CREATE":      second(u.conn.CreateQueue(ctx, "r", nil)),
			`publish to "rv.T"`:  second(u.conn.Publish(ctx, "T", backend.Message{})),
			`subscribe to "rv.T`: second(u.conn.Tail(ctx, "T")),
		} {
			u.refused(err, backend.Denied, subject)
		}
	})
}
