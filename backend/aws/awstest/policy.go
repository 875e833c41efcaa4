package awstest

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const (
	maxPolicyBytes = 8192
	maxStatements  = 20
)

// list is a JSON array, which a policy may shorten to its only member.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]T)(l))
}

type policy struct {
	Version   string `json:",omitempty"`
	ID        string `json:"Id,omitempty"`
	Statement list[statement]
}

type statement struct {
	Sid       string `json:",omitempty"`
	Effect    string
	Principal json.RawMessage                 `json:",omitempty"`
	Action    list[string]                    `json:",omitempty"`
	Resource  list[string]                    `json:",omitempty"`
	Condition map[string]map[string]list[any] `json:",omitempty"`
}

func isPolicy(document string) bool {
	var p policy
	return document == "" ||
		len(document) <= maxPolicyBytes && json.Unmarshal([]byte(document), &p) == nil && len(p.Statement) <= maxStatements
}

func (a attributes) policy() policy {
	p := policy{Version: "2012-10-17"}
	_ = json.Unmarshal([]byte(a["Policy"]), &p) // absent, or checked when it was set
	return p
}

func jsonText(value any) string {
	text, _ := json.Marshal(value) // only this package's own types come here
	return string(text)
}

// admitsTopic reports whether the queue's policy lets SNS deliver from the topic.
func (q *queue) admitsTopic(topicARN string) bool {
	allowed := false
	for _, s := range q.attributes.policy().Statement {
		if s.namesSNS() && anyGlob(s.Action, "sqs:sendmessage", strings.ToLower) &&
			anyGlob(s.Resource, QueueARN(q.name), strings.Clone) && s.holdsFor(topicARN) {
			if s.Effect != "Allow" {
				return false
			}
			allowed = true
		}
	}
	return allowed
}

func (s statement) namesSNS() bool {
	var named struct{ Service, AWS list[string] }
	return string(s.Principal) == `"*"` || json.Unmarshal(s.Principal, &named) == nil &&
		(slices.Contains(named.Service, "sns.amazonaws.com") || slices.Contains(named.AWS, "*"))
}

// holdsFor knows conditions on the source alone. Any other does not hold.
func (s statement) holdsFor(topicARN string) bool {
	facts := map[string]string{"aws:sourcearn": topicARN, "aws:sourceaccount": Account, "aws:sourceowner": Account}
	for operator, tests := range s.Condition {
		for key, values := range tests {
			fact, known := facts[strings.ToLower(key)]
			found := slices.ContainsFunc(values, func(value any) bool {
				pattern, _ := value.(string)
				return glob(pattern, fact)
			})
			if !known || found == strings.Contains(operator, "Not") {
				return false
			}
		}
	}
	return true
}

func anyGlob(patterns []string, text string, fold func(string) string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return glob(fold(pattern), text) })
}

// glob matches a pattern in which * stands for any text.
func glob(pattern, text string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
}
