package aws

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
)

const otherAccount = "999999999999"

func TestNoAddressIsTakenForOurQueueOfItsName(t *testing.T) {
	server := awstest.Start(t)
	server.CreateQueue("orders", nil)
	server.CreateQueue("work", nil)
	server.CreateTopic("news", nil)
	server.Seed("orders", 1)
	c, ctx := open(t, strictSettings(server)), t.Context()
	const path = "/" + awstest.Account + "/orders"
	for address, want := range map[string]string{
		"https://queue.amazonaws.com" + path:                              "is in us-east-1",
		"https://QUEUE.amazonaws.com.:443" + path:                         "is in us-east-1",
		"https://eu-west-1.queue.amazonaws.com" + path:                    "is in eu-west-1",
		"https://SQS.EU-WEST-1.AMAZONAWS.COM" + path:                      "is in eu-west-1",
		"https://sqs-fips.us-east-2.amazonaws.com" + path:                 "is in us-east-2",
		"https://sqs.eu-west-1.api.aws" + path:                            "is in eu-west-1",
		"https://vpce-1a-b2.sqs.eu-west-1.vpce.amazonaws.com" + path:      "is in eu-west-1",
		"https://sqs.us-gov-west-1.amazonaws.com" + path:                  "is in us-gov-west-1",
		"https://cn-north-1.queue.amazonaws.com.cn" + path:                "is in cn-north-1",
		"https://sqs.cn-north-1.api.amazonwebservices.com.cn" + path:      "is in cn-north-1",
		"https://sqs.us-iso-east-1.c2s.ic.gov" + path:                     "is in us-iso-east-1",
		"https://sqs.eu-north-1.amazonaws.com.cn" + path:                  "not a queue of this context",
		"https://sqs.eu-north-1.amazonaws.com" + path:                     "not a queue of this context",
		"http://127.0.0.1:1" + path:                                       "not a queue of this context",
		server.URL + "/queue/eu-west-1" + path:                            "not a queue of this context",
		"https://sqs.eu-north-1.amazonaws.com/orders":                     "/ACCOUNT/NAME",
		"https://sqs.eu-north-1.amazonaws.com/" + otherAccount + "/x?q=/": "/ACCOUNT/NAME",
		"arn:aws:sqs:eu-north-1::orders":                                  "12 digits",
		"arn:aws-cn:sqs:eu-north-1:" + awstest.Account + ":orders":        "partition aws-cn",
	} {
		t.Run(address, func(t *testing.T) {
			for _, err := range []error{
				c.PurgeQueue(ctx, address), c.DeleteQueue(ctx, address),
				errorOf(c.InquireQueue(ctx, address)),
				errorOf(c.Send(ctx, address, texts("x"))),
				errorOf(c.Receive(ctx, address, backend.ReceiveOptions{})),
				errorOf(c.SetQueue(ctx, "work", backend.Options{"dead-letter-queue": {address}, "max-receives": {"3"}})),
				errorOf(c.Subscribe(ctx, "news", backend.SubscribeOptions{Queue: address})),
				errorOf(c.DeadLetterSources(ctx, address)),
				errorOf(c.StartRedrive(ctx, "work", backend.RedriveOptions{Destination: address})),
				errorOf(c.QueueMetrics(ctx, address, time.Now(), time.Now())),
			} {
				wantError(t, err, backend.Invalid, want)
			}
		})
	}
	for _, topic := range []string{"arn:aws:sns:eu-north-1::news", "arn:aws-cn:sns:eu-north-1:" + awstest.Account + ":news"} {
		wantError(t, c.DeleteTopic(ctx, topic), backend.Invalid, topic)
		wantError(t, errorOf(c.Tail(ctx, topic)), backend.Invalid, topic)
		wantError(t, c.Unsubscribe(ctx, topic+":1"), backend.Invalid, topic)
	}
	if got := server.Counts("orders"); got != (awstest.Counts{Visible: 1}) {
		t.Errorf("orders has %+v", got)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestAServiceThatIgnoresTheAccountIsNotBelieved(t *testing.T) {
	p := script(t, emptySuccess)
	for _, address := range []string{"arn:aws:sqs:us-east-1:" + otherAccount + ":q", p.URL + "/" + otherAccount + "/q"} {
		wantError(t, p.open(t).PurgeQueue(t.Context(), address), backend.Invalid, "not a queue of this context")
	}
	if calls := p.seen(); len(calls) > 0 {
		t.Errorf("sent %+v", calls)
	}
}

// gateway stands before an SQS in which every account has every queue. It keeps the last request for metrics.
func gateway(t *testing.T, metricsRequest *[]byte) *conn {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.HasSuffix(r.URL.Path, "/GetMetricData") {
			*metricsRequest = body
			w.Header().Set("Smithy-Protocol", "rpc-v2-cbor")
			_, _ = w.Write(cbor.Encode(cbor.Map{}))
			return
		}
		in := struct{ QueueName, QueueOwnerAWSAccountID, QueueURL string }{QueueOwnerAWSAccountID: awstest.Account}
		if err := json.Unmarshal(body, &in); err != nil {
			t.Error(err)
		}
		fmt.Fprintf(w, `{"QueueUrl": "https://queue.amazonaws.com/%s/%s", "Attributes": {"QueueArn": "arn:aws:sqs:us-east-1:%s:%s"}}`,
			in.QueueOwnerAWSAccountID, in.QueueName, accountOf(in.QueueURL), bareName(in.QueueURL))
	}))
	t.Cleanup(server.Close)
	return open(t, settingsFor(server.URL))
}

func spellings(account string) []string {
	addresses := []string{"arn:aws:sqs:us-east-1:" + account + ":orders"}
	for _, host := range []string{
		"queue.amazonaws.com", "sqs.us-east-1.amazonaws.com", "sqs-fips.us-east-1.amazonaws.com",
		"sqs.us-east-1.api.aws", "vpce-1a-b2.sqs.us-east-1.vpce.amazonaws.com",
	} {
		addresses = append(addresses, "https://"+host+"/"+account+"/orders")
	}
	return addresses
}

func TestEverySpellingOfAQueueHasOneName(t *testing.T) {
	c := gateway(t, nil)
	for account, want := range map[string]string{
		awstest.Account: "orders", otherAccount: "https://sqs.us-east-1.amazonaws.com/" + otherAccount + "/orders",
	} {
		for _, address := range append(spellings(account), want) {
			if queue, err := c.InquireQueue(t.Context(), address); err != nil || queue.Name != want {
				t.Errorf("%s is named %q, want %s: %v", address, queue.Name, want, err)
			}
		}
	}
}

func TestAURLOfAWSNeedsNoLookUpThere(t *testing.T) {
	deadEnd := script(t, func(int, wireCall) answer { return answer{} })
	s := settingsFor("")
	s.Proxy.Literal, s.Retries = deadEnd.URL, 0 // nothing can leave this machine
	c := open(t, s)
	for _, address := range spellings(otherAccount)[1:] {
		if url, err := c.queueURL(t.Context(), address); err != nil || accountOf(url) != otherAccount {
			t.Errorf("%s is %q: %v", address, url, err)
		}
	}
}

func TestMetricsAreThoseOfTheQueuesAccount(t *testing.T) {
	var asked []byte
	c := gateway(t, &asked)
	for _, account := range []string{otherAccount, awstest.Account} {
		_, err := c.QueueMetrics(t.Context(), spellings(account)[0], time.Now(), time.Now())
		must(t, err)
		if named := bytes.Contains(asked, []byte(account)); named != (account == otherAccount) {
			t.Errorf("the request for a queue of %s is %q", account, asked)
		}
	}
}

func TestADeadLetterOfATopicIsNotTakenForTheQueueOfItsName(t *testing.T) {
	c := gateway(t, nil)
	must(t, errorOf(c.InquireQueue(t.Context(), "orders")))
	const topic = "arn:aws:sns:us-east-1:" + awstest.Account + ":orders"
	for source, want := range map[string]string{topic: topic, spellings(awstest.Account)[0]: "orders"} {
		var message backend.Message
		message.Details.Add(backend.DeadLetterSourceDetail, backend.Text(source))
		if _, got, err := c.Revive(message); got != want || err != nil {
			t.Errorf("%s goes back to %q, want %s: %v", source, got, want, err)
		}
	}
}
