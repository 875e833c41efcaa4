package awstest

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// form is the parameters of a request, or of one member of a list in it.
type form struct {
	values url.Values
	prefix string
}

func (f form) get(name string) string { return f.values.Get(f.prefix + name) }

// members returns LIST.1, LIST.2 and so on, for as long as they have the field.
func (f form) members(list, field string) (members []form) {
	for n := 1; ; n++ {
		member := form{f.values, fmt.Sprintf("%s%s.%d", f.prefix, list, n)}
		if !f.values.Has(member.prefix + field) {
			return members
		}
		members = append(members, member)
	}
}

func (f form) texts(name string) (texts []string) {
	for _, member := range f.members(name+".member", "") {
		texts = append(texts, member.get(""))
	}
	return texts
}

func (f form) pairs(list, key, value string) attributes {
	pairs := attributes{}
	for _, member := range f.members(list, key) {
		pairs[member.get(key)] = member.get(value)
	}
	return pairs
}

func (f form) attributes() attributes { return f.pairs("Attributes.entry", ".key", ".value") }

func (f form) tags() attributes { return f.pairs("Tags.member", ".Key", ".Value") }

// queryRequest is a request in the form-and-XML protocol of SNS and STS.
type queryRequest struct{ form }

type queryOperation func(*Server, call, form) (object, error)

var queryOperations = map[string]queryOperation{
	"CreateTopic":               (*Server).createTopic,
	"DeleteTopic":               (*Server).deleteTopic,
	"ListTopics":                (*Server).listTopics,
	"GetTopicAttributes":        onTopic((*topic).getAttributes),
	"SetTopicAttributes":        onTopic((*topic).setAttribute),
	"TagResource":               onTopic((*topic).retag),
	"UntagResource":             onTopic((*topic).retag),
	"ListTagsForResource":       onTopic((*topic).listTags),
	"Publish":                   (*Server).publish,
	"Subscribe":                 onTopic((*topic).subscribe),
	"Unsubscribe":               onSubscription((*subscription).unsubscribe),
	"ListSubscriptionsByTopic":  onTopic((*topic).listSubscriptions),
	"GetSubscriptionAttributes": onSubscription((*subscription).getAttributes),
	"GetCallerIdentity":         (*Server).callerIdentity,
	"AssumeRole":                (*Server).assumeRole,
}

func (r queryRequest) op() string { return r.get("Action") }

// snsCodes are SNS's words for the refusals that it shares with SQS.
var snsCodes = map[string]string{
	"InvalidParameterValue": "InvalidParameter", "MissingParameter": "InvalidParameter", "OverLimit": "InvalidParameter",
	"InvalidAttributeName": "InvalidParameter", "InvalidAttributeValue": "InvalidParameter",
}

func asSNSError(err error) error {
	if err == nil {
		return nil
	}
	api := *asAPIError(err)
	api.code = cmp.Or(snsCodes[api.code], api.code)
	return &api
}

func (r queryRequest) run(s *Server, c call) (any, error) {
	operation, known := queryOperations[r.op()]
	if !known {
		return nil, unknownAction(r.op())
	}
	reply, err := operation(s, c, r.form)
	return reply, asSNSError(err)
}

func (r queryRequest) write(w http.ResponseWriter, reply any) {
	writeXML(w, http.StatusOK, r.op()+"Response", object{r.op() + "Result": reply})
}

func (queryRequest) writeError(w http.ResponseWriter, err *apiError) {
	writeXML(w, err.status, "ErrorResponse", object{
		"Error": object{"Type": err.party(), "Code": err.code, "Message": err.message},
	})
}

func writeXML(w http.ResponseWriter, status int, root string, reply object) {
	var out bytes.Buffer
	element(&out, root, reply)
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(status)
	_, _ = out.WriteTo(w) // fails only when the client has gone
}

func element(out *bytes.Buffer, name string, value any) {
	out.WriteString("<" + name + ">")
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			element(out, key, value[key])
		}
	case []object:
		for _, member := range value {
			element(out, "member", member)
		}
	case attributes:
		for key, text := range value {
			element(out, "entry", object{"key": key, "value": text})
		}
	default:
		_ = xml.EscapeText(out, fmt.Append(nil, value)) // a buffer takes every write
	}
	out.WriteString("</" + name + ">")
}

func (*Server) callerIdentity(call, form) (object, error) {
	return object{"Account": Account, "Arn": "arn:aws:iam::" + Account + ":user/test", "UserId": "test"}, nil
}

func (*Server) assumeRole(_ call, in form) (object, error) {
	_, role, isRole := strings.Cut(in.get("RoleArn"), ":role/")
	if !isRole || len(in.get("RoleSessionName")) < 2 {
		return nil, refuse("ValidationError", "AssumeRole needs the ARN of a role and a session name.")
	}
	if in.get("SerialNumber") != "" && in.get("TokenCode") != Code {
		return nil, &apiError{
			http.StatusForbidden, "AccessDenied", "MultiFactorAuthentication failed with invalid MFA one time pass code.",
		}
	}
	length, err := time.ParseDuration(cmp.Or(in.get("DurationSeconds"), "3600") + "s")
	if err != nil || length < 15*time.Minute || length > 12*time.Hour {
		return nil, refuse("ValidationError", "A session lasts from 900 to 43200 seconds.")
	}
	return object{
		"AssumedRoleUser": object{
			"Arn": "arn:aws:sts::" + Account + ":assumed-role/" + role + "/" + in.get("RoleSessionName"),
		},
		"Credentials": object{
			"AccessKeyId": "assumed", "SecretAccessKey": "test", "SessionToken": "test",
			// The client judges this by its own clock.
			"Expiration": time.Now().Add(length).UTC().Format(time.RFC3339),
		},
	}, nil
}
