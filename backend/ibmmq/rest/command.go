package rest

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/codec/mq"
)

const completionFailed = 2

type commandRequest struct {
	Type       string         `json:"type"`
	Command    string         `json:"command,omitempty"`
	Qualifier  string         `json:"qualifier,omitempty"`
	Name       string         `json:"name,omitempty"`
	Parameters backend.Fields `json:"parameters,omitempty"`
	// ResponseParameters is only ever "all": mqweb refuses some names that MQ has.
	ResponseParameters []string `json:"responseParameters,omitempty"`
}

type commandReply struct {
	Items      []commandItem `json:"commandResponse"`
	Completion *int          `json:"overallCompletionCode"`
	Reason     mq.Reason     `json:"overallReasonCode"`
}

type commandItem struct {
	Completion int            `json:"completionCode"`
	Reason     mq.Reason      `json:"reasonCode"`
	Parameters backend.Fields `json:"parameters"`
	Message    []string       `json:"message"`
	Text       []string       `json:"text"`
}

// Run sends the command as JSON, in which no value needs quoting.
func (c *Client) Run(ctx context.Context, command mqsc.Command) (mqsc.Reply, error) {
	return c.run(ctx, command, false)
}

func (c *Client) run(ctx context.Context, command mqsc.Command, once bool) (mqsc.Reply, error) {
	if err := command.Validate(); err != nil {
		return mqsc.Reply{}, err
	}
	body := commandRequest{Type: "runCommandJSON", Command: command.Verb, Qualifier: command.Qualifier, Name: command.Name}
	for _, param := range command.Params {
		body.Parameters.Add(param.Key, jsonValue(param))
	}
	if command.IsDisplay() {
		body.ResponseParameters = []string{"all"}
	}
	what := strings.TrimSpace(command.Verb + " " + command.Qualifier + " " + command.Name)
	return c.command(ctx, request{what: what, changes: !command.IsDisplay(), once: once}, body)
}

func jsonValue(param mqsc.Param) backend.Value {
	switch param.Kind {
	case mqsc.Number:
		n, _ := strconv.ParseInt(param.Value, 10, 32) // Validate has checked it
		return backend.Int(n)
	case mqsc.Flag:
		return backend.Text("yes")
	}
	return backend.Text(param.Value)
}

// RunText sends a command as it was typed.
func (c *Client) RunText(ctx context.Context, text string) (mqsc.Reply, error) {
	body := commandRequest{Type: "runCommand", Parameters: backend.Fields{{Name: "command", Value: backend.Text(text)}}}
	return c.command(ctx, request{what: "run the MQSC command", changes: !mqsc.IsDisplayText(text)}, body)
}

func (c *Client) command(ctx context.Context, r request, body commandRequest) (mqsc.Reply, error) {
	r.method = http.MethodPost
	r.path = "/admin/action/qmgr/" + escapeDots(c.config.QueueManager) + "/mqsc"
	r.contentType = jsonType
	r.body, _ = json.Marshal(body) // strings and Fields always encode
	r.finish = func(out *http.Request, _ int32) error {
		if c.config.Gateway != "" {
			out.Header.Set("ibm-mq-rest-gateway-qmgr", c.config.Gateway)
		}
		return nil
	}
	reply, err := c.do(ctx, r)
	if err != nil {
		return mqsc.Reply{}, err
	}
	var decoded commandReply
	if json.Unmarshal(reply.body, &decoded) != nil || decoded.Completion == nil {
		return mqsc.Reply{}, c.strangeReply(r, reply)
	}
	return decoded.reply(), nil
}

// reply gathers the items. A command that failed comes as HTTP 200 too.
func (r commandReply) reply() mqsc.Reply {
	var reply mqsc.Reply
	var printed []string
	for _, item := range r.Items {
		lines := slices.Concat(item.Text, item.Message)
		reply.Text, printed = append(reply.Text, lines...), append(printed, item.Text...)
		if item.Completion == completionFailed {
			reply.Failures = append(reply.Failures, mqsc.Failure{Reason: item.Reason, Message: clip(strings.Join(lines, " "))})
		} else if len(item.Parameters) > 0 {
			reply.Rows = append(reply.Rows, rowsOf(item.Parameters)...)
		}
	}
	parsed := mqsc.ParseText(printed)
	reply.Rows = append(reply.Rows, parsed.Rows...)
	if len(reply.Failures) == 0 {
		reply.Failures = parsed.Failures // z/OS may tell of a failure only in its text
	}
	if len(reply.Failures) == 0 && *r.Completion == completionFailed {
		reply.Failures = []mqsc.Failure{{Reason: r.Reason, Message: clip(strings.Join(reply.Text, " "))}}
	}
	isWrapper := func(f mqsc.Failure) bool { return f.Reason == mq.ReasonCommandFailed }
	if own := slices.DeleteFunc(slices.Clone(reply.Failures), isWrapper); len(own) > 0 {
		reply.Failures = own
	}
	return reply
}

// rowsOf gives one row, or one for each handle where they are nested under the keys that they share.
func rowsOf(parameters backend.Fields) []backend.Fields {
	var nested []backend.Fields
	objects := parameters.Get("objects")
	if !objects.IsDocument() || json.Unmarshal([]byte(objects.String()), &nested) != nil {
		return []backend.Fields{tidy(parameters)}
	}
	for i, object := range nested {
		shared := slices.DeleteFunc(slices.Clone(parameters), func(f backend.Field) bool {
			return f.Name == "objects" || object.Get(f.Name).Known()
		})
		nested[i] = tidy(append(shared, object...))
	}
	return nested
}

// tidy gives a row the form that a text reply has: no padding, blanks unknown, lists joined by commas.
func tidy(row backend.Fields) backend.Fields {
	for i, field := range row {
		name, value := strings.ToLower(field.Name), field.Value
		var list []backend.Value
		if value.IsDocument() && json.Unmarshal([]byte(value.String()), &list) == nil {
			texts := make([]string, len(list))
			for j, item := range list {
				texts[j] = strings.TrimSpace(item.String())
			}
			value = backend.Text(strings.Join(texts, ","))
		}
		if raw, _ := value.MarshalJSON(); raw[0] == '"' {
			value = mqsc.ParseValue(value.String())
		}
		row[i] = backend.Field{Name: name, Value: value}
	}
	return row
}

// change runs a command that has no rows to give, and makes an error of its refusal.
func (c *Client) change(ctx context.Context, verb, qualifier, name string, params ...mqsc.Param) error {
	reply, err := c.Run(ctx, mqsc.Command{Verb: verb, Qualifier: qualifier, Name: name, Params: params})
	if err != nil {
		return err
	}
	return reply.Err(verb + " " + qualifier + " " + name)
}
