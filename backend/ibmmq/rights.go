package ibmmq

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/rest"
	"qdesk/backend/ibmmq/transport"
)

// trial gathers the verdicts on a login's rights. The first verdict on a right stands.
type trial struct {
	*administration
	grants []backend.Grant
	// failure is one that says nothing of a right, such as a lost connection.
	failure error
}

func (t *trial) give(verdict backend.Verdict, detail string, rights ...backend.Right) {
	for _, right := range rights {
		if !t.decided(right) {
			t.grants = append(t.grants, backend.Grant{Right: right, Verdict: verdict, Detail: detail})
		}
	}
}

func (t *trial) decided(right backend.Right) bool {
	return slices.ContainsFunc(t.grants, func(grant backend.Grant) bool { return grant.Right == right })
}

// judge gives the verdict of an attempt. Tried says what that was, and needs what a refused login lacks.
func (t *trial) judge(err error, tried, needs string, rights ...backend.Right) {
	switch kind := backend.KindOf(err); {
	case err == nil:
		t.give(backend.Allowed, tried, rights...)
	case kind == backend.Partial:
		t.give(backend.Allowed, tried+"; but "+err.Error(), rights...)
	case kind == backend.Denied && t.transport.Bars(err):
		t.give(backend.Refused, "needs "+needs, rights...)
	case kind == backend.Denied, kind == backend.Unreachable, kind == backend.Unknown:
		t.failure = err
	default:
		t.give(backend.NotKnown, err.Error(), rights...)
	}
}

// TryRights implements [backend.RightsTester]. It runs DISPLAY commands and opens a queue, and takes and puts nothing.
func (a *administration) TryRights(ctx context.Context, queue string) ([]backend.Grant, error) {
	t := &trial{administration: a}
	_, commandErr := a.transport.Run(ctx, display("qmgr", ""))
	if commandErr != nil && !a.transport.Bars(commandErr) {
		return nil, commandErr
	}
	for _, grant := range a.transport.RoleGrants(ctx) {
		t.give(grant.Verdict, grant.Detail, grant.Right)
	}
	isNamed := queue != ""
	if commandErr != nil {
		t.refuseCommands(commandErr)
	} else {
		queue = cmp.Or(queue, t.tryCommands(ctx))
	}
	if queue != "" {
		t.tryQueue(ctx, queue, isNamed)
	}
	t.give(backend.NotKnown, "name a queue with --queue", backend.MayInquire, backend.MayBrowse,
		backend.MayPut, backend.MayGet)
	t.give(backend.NotKnown, "+clr cannot be tried without a change", backend.MayPurge)
	t.give(backend.NotKnown, "+chg cannot be tried without a change", backend.MayAdminister)
	t.give(backend.NotKnown, "+pub is given topic by topic", backend.MayPublish)
	t.give(backend.NotKnown, "+sub is given topic by topic", backend.MayTail)
	// Where nothing answered as MQ, the address is more likely wrong than the commands switched off.
	worked := slices.ContainsFunc(t.grants, func(grant backend.Grant) bool { return grant.Verdict == backend.Allowed })
	if backend.KindOf(commandErr) == backend.Failed && !worked {
		return nil, commandErr
	}
	return t.grants, t.failure
}

// refuseCommands gives the verdict on all that takes a command.
func (t *trial) refuseCommands(err error) {
	looks := []backend.Right{backend.MayCommand, backend.MayList, backend.MayListTopics}
	changes := []backend.Right{backend.MayPurge, backend.MayAdminister}
	if t.overREST() {
		t.judge(err, "", "the role MQWebAdminRO or MQWebAdmin", looks...)
		t.judge(err, "", "the role MQWebAdmin", append(changes, backend.MayTail)...)
		return
	}
	t.judge(err, "", "+put on SYSTEM.ADMIN.COMMAND.QUEUE, and +get +dsp on SYSTEM.DEFAULT.MODEL.QUEUE",
		slices.Concat(looks, changes)...)
}

func (t *trial) overREST() bool {
	_, is := t.transport.(*rest.Client)
	return is
}

// tryCommands returns a local queue to try the other rights on, or "".
func (t *trial) tryCommands(ctx context.Context) string {
	t.give(backend.Allowed, "commands reach the queue manager; each needs its own authority", backend.MayCommand)
	_, err := t.list(ctx, "list the topics", display("topic", "*"))
	t.judge(err, "listed the topics", "+dsp on the topics", backend.MayListTopics)
	queues, err := t.list(ctx, "list the queues", display("queue", "*"))
	t.judge(err, "listed the queues", "+dsp on the queues", backend.MayList)
	for _, definition := range queues {
		if name := text(definition, "queue"); typeOf(definition) == localType && !isSystemName(name) &&
			text(definition, "usage") != "XMITQ" {
			return name
		}
	}
	return ""
}

func (t *trial) tryQueue(ctx context.Context, name string, isNamed bool) {
	name = strings.TrimSuffix(name, "@"+t.manager)
	definition, err := t.findQueue(ctx, name)
	if definition == nil {
		t.failure = err
		return
	}
	tried := "tried on " + name
	t.judge(err, tried, "+dsp on "+name+" and the right to run commands or, over a client connection, +inq on it",
		backend.MayInquire)
	if transport.IsModel(definition) {
		t.give(backend.NotKnown, name+" is a model queue", backend.MayBrowse, backend.MayPut, backend.MayGet)
		return
	}
	if !t.decided(backend.MayPut) {
		if err := t.transport.TryPut(ctx, name); errors.Is(err, transport.ErrUntried) {
			t.give(backend.NotKnown, "REST cannot try +put without putting", backend.MayPut)
		} else {
			t.judge(err, tried, "+put on "+name, backend.MayPut)
		}
	}
	if t.decided(backend.MayBrowse) {
		return
	}
	isEmpty, err := t.transport.TryBrowse(ctx, name)
	if backend.KindOf(err) == backend.NotFound && typeOf(definition) == "" &&
		!definition.Get(transport.ElsewhereKey).Known() {
		t.failure = err
	}
	t.judge(err, tried, "+browse on "+name, backend.MayBrowse)
	if err != nil && t.overREST() { // where a get starts with a browse
		t.judge(err, tried, "+browse and +get on "+name, backend.MayGet)
	}
	// To open a queue for input keeps out an exclusive reader for a moment, and to close it can fire its trigger.
	untriggered := text(definition, "trigger") == "NO" || definition.Get("notrigger").Known()
	switch {
	case !isNamed || t.decided(backend.MayGet):
	case isEmpty || untriggered:
		t.judge(t.transport.TryGet(ctx, name), tried, "+get on "+name, backend.MayGet)
	default:
		t.give(backend.NotKnown, "trying +get could fire a trigger of "+name, backend.MayGet)
	}
}
