package aws

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
)

// oneOrMany is a list that a policy may also write as its only item.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make([]T, 1)
	return json.Unmarshal(data, &(*l)[0])
}

// statement is what qdesk reads of a policy's statement.
type statement struct {
	Sid       string
	Effect    string
	Principal map[string]oneOrMany[string]
	Action    oneOrMany[string]
}

// policy is an access policy, with every part kept as its author wrote it.
type policy struct {
	parts      map[string]json.RawMessage
	statements oneOrMany[json.RawMessage]
}

func parsePolicy(document string) (policy, error) {
	var p policy
	if strings.TrimSpace(document) != "" {
		if err := json.Unmarshal([]byte(document), &p.parts); err != nil {
			return p, err
		}
	}
	if p.parts == nil {
		p.parts = map[string]json.RawMessage{"Version": []byte(`"2012-10-17"`)}
	}
	if raw, ok := p.parts["Statement"]; ok {
		return p, json.Unmarshal(raw, &p.statements)
	}
	return p, nil
}

// find returns the statement with that id, as far as it can be read.
func (p policy) find(sid string) (statement, bool) {
	for _, raw := range p.statements {
		var s statement
		_ = json.Unmarshal(raw, &s) // a part of another shape stays empty
		if s.Sid == sid {
			return s, true
		}
	}
	return statement{}, false
}

// admitTopic returns a queue's policy with a statement that lets the topic send
// to it, or the same text if it has that statement.
func admitTopic(document, queueARN, topicARN string) (string, error) {
	p, err := parsePolicy(document)
	if err != nil {
		return "", backend.Errorf(backend.Failed, "the policy of %s cannot be read, so it was left alone: %w",
			bareName(queueARN), err)
	}
	sid := fmt.Sprintf("qdeskTopic%.6x", sha256.Sum256([]byte(topicARN)))
	if _, found := p.find(sid); found {
		return document, nil
	}
	added, _ := json.Marshal(topicStatement{ // strings always encode
		Sid: sid, Effect: "Allow", Principal: map[string]string{"Service": "sns.amazonaws.com"},
		Action: "sqs:SendMessage", Resource: queueARN,
		Condition: map[string]map[string]string{"ArnEquals": {"aws:SourceArn": topicARN}},
	})
	if p.parts["Statement"], err = backend.MarshalJSON(append(p.statements, added)); err != nil {
		return "", err
	}
	merged, err := backend.MarshalJSON(p.parts)
	return string(merged), err
}

// topicStatement lets one topic send to one queue.
type topicStatement struct {
	Sid, Effect      string
	Principal        map[string]string
	Action, Resource string
	Condition        map[string]map[string]string
}

// grants reports whether the policy has exactly this permission.
func grants(document string, wanted permission) bool {
	p, _ := parsePolicy(document) // one that cannot be read grants nothing
	s, _ := p.find(wanted.label)
	account := func(principal string) string { return bareName(strings.TrimSuffix(principal, ":root")) }
	action := func(name string) string { return strings.ToLower(bareName(name)) }
	return s.Effect == "Allow" && sameSet(s.Principal["AWS"], wanted.accounts, account) &&
		sameSet(s.Action, wanted.actions, action)
}

func sameSet(a, b []string, canonical func(string) string) bool {
	set := func(items []string) (out []string) {
		for _, item := range items {
			out = append(out, canonical(item))
		}
		slices.Sort(out)
		return slices.Compact(out)
	}
	return slices.Equal(set(a), set(b))
}
