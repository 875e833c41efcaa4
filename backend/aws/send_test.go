package aws

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"qdesk/backend"
)

func wantKinds(t *testing.T, sent []backend.Sent, want ...backend.Kind) {
	t.Helper()
	var got []backend.Kind
	for _, outcome := range sent {
		got = append(got, backend.KindOf(outcome.Err))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("outcomes %q, want %q: %v", got, want, sent)
	}
}

func TestUnfitMessagesAreRefused(t *testing.T) {
	with := func(name, dataType, value string) backend.Message {
		return backend.Message{Body: []byte("x"), Attributes: []backend.Attribute{{Name: name, Type: dataType, Value: []byte(value)}}}
	}
	repeated := func(n int) backend.Message {
		return backend.Message{Body: []byte("x"), Attributes: slices.Repeat(with("a", "String", "v").Attributes, n)}
	}
	for want, message := range map[string]backend.Message{
		"empty":             {},
		"0xff at offset 2":  texts("ab\xff")[0],
		"U+001B at offset":  texts("\x1b[2J")[0],
		"U+FFFE":            texts("\ufffe")[0],
		"too large":         with("a", "String", strings.Repeat("v", 1020)),
		"11 attributes":     repeated(11),
		"twice":             repeated(2),
		"invalid name":      with("a..b", "String", "v"),
		"keeps for itself":  with("aWs.x", "String", "v"),
		"unknown type":      with("a", "Text", "v"),
		`"a" is empty`:      with("a", "Binary", ""),
		"not a number":      with("a", "Number.int", "abc"),
		"38 digits":         with("a", "Number", strings.Repeat("1", 39)),
		"1e126":             with("a", "Number", "1e127"),
		`"a" holds U+0000`:  with("a", "String", "\x00"),
		"a group id is at ": {Body: []byte("x"), GroupID: "a b"},
	} {
		wantError(t, checkForQueue(message, false, 1024), backend.Invalid, want)
	}
	wantError(t, checkForQueue(texts("x")[0], true, 1024), backend.Invalid, "needs a group id")
	for _, fit := range []backend.Message{
		texts("\t\r\n🙂\x7f\u0085\ufffd")[0], texts(strings.Repeat("x", 1024))[0],
		with("a.b-c", "Binary.gz", "\x00\xff"), with("n", "Number", "-0.50e3"), with("n", "Number", "0"),
	} {
		must(t, checkForQueue(fit, false, 1024))
	}
}

func TestBatchesArePackedByCountAndBytes(t *testing.T) {
	for _, c := range []struct {
		count, size int
		want        []int
	}{{23, 1, []int{10, 10, 3}}, {7, 200_000, []int{5, 2}}, {4, maxMessageSize / 2, []int{2, 2}}} {
		p := script(t, func(_ int, call wireCall) answer {
			if call.action == "GetQueueAttributes" {
				return refusal(400, "AccessDenied", "may only send")
			}
			return accept(call, nil)
		})
		sent, err := p.open(t).Send(t.Context(), p.queue("q"), slices.Repeat(texts(strings.Repeat("x", c.size)), c.count))
		must(t, err)
		wantKinds(t, sent, make([]backend.Kind, c.count)...)
		var got []int
		for _, call := range p.seen() {
			if call.Entries != nil {
				got = append(got, len(call.Entries))
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%d of %d bytes went as %v, want %v", c.count, c.size, got, c.want)
		}
	}
}

func TestFailedEntriesInsideASuccess(t *testing.T) {
	p := script(t, func(n int, call wireCall) answer {
		failures := map[string]string{"bad": "Odd", "stuck": "InternalError"}
		if n == 0 {
			failures["flaky"] = "InternalError"
		}
		return accept(call, failures)
	})
	sent, err := p.open(t).Send(t.Context(), p.queue("q"), texts("good", "bad", "flaky", "stuck"))
	must(t, err)
	wantKinds(t, sent, "", backend.Invalid, "", backend.Failed)
	wantError(t, sent[1].Err, backend.Invalid, "Odd")
	if calls := p.seen(); len(calls) != 3 || len(calls[1].Entries) != 2 || sent[2].ID != "id-flaky" {
		t.Errorf("want two retries, of the service's faults only; got %+v and %+v", calls, sent)
	}
}

func TestARefusedBatchIsSentOneByOne(t *testing.T) {
	p := script(t, func(_ int, call wireCall) answer {
		if call.Entries != nil || call.MessageBody == "bad" {
			return refusal(400, "InvalidParameterValue", "no")
		}
		return accept(call, nil)
	})
	sent, err := p.open(t).Send(t.Context(), p.queue("q"), texts("a", "bad", "c"))
	must(t, err)
	wantKinds(t, sent, "", backend.Invalid, "")
}

func TestAFIFOGroupStopsAtItsFirstFailure(t *testing.T) {
	p := script(t, func(_ int, call wireCall) answer { return accept(call, map[string]string{"b1": "InternalError"}) })
	messages := texts("a1", "b1", "a\x00", "a3", "b2", "c1")
	for i := range messages {
		messages[i].GroupID, messages[i].DedupID = string(messages[i].Body[:1]), fmt.Sprint(i)
	}
	sent, err := p.open(t).Send(t.Context(), p.queue("q.fifo"), messages)
	must(t, err)
	wantKinds(t, sent, "", backend.Failed, backend.Invalid, backend.Failed, backend.Failed, "")
	if calls := p.seen(); len(calls) != 2 || calls[1].MessageBody != "c1" || calls[1].MessageDeduplicationID != "5" {
		t.Errorf("sent %+v", calls)
	}
}

func TestASendWithoutAClearAnswerIsUnknown(t *testing.T) {
	for name, answers := range map[string][]answer{
		"dropped":              {{}, {}},
		"server error":         {refusal(500, "InternalError", ""), refusal(503, "ServiceUnavailable", "")},
		"dropped then refused": {{}, refusal(400, "AccessDenied", "")},
		"bare success":         {reply("{}")},
		"not JSON":             {reply("<html>")},
	} {
		for _, count := range []int{1, 2} {
			t.Run(fmt.Sprint(name, count), func(t *testing.T) {
				t.Parallel()
				p := script(t, func(n int, _ wireCall) answer { return answers[min(n, len(answers)-1)] })
				s := settingsFor(p.URL)
				s.Retries = 1
				sent, err := open(t, s).Send(t.Context(), p.queue("q"), slices.Repeat(texts("x"), count))
				must(t, err)
				wantKinds(t, sent, slices.Repeat([]backend.Kind{backend.Unknown}, count)...)
			})
		}
	}
}

func TestASendStopsAfterALostReply(t *testing.T) {
	p := script(t, func(n int, call wireCall) answer {
		if n == 0 {
			return accept(call, nil)
		}
		return answer{}
	})
	s := settingsFor(p.URL)
	s.Retries = 0
	sent, err := open(t, s).Send(t.Context(), p.queue("q"), slices.Repeat(texts("x"), 21))
	must(t, err)
	wantKinds(t, sent[9:], slices.Concat([]backend.Kind{""}, slices.Repeat([]backend.Kind{backend.Unknown}, 10), []backend.Kind{backend.Failed})...)
}

func TestASendThatNeverLeftIsUnreachable(t *testing.T) {
	p := script(t, nil)
	p.Close()
	s := settingsFor(p.URL)
	s.Retries = 0
	_, err := open(t, s).Send(t.Context(), p.queue("q"), texts("x"))
	wantError(t, err, backend.Unreachable, "endpoint")
}

func TestABatchKeepsTheTraceHeaderAndDropsAStandardDedupID(t *testing.T) {
	p := script(t, func(_ int, call wireCall) answer { return accept(call, nil) })
	messages := texts("a", "b")
	messages[0].DedupID = "from-a-fifo-queue"
	messages[0].Details.Add(backend.TraceHeaderDetail, backend.Text("Root=1"))
	_, err := p.open(t).Send(t.Context(), p.queue("q"), messages)
	must(t, err)
	if entry := p.seen()[0].Entries[0]; entry.MessageSystemAttributes["AWSTraceHeader"].StringValue != "Root=1" || entry.MessageDeduplicationID != "" {
		t.Errorf("sent %+v", entry)
	}
}
