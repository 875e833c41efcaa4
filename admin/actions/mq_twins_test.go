package actions_test

import (
	"slices"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions/find"
	"qdesk/backend"
	"qdesk/codec/mq"
)

var sharedID = mq.ID{7}

// putTwins puts messages with one id on A. Their correlation ids differ, so that REST can reach each.
func (m *queueManager) putTwins(bodies ...string) {
	for _, body := range bodies {
		md := mq.NewDescriptor()
		md.Format, md.MsgID = mq.FormatString, sharedID
		copy(md.CorrelID[:], body)
		m.Put(m.t, "A", md, []byte(body))
	}
}

// idsSeen notes the ids that an action shows.
type idsSeen struct {
	*queueManager
	ids []string
}

func (s *idsSeen) Show(result admin.Result) error {
	messages, _ := admin.Items[backend.Message](result)
	matches, _ := admin.Items[find.Match](result)
	for _, match := range matches {
		messages = append(messages, match.Message)
	}
	for _, message := range messages {
		s.ids = append(s.ids, message.ID)
	}
	return nil
}

func (m *queueManager) idsShown(context, command string, args admin.Args) []string {
	m.t.Helper()
	action, _ := m.core.Actions().Find(strings.Fields(command))
	seen := &idsSeen{queueManager: m}
	prepared, err := m.core.Prepare(m.t.Context(), admin.Request{
		Action: action, Caller: admin.LocalCaller(), Context: context, Args: args, Output: seen,
	})
	m.expect(err, "")
	m.expect(prepared.Run(m.t.Context(), true), "")
	return seen.ids
}

func (m *queueManager) idsOnA(context string) []string {
	return m.idsShown(context, "queue browse", admin.Args{"queue": {"A"}})
}

func (m *queueManager) wantOnA(want ...string) {
	m.t.Helper()
	if got := m.Bodies(m.t, "A"); !slices.Equal(got, want) {
		m.t.Errorf("A has %q, want %q", got, want)
	}
}

func overBothTransports(t *testing.T, test func(m *queueManager, context string)) {
	for _, context := range []string{"mqi", "rest"} {
		t.Run(context, func(t *testing.T) { test(newQueueManager(t), context) })
	}
}

func TestTheTwinThatAFilterShowedIsTheOneTaken(t *testing.T) {
	for _, words := range [][]string{
		{"queue", "delete-messages", "A"},
		{"queue", "move", "A", "B", "lossy=true"},
		{"queue", "edit", "A", "to=B"},
	} {
		overBothTransports(t, func(m *queueManager, context string) {
			m.putTwins("first", "second", "third")
			ids := m.idsShown(context, "queue browse", admin.Args{"queue": {"A"}, "grep": {"second"}})
			m.expect(m.run(context, append(slices.Clone(words), "id="+ids[0])...), "")
			m.wantOnA("first", "third")
		})
	}
}

func TestATwinKeepsItsIDWhenTheOthersHaveGone(t *testing.T) {
	overBothTransports(t, func(m *queueManager, context string) {
		m.putTwins("first", "second")
		ids := m.idsOnA(context)
		m.expect(m.run(context, "queue", "delete-messages", "A", ids[0]), "")
		m.expect(m.run(context, "queue", "delete-messages", "A", ids[0]), backend.NotFound)
		m.wantOnA("second")
		m.expect(m.run(context, "queue", "delete-messages", "A", ids[1]), "")
		m.wantOnA()
	})
}

func TestAnIDThatTwinsShareFindsThemAllAndTakesNone(t *testing.T) {
	overBothTransports(t, func(m *queueManager, context string) {
		other := m.PutText(m.t, "A", "other")[0].String()
		m.putTwins("first")
		m.PutText(m.t, "A", slices.Repeat([]string{"between"}, 250)...)
		m.putTwins("second")
		m.expect(m.run(context, "queue", "delete-messages", "A", other, sharedID.String()), backend.Invalid)
		m.expect(m.run(context, "queue", "edit", "A", sharedID.String(), "new"), backend.Invalid)
		found := m.idsShown(context, "find", admin.Args{"text": {sharedID.String()}, "queues": {"A"}})
		if len(found) != 2 {
			m.t.Fatalf("found %q", found)
		}
		m.expect(m.run(context, "queue", "delete-messages", "A", other, found[1]), "")
		if left := m.Bodies(m.t, "A"); len(left) != 251 || left[0] != "first" {
			m.t.Errorf("%d are left, the first %q", len(left), left[0])
		}
	})
}

func TestEachIDOfExactCopiesTakesOne(t *testing.T) {
	m := newQueueManager(t)
	md := mq.NewDescriptor()
	md.Format, md.MsgID = mq.FormatString, sharedID
	m.Put(t, "B", md, []byte("copy"))
	for range 4 {
		m.expect(m.run("mqi", "queue", "copy", "B", "A"), "")
	}
	m.PutText(t, "A", "other")
	ids := m.idsOnA("mqi")
	m.expect(m.run("mqi", "queue", "delete-messages", "A", ids[1], ids[4]), "")
	m.wantOnA("copy", "copy", "copy")
	m.expect(m.run("mqi", "queue", "delete-messages", "A", ids[0], ids[3]), "")
	m.wantOnA("copy")
}

func TestATwinThatRESTCannotReachIsRefused(t *testing.T) {
	m := newQueueManager(t)
	m.putTwins("same", "same")
	err := m.run("rest", "queue", "delete-messages", "A", m.idsOnA("rest")[1])
	if err == nil || !strings.Contains(err.Error(), "an earlier message has the same id") {
		t.Errorf("got %v", err)
	}
	m.wantOnA("same", "same")
}
