package awstest

import (
	"encoding/json"
	"regexp"
	"slices"
)

const (
	maxPolicyBytes = 8192
	maxStatements  = 20
	maxActions     = 7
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
	return document == "" || len(document) <= maxPolicyBytes && json.Unmarshal([]byte(document), &p) == nil && len(p.Statement) <= maxStatements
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

var accountID = regexp.MustCompile(`^\d{12}$`)

// grant adds the statement that AddPermission stands for.
func (a attributes) grant(service, resource string, in permissionInput) error {
	p := a.policy()
	switch {
	case !label.MatchString(in.Label) || slices.ContainsFunc(p.Statement, func(s statement) bool { return s.Sid == in.Label }):
		return badValue("The label %q is invalid, or already exists.", in.Label)
	case len(in.Actions) == 0 || len(in.AWSAccountIDs) == 0:
		return refuse("MissingParameter", "A permission needs an account and an action.")
	case len(in.Actions) > maxActions || len(p.Statement) >= maxStatements:
		return refuse("OverLimit", "A policy takes %d statements of %d actions.", maxStatements, maxActions)
	}
	granted := statement{Sid: in.Label, Effect: "Allow", Resource: list[string]{resource}}
	var principals []string
	for _, account := range in.AWSAccountIDs {
		if !accountID.MatchString(account) {
			return badValue("%q is not an account id.", account)
		}
		principals = append(principals, "arn:aws:iam::"+account+":root")
	}
	granted.Principal = json.RawMessage(jsonText(object{"AWS": principals}))
	for _, action := range in.Actions {
		granted.Action = append(granted.Action, service+":"+action)
	}
	p.Statement = append(p.Statement, granted)
	a["Policy"] = jsonText(p)
	return nil
}

func (a attributes) revoke(sid string) error {
	p := a.policy()
	place := slices.IndexFunc(p.Statement, func(s statement) bool { return s.Sid == sid })
	if place < 0 {
		return badValue("The policy has no label %q.", sid)
	}
	p.Statement = slices.Delete(p.Statement, place, place+1)
	if a["Policy"] = jsonText(p); len(p.Statement) == 0 {
		delete(a, "Policy")
	}
	return nil
}
