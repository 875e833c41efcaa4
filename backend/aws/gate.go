package aws

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"qdesk/backend"
)

// isSQSOwnKey knows the KMS key that AWS keeps for SQS, by its alias or the alias's ARN.
func isSQSOwnKey(key string) bool { return strings.HasSuffix(key, "alias/aws/sqs") }

// gate is what decides whether SNS may send to a queue.
type gate struct{ queueARN, policy, key string }

// Refusal implements [backend.Gate]. Whatever it cannot judge in a policy counts in the topic's favour.
func (g gate) Refusal(subscription backend.Subscription) string {
	if !arn.IsARN(subscription.ID) {
		return ""
	}
	if isSQSOwnKey(g.key) {
		return "it is encrypted with the key alias/aws/sqs, which SNS may not use"
	}
	topicARN := subscription.ID[:strings.LastIndexByte(subscription.ID, ':')]
	p, err := parsePolicy(g.policy)
	allowed := err != nil
	for _, raw := range p.statements {
		var s sendStatement
		switch err := json.Unmarshal(raw, &s); {
		case err != nil || s.NotPrincipal != nil || s.NotAction != nil || s.NotResource != nil:
			allowed = allowed || s.Effect != "Deny"
		case !s.coversSNS(g.queueARN):
		case s.Effect == "Allow":
			allowed = allowed || s.mayHoldFor(topicARN)
		case len(s.Condition) == 0:
			return "its policy denies SNS"
		}
	}
	if !allowed {
		return "no statement of its policy allows it"
	}
	return ""
}

// sendStatement is what says whether a statement is about a topic's sends.
type sendStatement struct {
	Effect                               string
	Principal                            json.RawMessage
	Action, Resource                     oneOrMany[string]
	Condition                            map[string]map[string]json.RawMessage
	NotPrincipal, NotAction, NotResource json.RawMessage
}

func (s sendStatement) coversSNS(queueARN string) bool {
	var named struct{ Service, AWS oneOrMany[string] }
	_ = json.Unmarshal(s.Principal, &named) // "*" names nobody in particular
	isSNS := func(service string) bool { return service == "*" || strings.HasPrefix(service, "sns.") }
	resource := len(s.Resource) == 0 || anyMatches(s.Resource, queueARN)
	return resource && anyMatches(s.Action, "sqs:SendMessage") &&
		(string(s.Principal) == `"*"` || slices.Contains(named.AWS, "*") || slices.ContainsFunc(named.Service, isSNS))
}

// mayHoldFor is false only where a condition asks for another source.
func (s sendStatement) mayHoldFor(topicARN string) bool {
	facts := map[string]string{"aws:sourcearn": topicARN, "aws:sourceaccount": accountOf(topicARN)}
	for operator, tests := range s.Condition {
		asksForMatch := !strings.Contains(operator, "Not") &&
			(strings.Contains(operator, "Arn") || strings.Contains(operator, "String"))
		for key, raw := range tests {
			var wanted oneOrMany[string]
			fact, known := facts[strings.ToLower(key)]
			if known && asksForMatch && json.Unmarshal(raw, &wanted) == nil && !anyMatches(wanted, fact) {
				return false
			}
		}
	}
	return true
}

// anyMatches takes a pattern with a policy variable to match.
func anyMatches(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(text)) // a bad pattern names no ARN
		return matched || strings.Contains(pattern, "${")
	})
}
