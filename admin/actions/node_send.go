package actions

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/subject"
)

// sentOnSubject is a message that a node has sent. A reliable one has no number.
type sentOnSubject struct {
	Subject string        `json:"subject"`
	Seqno   backend.Count `json:"seqno"`
	Line    int           `json:"line,omitempty"`
}

var sentOnSubjectLayout = admin.Layout[sentOnSubject]{
	{Title: "LINE", Cell: func(s sentOnSubject) string { return strconv.Itoa(s.Line) }},
	{Title: "SUBJECT", Cell: func(s sentOnSubject) string { return s.Subject }},
	{Title: "SEQNO", Cell: func(s sentOnSubject) string { return admin.CountCell(s.Seqno) }},
}

var nodeSend = &admin.Action{
	Command: "node send", Label: "send", Key: "p", On: []admin.ObjectKind{admin.OnNode, admin.OnSubject},
	Summary: "Send a message through a running output node",
	Help: "A certified message's number is printed only once it is in the ledger. Nothing is ever sent twice: " +
		"if the node or the engine dies first, the exit code is 9, and the messages after the last one printed may or may not be stored.",
	Examples: []string{
		`node send orders-out '{"id": 7}' --attr region=eu`,
		"node send orders-out --subject ORDERS.CANCELLED --lines - < cancelled.jsonl",
	},
	Params: []admin.Param{
		nodeParam, bodyParam, {Name: "subject", Help: "send on this subject instead of the node's"}, attrParam, fileParam, linesParam,
	},
	Streams:   true,
	Available: nodeIs(isOutput, running),
	Plan:      planNodeSend,
}

func planNodeSend(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	draft, err := newDraft(call)
	if err != nil {
		return admin.Plan{}, err
	}
	if call.Args.Has("subject") {
		if err := subject.ValidateLiteral(call.Args.Text("subject")); err != nil {
			return admin.Plan{}, backend.Errorf(backend.Invalid, "%w", err)
		}
	}
	client, status, err := askRunningNode(ctx, call, isOutput)
	name, on := status.Name, cmp.Or(call.Args.Text("subject"), status.Subject)
	to := outlet[sentOnSubject]{
		draft: draft, name: on, layout: sentOnSubjectLayout,
		send: func(ctx context.Context, messages []backend.Message) ([]backend.Sent, error) {
			return client.Send(ctx, name, on, messages), nil
		},
		receipt: func(sent backend.Sent, line int) sentOnSubject {
			seqno, err := strconv.ParseInt(sent.Sequence, 10, 64)
			return sentOnSubject{Subject: on, Seqno: backend.Count{N: seqno, Known: err == nil}, Line: line}
		},
	}
	return admin.Plan{
		Targets: nodeTarget(name, backend.Write), Node: name, Effect: fmt.Sprintf("send %s on %s through %s", draft, on, name), Run: to.sendAll,
	}, err
}
