package nodes

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/codec/subject"
	"qdesk/codec/tibrv"
	"qdesk/nodes/node"
)

// sentOnSubject is a message that a node has sent. A reliable one has no number.
type sentOnSubject struct {
	Subject string        `json:"subject"`
	Seqno   backend.Count `json:"seqno"`
	// Context and Ledger say where it was written. Only a certified message is in a ledger.
	Context string               `json:"context"`
	Ledger  backend.OptionalText `json:"ledger"`
	Line    int                  `json:"line,omitempty"`
}

var sentOnSubjectLayout = admin.Layout[sentOnSubject]{
	{Title: "LINE", Cell: func(s sentOnSubject) string { return strconv.Itoa(s.Line) }},
	{Title: "SUBJECT", Cell: func(s sentOnSubject) string { return s.Subject }},
	{Title: "SEQNO", Cell: func(s sentOnSubject) string { return admin.CountCell(s.Seqno) }},
	{Title: "CONTEXT", Cell: func(s sentOnSubject) string { return s.Context }},
	{Title: "LEDGER", Cell: func(s sentOnSubject) string { return string(s.Ledger) }},
}

var timeLimitParam = admin.Param{
	Name: "time-limit", Type: admin.Duration, Advanced: true,
	Help: "expire the message if it is unconfirmed for this long, instead of the node's time_limit",
}

var nodeSend = &admin.Action{
	Command: "node send", Group: admin.Exchange, Label: "send",
	Key: "p", On: []admin.ObjectKind{admin.OnNode, admin.OnSubject},
	Summary: "Send a message through a running output node",
	Help: "A certified message's number is printed only once it is in the ledger. Nothing is ever sent twice: " +
		"if the node or the engine dies first, the exit code is 9, and the messages after the last one printed may or may not be stored.",
	Examples: []string{
		`node send orders-out '{"id": 7}' --attr region=eu`,
		"node send orders-out --subject ORDERS.CANCELLED --lines - < cancelled.jsonl",
	},
	Params: []admin.Param{
		nodeParam, kit.BodyParam,
		{
			Name: "subject", Type: admin.TopicName, Role: admin.Names(admin.OnSubject),
			Help: "send on this subject instead of the node's",
		},
		kit.AttrParam, kit.FileParam, kit.LinesParam,
		{
			Name: "exchange", Choices: outputExchanges(), Advanced: true,
			Help: "convert with this exchange instead of the node's",
		},
		sendFieldParam(), kit.TibrvParam,
		timeLimitParam,
	},
	Streams: true, Global: true,
	Available: nodeIs(isOutput, running),
	Plan:      planNodeSend,
}

func sendFieldParam() admin.Param {
	param := kit.FieldParam
	param.Help += "; beside a body, the name of the field that holds it instead of the node's"
	return param
}

// newSendDraft tells the two uses of --field apart by whether there is a body.
func newSendDraft(call *admin.Call) (draft kit.Draft, override node.Override, err error) {
	override.Exchange = node.Exchange(call.Args.Text("exchange"))
	fields := call.Args[kit.FieldParam.Name]
	if len(fields) == 1 && (call.Args.Has(kit.BodyParam.Name) || call.Args.Has(kit.FileParam.Name)) {
		override.Field, fields = fields[0], nil
	}
	draft, err = kit.NewDraftWithFields(call, fields)
	if err != nil || !draft.IsTibrv() {
		return draft, override, err
	}
	if override != (node.Override{}) {
		return draft, override, backend.Errorf(backend.Invalid,
			"the message is a whole TibrvMsg, so it takes no --exchange, nor a field to be put in")
	}
	// The node gets RvXML, so that it writes the strings in its own encoding.
	return draft, node.Override{Exchange: node.XMLToRVMessage}, nil
}

func asRvXML(body []byte) ([]byte, error) {
	message, err := tibrv.Decode(body)
	if err != nil {
		return nil, err
	}
	return tibrv.Format{}.ToXML(message)
}

func outputExchanges() (names []string) {
	for _, exchange := range node.Exchanges(node.Output) {
		names = append(names, string(exchange))
	}
	return names
}

func planNodeSend(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	draft, override, err := newSendDraft(call)
	if err != nil {
		return admin.Plan{}, err
	}
	if call.Args.Has("subject") {
		if err := subject.ValidateLiteral(call.Args.Text("subject")); err != nil {
			return admin.Plan{}, backend.AsInvalid(err)
		}
	}
	client, status, err := askRunningNode(ctx, call, isOutput)
	err = cmp.Or(err, checkTimeLimit(call, status))
	name, on := status.Name, cmp.Or(call.Args.Text("subject"), status.Subject)
	override.Subject = on
	to := kit.Outlet[sentOnSubject]{
		Draft: draft, Name: on, Layout: sentOnSubjectLayout,
		Send: func(ctx context.Context, messages []backend.Message) (_ []backend.Sent, err error) {
			for i := range messages {
				if draft.IsTibrv() {
					if messages[i].Body, err = asRvXML(messages[i].Body); err != nil {
						return nil, err
					}
				}
				node.LimitTime(&messages[i], call.Args.Duration(timeLimitParam.Name))
			}
			return client.SendAs(ctx, name, override, messages), nil
		},
		Receipt: func(sent backend.Sent, line int) sentOnSubject {
			seqno, err := strconv.ParseInt(sent.Sequence, 10, 64)
			return sentOnSubject{
				Subject: on, Seqno: backend.Count{N: seqno, Known: err == nil},
				Context: status.ContextName(), Ledger: status.CMName, Line: line,
			}
		},
	}
	targets := nodeTarget(name, backend.Write)
	if status.ContextName() != targets[0].Context {
		targets = append(targets, admin.Target{Context: status.ContextName(), Object: on, Danger: backend.Write})
	}
	return admin.Plan{
		Targets: targets, Node: name, Effect: fmt.Sprintf("send %s on %s through %s", draft, on, name), Run: to.SendAll,
	}, err
}

func checkTimeLimit(call *admin.Call, status node.Status) error {
	switch {
	case !call.Args.Has(timeLimitParam.Name):
		return nil
	case !status.HasLedger():
		return backend.Errorf(backend.Invalid, "--time-limit needs a certified node, and %s holds no messages", status.Name)
	case call.Args.Duration(timeLimitParam.Name) <= 0:
		return backend.Errorf(backend.Invalid, "--time-limit must be above 0").
			WithHint("leave it out for the node's time_limit")
	}
	return nil
}
