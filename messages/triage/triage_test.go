package triage

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
	"qdesk/messages/content"
	"qdesk/messages/search"
)

func letter(body string, attributes ...string) backend.Message {
	message := backend.Message{Body: []byte(body)}
	for pair := range slices.Chunk(attributes, 2) {
		message.Attributes = append(message.Attributes, backend.TextAttribute(pair[0], pair[1]))
	}
	return message
}

func sorted(t *testing.T, sorter *Sorter, messages []backend.Message) []Cause {
	t.Helper()
	t.Cleanup(sorter.Close)
	for _, message := range messages {
		if err := sorter.Add(content.Reader{}.Read(message)); err != nil {
			t.Fatal(err)
		}
	}
	causes, err := sorter.Causes()
	if err != nil {
		t.Fatal(err)
	}
	return causes
}

func mqDeadLetter(reason mq.Reason, queue string) backend.Message {
	md := mq.NewDescriptor()
	md.Format = mq.FormatDead
	header := mq.DeadLetter{Reason: reason, DestQ: queue, DestQMgr: "QM1", Content: mq.Content{Format: mq.FormatString, Encoding: 546, CCSID: 1208}}
	return mqmsg.FromMQ(md, append(header.Bytes(md.Encoding, md.CCSID), `{"error":"not this"}`...))
}

func TestTheFailureIsFoundWhereEachFrameworkLeavesIt(t *testing.T) {
	const dotNet = "   at Shop.Billing.Charge(Order order) in C:\\src\\Billing.cs:line 42"
	for want, message := range map[string]backend.Message{
		"2053 MQRC_Q_FULL for APP.IN@QM1":                   mqDeadLetter(2053, "APP.IN"),
		"2085 MQRC_UNKNOWN_OBJECT_NAME for AMQ.<id>@QM1":    mqDeadLetter(2085, "AMQ.5F3A20C1228B4E02"),
		"code 429: Rate exceeded":                           letter("{}", "RequestID", "7f3a", "ErrorCode", "429", "ErrorMessage", "Rate exceeded"),
		"NO_PERMISSIONS: Could not deliver to the target":   letter("{}", "ERROR_CODE", "NO_PERMISSIONS", "ERROR_MESSAGE", "Could not deliver to the target", "EXHAUSTED_RETRY_CONDITION", "MaximumRetryAttempts"),
		"shop.NoStock: none of <n> left [at shop.Cart.add]": letter("{}", "x-exception-message", "none of 5 left", "x-exception-stacktrace", "shop.NoStock: none of 5 left\n\tat shop.Cart.add(Cart.java:9)"),
		"System.TimeoutException: It took too long [at Shop.Billing.Charge]": letter("{}", "MT-Reason", "fault", "MT-Fault-ConsumerType", "Shop.Consumer",
			"MT-Fault-ExceptionType", "System.TimeoutException", "MT-Fault-Message", "It took too long", "MT-Fault-StackTrace", dotNet, "MT-Fault-Timestamp", "Mon 5 Jan 10:00"),
		"Shop.Declined: The card was declined": letter("{}", "NServiceBus.AmazonSQS.Headers",
			`{"NServiceBus.ExceptionInfo.ExceptionType":"Shop.Declined","NServiceBus.ExceptionInfo.Message":"The card was declined","NServiceBus.TimeOfFailure":"now"}`),
		"KeyError: no such key": letter(`{"requestContext":{"condition":"RetriesExhausted"},"responsePayload":{"errorType":"KeyError","errorMessage":"no such key"}}`),
		"job stalled too often": letter(`{"data":{"message":"hello there"},"failedReason":"job stalled too often"}`),
		"the program ended":     letter(`{"error":"not this one"}`, "qdesk_error", "the program ended"),
		"code 503":              letter(`{"id":7,"error":503}`),
		"no such customer":      letter(`<order><error><text>no such customer</text></error></order>`),

		"no error given: JSON {error, id, trace_id}": letter(`{"trace_id":"a b","id":7,"error":null}`, "stack_name", "prod"),
		"no error given: damaged JSON or XML":        letter(`{"id":7`),
		"no error given: order <n> is late":          letter(`order 12 is late`),
		"no error given: binary":                     letter("\x00\xff"),
	} {
		if got := sorted(t, &Sorter{}, []backend.Message{message})[0].Cause; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// incident has three causes and a single straggler. The first goes with one version of an app, and the second with one customer.
func incident(random *rand.Rand, size int) []backend.Message {
	messages := make([]backend.Message, size)
	for i := range messages {
		app, customer := fmt.Sprint("9.3.", random.IntN(6)), fmt.Sprint("c-", random.IntN(size))
		failure := fmt.Sprintf("user %s has no address", []string{"ada", "bo", "cyrus", "dmitri", "eun"}[random.IntN(5)]+string(rune('a'+random.IntN(26))))
		switch {
		case i == 0:
			failure = "disk on fire"
		case i%2 == 0:
			failure = fmt.Sprintf("POST https://pay.example/v1/%d returned 429 after %d ms", i, random.IntN(900))
			if i%100 != 0 {
				app = "9.4.1"
			}
		case i%4 == 1:
			failure, customer = fmt.Sprintf("POST https://pay.example/v1/%d returned 401 after %d ms", i, random.IntN(900)), "c-acme"
		case i%40 == 3:
			app = "9.4.1"
		}
		messages[i] = letter(fmt.Sprintf(`{"order":%d,"app":%q,"region":"r%d","currency":"EUR"}`, i, app, random.IntN(2)), "error", failure, "customer", customer)
		messages[i].ID, messages[i].SentAt = fmt.Sprint(i), time.Unix(int64(1e9+i), 0)
	}
	return messages
}

func TestTraitsAreWhatSetsACauseApart(t *testing.T) {
	causes := sorted(t, &Sorter{}, incident(rand.New(rand.NewPCG(1, 1)), 400))
	var got []string
	for _, cause := range causes {
		got = append(got, fmt.Sprint(cause.Count, cause.Traits))
	}
	want := []string{"199 [98% have app 9.4.1, against 5% of the rest]", "100 [100% have customer c-acme, against 0% of the rest]", "100 []", "1 []"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q of %+v", got, causes)
	}
}

func TestCausesChooseTheirMessagesInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	messages := append(incident(random, 300), mqDeadLetter(2053, "A"), mqDeadLetter(2053, "B"), letter("a 1"), letter("{}"), letter("\x1b[2J", "error", "\x1b[2J\n"))
	for i := range messages {
		messages[i].ID = fmt.Sprint(i)
	}
	for _, by := range []string{"", ".region", "$attributes.error"} {
		var field *search.Field
		if by != "" {
			field, _ = search.CompileField(by)
		}
		causes := sorted(t, &Sorter{By: field, AllIDs: true}, messages)
		for i, cause := range causes {
			var chosen []int
			chooser := Choose(cause.Cause, field)
			for at, message := range messages {
				if has, _ := chooser.Has(content.Reader{}.Read(message), nil); has {
					chosen = append(chosen, at)
				}
			}
			slices.Sort(cause.Members)
			if !slices.Equal(chosen, cause.Members) || strings.ContainsAny(cause.Cause, "\x1b\n") {
				t.Errorf("%q chooses %v, and has %v", cause.Cause, chosen, cause.Members)
			}
			causes[i].Members = nil
		}
		random.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
		again := sorted(t, &Sorter{By: field, AllIDs: true}, messages)
		for i := range again {
			again[i].Members = nil
		}
		if !reflect.DeepEqual(again, causes) {
			t.Errorf("by %q, another order gives other causes", by)
		}
	}
}

func TestTheSpoolHoldsNoReadableContent(t *testing.T) {
	sorter := &Sorter{}
	causes := sorted(t, sorter, incident(rand.New(rand.NewPCG(3, 3)), 30_000))
	stored, err := io.ReadAll(io.NewSectionReader(sorter.spool.file, 0, 1<<30))
	if err != nil || len(stored) < chunkBytes || bytes.Contains(stored, []byte("c-acme")) {
		t.Errorf("the spool has %d bytes, %v", len(stored), err)
	}
	if first := causes[0]; first.Count != 14_999 || len(first.Traits) != 1 || !slices.Equal(first.IDs, []string{"2", "4", "6", "8", "10"}) {
		t.Errorf("got %+v", first)
	}
}
