package config_test

import (
	"strings"
	"testing"

	"qdesk/admin/config"
	"qdesk/backend/all"
)

func TestOverridesThatAreUnsafeOrWouldLoopAreRefused(t *testing.T) {
	const out = "out: {kind: output, subject: REST, from: {queue: q}, failure: {queue: bad}, overrides: "
	const orders = out + "{subjects: [ORDERS.>]}}, "
	for nodes, want := range map[string]string{
		out + "{subjects: ['>']}}":                                                    "any application",
		out + "{subjects: ['*.NEW']}}":                                                "any application",
		out + "{subjects: [_RV.>]}}":                                                  "reserved",
		out + "{subjects: [A..B]}}":                                                   "empty element",
		out + "{exchanges: [RVMessageToXML]}}":                                        "is not one of",
		out + "{fields: ['']}}":                                                       "cannot name a field",
		out + "{subjects: [_INBOX.>], exchanges: [blobtorvxml], fields: [F]}}":        "",
		"out: {kind: output, subject: A, from: {queue: q}, overrides: {fields: [F]}}": "a failure destination",
		"in: {kind: input, subject: A, to: {queue: q}, overrides: {fields: [F]}}":     "a key of output nodes",

		orders + "in: {kind: input, subject: '*.EU', to: {queue: q}}":                 "ORDERS.EU would come back for ever",
		orders + "in: {kind: input, subject: PRICES.>, to: {queue: q}}":               "",
		orders + "in: {kind: input, subject: ORDERS.>, to: {queue: other}}":           "",
		orders + "in: {kind: input, context: far, subject: ORDERS.>, to: {queue: q}}": "",
		orders + "in: {kind: input, subject: ORDERS.>, to: {queue: r}}, " +
			"mover: {kind: receive, from: {queue: r}, to: {queue: q}}": "in → mover → out → in",
		orders + "in: {kind: input, context: far, subject: ORDERS.>, to: {queue: q}}, " +
			"back-in: {kind: input, subject: ORDERS.US.>, to: {queue: r}}, " +
			"back: {kind: output, context: far, subject: X, from: {queue: r}, failure: {queue: bad}, overrides: {subjects: [ORDERS.>]}}": "ORDERS.US.> would come back",
	} {
		text := `{contexts: {far: {type: rv, daemon: "tcp:127.0.0.1:1"}}, nodes: {` + nodes + "}}"
		_, err := config.Parse(strings.NewReader(text), config.InHome(t.TempDir()), all.Drivers())
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", nodes, err, want)
		}
	}
}
