package cli

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend/all"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/messages/content"
	"qdesk/ui/sshd"
	"qdesk/ui/sshd/sshtest"
)

// toyFormat is "TOY:" and then one character for each lane, whose code is the lane's load.
var toyFormat = &content.Format{Name: "toy", Decode: func(c *content.Content) (*content.Node, error) {
	loads, isToy := bytes.CutPrefix(c.Data, []byte("TOY:"))
	if !isToy {
		return nil, nil
	}
	return &content.Node{Kind: content.Object, Len: len(loads), Child: func(i int) content.Node {
		return content.Node{Kind: content.Number, Name: fmt.Sprint("lane", i), Type: "LOAD", Text: fmt.Sprint(loads[i])}
	}}, nil
}}

func TestANewFormatIsReadEverywhere(t *testing.T) {
	t.Parallel()
	key := sshtest.NewKey(t)
	text := fmt.Sprintf("embedded_engine: {fsync: false}\n"+
		"ssh: {listen: '127.0.0.1:0', users: [{name: admin, role: admin, contexts: [local], keys: [%q]}]}", key.Line)
	settings, err := config.Parse(strings.NewReader(text), config.InHome(natstest.Dir(t)), all.Drivers())
	check(t, err)
	running, err := engine.Start(settings.EngineConfig())
	check(t, err)
	core := admin.New(admin.Options{Settings: settings, Actions: actions.Table(all.Drivers()), Formats: []*content.Format{toyFormat}})
	t.Cleanup(func() { check(t, errors.Join(core.Close(), running.Close())) })
	server, err := sshd.Listen(sshd.Options{
		Settings: *settings.SSH, StateDir: t.TempDir(), OnLogin: core.RecordLogin, Log: core.Logger("ssh"),
		Handler: (&invocation{}).remoteHandler(core),
	})
	check(t, err)
	t.Cleanup(func() { check(t, server.Shutdown(context.Background())) })
	h := &host{t: t, address: server.Addr().String(), keys: map[string]sshtest.Key{"admin": key}, clients: map[string]*sshtest.Client{}}

	wrapped := base64.StdEncoding.EncodeToString([]byte("TOY:zzzzzzzzz"))
	h.expect("admin", "queue create orders", "", 0, "")
	for _, body := range []string{"TOY:AB", "TOY:CD", wrapped} {
		h.expect("admin", "queue put orders "+body, "", 0, "")
	}
	for _, c := range []struct{ line, want, not string }{
		{"queue browse orders --grep lane1=66", "{lane0=65 lane1=66}", "lane0=67"},
		{"queue browse orders --jq .lane0==67", "{lane0=67 lane1=68}", "lane0=65"},
		{"queue browse orders --jq '[range(.lane0)]|length==67'", "{lane0=67 lane1=68}", "lane0=65"}, // in a worker
		{"queue browse orders --jq .lane8==122 -o csv", wrapped, "TOY:"},
		{"queue browse orders --jq .lane0==65 -o json", "TOY:AB", "lane0"},
		{"decode --as mq -", "Decoded: toy\n{lane0=69 lane1=70}\n", "lane2"},
		{"decode --as toy -", "lane0: 69\nlane1: 70\n", "TOY:"},
	} {
		if out := h.expect("admin", c.line, "TOY:EF", 0, ""); !strings.Contains(out, c.want) || strings.Contains(out, c.not) {
			t.Errorf("%s printed %q, want %q and no %q", c.line, out, c.want, c.not)
		}
	}
	h.expect("admin", "decode --as toy -", "other", 2, "it does not fit toy")
	h.expect("admin", "decode --as game -", "", 2, "these can be named: toy, tibrv")

	console := h.openQueues("admin")
	console.WaitFor("orders")
	console.Press("enter")
	console.WaitFor("{lane0=67 lane1=68}", "toy", "lane0 LOAD 65")
}
