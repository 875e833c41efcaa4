package aws

import "testing"

func TestOnlyAQueueBesideItsTopicIsNamed(t *testing.T) {
	for endpoint, want := range map[string]string{
		"arn:aws:sqs:eu-west-1:111111111111:orders":             "orders",
		"arn:aws:sqs:eu-west-2:111111111111:orders":             "",
		"arn:aws:sqs:eu-west-1:222222222222:orders":             "",
		"arn:aws:lambda:eu-west-1:111111111111:function:orders": "",
		"oncall@example.com":                                    "",
	} {
		if got := queueBeside("arn:aws:sns:eu-west-1:111111111111:news", endpoint); got != want {
			t.Errorf("%s: got %q, want %q", endpoint, got, want)
		}
	}
}
