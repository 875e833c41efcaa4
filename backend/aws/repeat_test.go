package aws

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
)

func TestASendThatMayBeThereTwiceIsMarked(t *testing.T) {
	lost, none := awstest.LoseReply(), awstest.Fault{}
	for name, c := range map[string]struct {
		queue  string
		faults []awstest.Fault
		want   []bool
		stored int
	}{
		"alone":                   {"q", []awstest.Fault{lost}, []bool{true}, 2},
		"the second batch":        {"q", []awstest.Fault{none, lost}, append(make([]bool, 10), true, true), 14},
		"server error":            {"q", []awstest.Fault{awstest.Fail(500, "InternalError")}, []bool{true, true}, 2},
		"lost, then failed entry": {"q", []awstest.Fault{lost, awstest.FailEntries(1)}, []bool{true, true}, 4},
		"failed entry, then lost": {"q", []awstest.Fault{awstest.FailEntries(1), lost}, []bool{false, true}, 3},
		"throttled":               {"q", []awstest.Fault{awstest.Fail(400, "Throttled")}, []bool{false, false}, 2},
		"deduplicated":            {"q.fifo", []awstest.Fault{lost}, []bool{false, false}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, op := awstest.Start(t), "SendMessageBatch"
			server.CreateQueue(c.queue, nil)
			if len(c.want) == 1 {
				op = "SendMessage"
			}
			for i, fault := range c.faults {
				server.Inject(awstest.Nth(op, i+1, fault))
			}
			messages := make([]backend.Message, len(c.want))
			for i := range messages {
				messages[i] = backend.Message{Body: []byte("x"), GroupID: "g", DedupID: fmt.Sprint(i)}
			}
			sent, err := open(t, strictSettings(server)).Send(t.Context(), c.queue, messages)
			must(t, err)
			var got []bool
			for _, outcome := range sent {
				must(t, outcome.Err)
				got = append(got, outcome.Repeated)
			}
			if stored := server.Messages(c.queue); !slices.Equal(got, c.want) || len(stored) != c.stored || stored[0].GroupID != "g" {
				t.Errorf("marked %v with %d stored, want %v with %d in their group", got, len(stored), c.want, c.stored)
			}
		})
	}
}

func TestAnEntryRefusedAfterALostReplyIsUnknown(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("q", nil)
	server.Inject(awstest.Nth("SendMessageBatch", 1, awstest.LoseReply()))
	server.Inject(awstest.Nth("SendMessageBatch", 2, awstest.RefuseEntries(1)))
	sent, err := open(t, strictSettings(server)).Send(t.Context(), "q", texts("a", "b"))
	must(t, err)
	wantKinds(t, sent, "", backend.Unknown)
}

func TestDeduplicationProtectsOnlyWithinItsWindow(t *testing.T) {
	late := exchange{began: time.Now().Add(-dedupWindow)}
	late.effective.Store(2)
	if !late.repeated(true) {
		t.Error("a try after the window counts as deduplicated")
	}
}

func TestAPublishKeepsAllThatItDoesNotSayItDrops(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateTopic("news", nil)
	c := open(t, strictSettings(server))
	tail, err := c.Tail(t.Context(), "news")
	must(t, err)
	defer func() { must(t, tail.Close()) }()
	message := backend.Message{Body: []byte("x"), GroupID: "g", Attributes: []backend.Attribute{backend.TextAttribute("a", "b")}}
	message.Details.Add(backend.TraceHeaderDetail, backend.Text("Root=1-5759e988-bd862e3fe1be46a994272793"))
	must(t, errorOf(c.Publish(t.Context(), "news", message)))
	got, err := tail.Next(t.Context())
	must(t, err)
	if got.Parts() != message.Parts() || got.Parts() != backend.AllParts&^c.Features().Drops.Topic {
		t.Errorf("%s arrived, and the driver says that it drops the %s", got.Parts(), c.Features().Drops.Topic)
	}

	message.Details = backend.Fields{{Name: backend.TraceHeaderDetail, Value: backend.Text("Root=1\nOther: header")}}
	wantError(t, errorOf(c.Publish(t.Context(), "news", message)), backend.Invalid, "control character")
}
