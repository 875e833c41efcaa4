package mqtest

import (
	"fmt"
	"slices"
	"strings"

	"qdesk/backend/ibmmq/mqsc"
	"qdesk/codec/mq"
)

// Item is the part of a command's answer that is about one object, as runmqsc prints it.
type Item struct {
	// Reason is zero unless the item is a refusal.
	Reason mq.Reason
	Lines  []string
}

// Answer is RunText with the answer left as one item an object, for a server that wraps each.
func (m *QueueManager) Answer(user, text string) []Item {
	defer m.lock()()
	return m.answer(user, text)
}

func (m *QueueManager) answer(user, text string) []Item {
	m.commands = append(m.commands, text)
	if m.stopped {
		return refuse(managerNotAvailable, "AMQ8146E: IBM MQ queue manager not available.")
	}
	if command, err := mqsc.ParseCommand(text); err == nil && m.deniesCommand(user, command) {
		return refuse(notAuthorized, "AMQ8135E: Not authorized.")
	}
	return m.interpretText(text)
}

// RunText runs a command written as MQSC.
func (m *QueueManager) RunText(text string) (reply mqsc.Reply) {
	for _, item := range m.Answer(defaultUser, text) {
		reply.Text = append(reply.Text, item.Lines...)
		if item.Reason != 0 {
			reply.Failures = append(reply.Failures, mqsc.Failure{Reason: item.Reason, Message: strings.Join(item.Lines, " ")})
		} else {
			reply.Rows = append(reply.Rows, mqsc.ParseText(item.Lines).Rows...)
		}
	}
	return reply
}

type request struct{ mqsc.Command }

func (r request) param(key string) (value string, given bool) {
	if i := slices.IndexFunc(r.Params, func(p mqsc.Param) bool { return p.Key == key }); i >= 0 {
		return r.Params[i].Value, true
	}
	return "", false
}

func (r request) word(key string) string {
	value, _ := r.param(key)
	return strings.ToUpper(value)
}

func (r request) has(key string) bool {
	_, given := r.param(key)
	return given
}

func (m *QueueManager) interpretText(text string) []Item {
	command, err := mqsc.ParseCommand(text)
	if err != nil {
		return badSyntax(err.Error())
	}
	r := request{command}
	switch r.Verb + " " + r.Qualifier {
	case "alter qmgr":
		return orElse(r.apply(m.attrs), done("AMQ8005I: IBM MQ queue manager changed."))
	case "ping qmgr":
		return done("AMQ8415I: Ping IBM MQ Queue Manager command complete.")
	case "start channel", "stop channel", "ping channel":
		return m.controlChannel(r)
	case "clear qlocal":
		return m.change(r, m.clear)
	}
	switch _, definable := nouns[familyOf(r.Qualifier)]; {
	case r.Verb == "display":
		return m.display(r)
	case !definable || defaults[r.Qualifier] == nil || r.Qualifier == "qmgr":
	case r.Verb == "define":
		return m.define(r)
	case r.Verb == "alter":
		return m.change(r, m.alter)
	case r.Verb == "delete":
		return m.change(r, m.delete)
	}
	return badSyntax(r.Verb + " " + r.Qualifier)
}

func done(line string) []Item { return []Item{{Lines: []string{line}}} }

func refuse(reason mq.Reason, format string, args ...any) []Item {
	return []Item{{Reason: reason, Lines: []string{fmt.Sprintf(format, args...)}}}
}

func badSyntax(segment string) []Item {
	return []Item{{
		syntaxError,
		[]string{"AMQ8405I: Syntax error detected at or near end of command segment below:-", strings.ToUpper(segment)},
	}}
}

func notFound(family, name string) []Item {
	return refuse(pick(family == "sub", noSubscription, unknownObject), "AMQ8147E: IBM MQ object %s not found.", name)
}

func damaged() []Item { return refuse(objectDamaged, "AMQ8149S: IBM MQ object damaged.") }

func inUse() []Item { return refuse(objectInUse, "AMQ8148E: IBM MQ object in use.") }

func orElse(items, otherwise []Item) []Item {
	if len(items) == 0 {
		return otherwise
	}
	return items
}
