package rest_test

import (
	"encoding/json"
	"os"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/backend/ibmmq/rest/resttest"
)

func answerWith(t *testing.T, status int, body string) (mqsc.Reply, error) {
	server := start(t)
	server.Inject(resttest.Fault{Status: status, Body: body})
	return connect(t, server).RunText(t.Context(), "DISPLAY QLOCAL(Q)")
}

func wantRows(t *testing.T, reply mqsc.Reply, rows string) {
	t.Helper()
	got, err := json.Marshal(reply.Rows)
	backendtest.Must(t, err, reply.Err("display"))
	want(t, "rows", string(got), rows)
}

func TestRecordedReplies(t *testing.T) {
	browseWith := func(t *testing.T, status int, body string) (backend.Message, error) {
		server := start(t)
		server.Manager.PutText(t, "Q", "one")
		server.Inject(resttest.Fault{Path: "/message", Status: status, Body: body})
		for message, err := range connect(t, server).Browse(t.Context(), "Q") {
			return message, err
		}
		return backend.Message{}, nil
	}
	checks := map[string]func(*testing.T, string){
		"200-json-display-qlocal.json": func(t *testing.T, body string) {
			reply, _ := answerWith(t, 200, body)
			wantRows(t, reply, `[{"curdepth":10,"type":"QLOCAL","queue":"DEV.QUEUE.1"}]`)
		},
		"200-json-unknown-queue.json": func(t *testing.T, body string) {
			reply, _ := answerWith(t, 200, body)
			wantError(t, reply.Err("inquire"), backend.NotFound, "2085", "UNKNOWN_OBJECT_NAME", "FAKE.QUEUE")
		},
		"200-text-define-channel.json": func(t *testing.T, body string) {
			reply, _ := answerWith(t, 200, body)
			want(t, "reply", reply, mqsc.Reply{Text: []string{"AMQ8014I: IBM MQ channel created."}})
		},
		// qdesk never asks for this resource, and must not take it for a command that succeeded.
		"200-v1-queue-all-attributes.json": func(t *testing.T, body string) {
			_, err := answerWith(t, 200, body)
			wantError(t, err, backend.Failed, "url")
		},
		"404-unknown-qmgr.json": func(t *testing.T, body string) {
			_, err := answerWith(t, 404, body)
			wantError(t, err, backend.NotFound, "2058", "testqmgR", "queue_manager")
		},
		"403-browse-not-authorized.json": func(t *testing.T, body string) {
			_, err := browseWith(t, 403, body)
			wantError(t, err, backend.Denied, "2035", "AUTHCDN.REMINDERS.BOQ", "setmqaut")
		},
		"501-browse-unsupported-format.json": func(t *testing.T, body string) {
			message, err := browseWith(t, 501, body)
			backendtest.Must(t, err)
			wantError(t, message.Unreadable, backend.Unsupported, "not text", "native build")
		},
	}
	files, err := os.ReadDir(backendtest.SharedPath(t, "ibm-mq/rest"))
	backendtest.Must(t, err)
	want(t, "recordings", len(files), len(checks))
	for name, check := range checks {
		t.Run(name, func(t *testing.T) { check(t, string(backendtest.SharedData(t, "ibm-mq/rest/"+name))) })
	}
}

// These replies are our reading of IBM's documentation.
func TestReplyShapes(t *testing.T) {
	item := func(item string) mqsc.Reply {
		reply, err := answerWith(t, 200, `{"overallCompletionCode":0,"commandResponse":[`+item+`]}`)
		backendtest.Must(t, err)
		return reply
	}
	wantRows(t, item(`{"parameters":{"queue":"Q  ","msgage":" ","qtime":" , ","curdepth":"7","names":["A ","B"]}}`),
		`[{"queue":"Q","msgage":null,"qtime":null,"curdepth":7,"names":"A,B"}]`)
	wantRows(t, item(`{"parameters":{"queue":"Q","objects":[{"pid":1},{"pid":2}]}}`), `[{"queue":"Q","pid":1},{"queue":"Q","pid":2}]`)
	wantRows(t, item(`{"text":["CSQN205I COUNT= 3, RETURN=00000000, REASON=00000000","CSQM401I ]MQ1 QUEUE(Q) CURDEPTH(4)",
		"CSQ9022I ]MQ1 CSQMDRTS ' DISPLAY QUEUE' NORMAL COMPLETION"]}`), `[{"queue":"Q","curdepth":4}]`)
	failed := item(`{"text":["CSQN205I COUNT= 2, RETURN=0000000C, REASON=00000008","CSQ9023E ]MQ1 CSQMDRTS ' DISPLAY QUEUE' ABNORMAL COMPLETION"]}`)
	wantError(t, failed.Err("display"), backend.Failed, "CSQ9023E")
}
