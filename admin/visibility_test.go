package admin

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"qdesk/admin/audit"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
)

func TestContextsBoundWhatAUserSees(t *testing.T) {
	settings, err := config.Parse(strings.NewReader(`
contexts:
  prod: {type: aws, region: eu-west-1, endpoint: "http://127.0.0.1:1", key_id: test, secret: test}
nodes:
  ours: {kind: input, subject: A, to: {queue: a}}
  theirs: {kind: input, subject: B, to: {context: prod, queue: b}}
`), config.InHome(natstest.Dir(t)), all.Drivers())
	if err != nil {
		t.Fatal(err)
	}
	server, err := engine.Start(settings.EngineConfig())
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	core := New(Options{Settings: settings})
	defer core.Close()
	boss, limited := Caller{User: "boss", Role: Admin}, Caller{User: "oncall", Role: Operator, Contexts: []string{config.Local}}

	core.RecordLogin("stranger", "127.0.0.1:9", errors.New("unknown key"))
	here, there := Target{Context: config.Local, Danger: backend.Write}, Target{Context: "prod", Danger: backend.Write}
	for _, targets := range [][]Target{{there}, {here, there}, {here}} {
		if _, err := attempt(t, core, boss, nil, true, targets...); err != nil {
			t.Fatal(err)
		}
	}
	sees := func(caller Caller) string {
		records, _ := core.ReadAudit(caller, audit.Query{Last: 100, Match: func(audit.Record) bool { return true }})
		entries := 0
		for batch := range core.ReadLog(t.Context(), caller, store.LogQuery{}) {
			entries += len(batch.Entries)
		}
		client, _ := core.Nodes(t.Context(), caller)
		nodes, _ := client.List(t.Context())
		_, hidden := client.Status(t.Context(), "theirs")
		return fmt.Sprintf("%d records, %d entries, %d nodes, %q", len(records), entries, len(nodes), backend.KindOf(hidden))
	}
	backendtest.Eventually(t, "everything for an admin", func() bool { return sees(boss) == `7 records, 7 entries, 2 nodes, ""` })
	if got, want := sees(limited), `2 records, 2 entries, 1 nodes, "not_found"`; got != want {
		t.Errorf("a limited user sees %s, want %s", got, want)
	}
}

func TestRefusedLoginsArePacedAndCounted(t *testing.T) {
	var refused refusedLogins
	start, admitted := time.Now(), 0
	for range 100 {
		if ok, _ := refused.admit(start); ok {
			admitted++
		}
	}
	if ok, missed := refused.admit(start.Add(time.Minute)); admitted != refusalsAMinute || !ok || missed != 80 {
		t.Errorf("%d admitted, then %t with %d missed", admitted, ok, missed)
	}
}
