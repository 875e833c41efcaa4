package aws

import (
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
)

func TestAGateRefusesOnlyWhatIsCertain(t *testing.T) {
	const prefix = "arn:aws:sns:us-east-1:123456789012:"
	const sns = `"Principal":{"Service":"sns.amazonaws.com"},"Action":"sqs:SendMessage"`
	allow := func(rest string) string { return `{"Effect":"Allow",` + rest + `}` }
	from := func(operator, source string) string {
		return allow(sns + `,"Condition":{"` + operator + `":{"aws:SourceArn":["` + prefix + source + `"]}}`)
	}
	for statements, admitted := range map[string]bool{
		``:                            false,
		allow(sns):                    true,
		from("ArnEquals", "news"):     true,
		from("ArnLike", "n*"):         true,
		from("ArnEquals", "other"):    false,
		from("ArnNotEquals", "other"): true,
		allow(`"Principal":"*","Action":["SQS:*"],"Resource":"arn:aws:sqs:*:q"`):                  true,
		allow(`"Principal":"*","NotAction":"sqs:PurgeQueue"`):                                     true,
		allow(`"Principal":{"AWS":"123456789012"},"Action":"*"`):                                  false,
		allow(sns + `,"Resource":"arn:aws:sqs:us-east-1:123456789012:other"`):                     false,
		allow(sns) + `,{"Effect":"Deny",` + sns + `}`:                                             false,
		allow(sns) + `,{"Effect":"Deny",` + sns + `,"Condition":{"Bool":{"aws:Secure":"false"}}}`: true,
	} {
		g := gate{queueARN: "arn:aws:sqs:us-east-1:123456789012:q", policy: `{"Statement":[` + statements + `]}`}
		if refusal := g.Refusal(backend.Subscription{ID: prefix + "news:1"}); (refusal == "") != admitted {
			t.Errorf("%s: %q", statements, refusal)
		}
	}
	if refusal := (gate{key: "alias/aws/sqs"}).Refusal(backend.Subscription{ID: prefix + "news:1"}); !strings.Contains(refusal, "encrypted") {
		t.Errorf("under the key of SQS: %q", refusal)
	}
}

func TestAgesComeInBatchesAndFromTheQueuesOwnAccount(t *testing.T) {
	ages := awstest.StartAges(t, awstest.Start(t).URL)
	c := open(t, settingsFor(ages.URL))
	const foreign = "https://sqs.eu-north-1.amazonaws.com/999999999999/orders"
	c.queueURLs.put(foreign, foreign)
	ages.Set("orders", time.Minute)
	ages.Set("999999999999/orders", time.Hour)
	queues := append(strings.Fields(strings.Repeat("quiet ", maxMetricQueries)), "orders", foreign)
	got, err := c.OldestAges(t.Context(), queues)
	if err != nil || len(got) != 2 || got["orders"] != time.Minute || got[foreign] != time.Hour || len(ages.Asked()) != 2 {
		t.Errorf("got %v in %d requests: %v", got, len(ages.Asked()), err)
	}
}
