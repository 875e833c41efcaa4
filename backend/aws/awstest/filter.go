package awstest

import (
	"encoding/json"
	"slices"
)

const maxFilterKeys = 5

// parseObject returns nil for what is not a JSON object.
func parseObject(document string) (parsed map[string]any) {
	if json.Unmarshal([]byte(document), &parsed) != nil {
		return nil
	}
	return parsed
}

// isFilter takes only lists of exact values. A filter with operators or nested keys is refused, not misjudged.
func isFilter(document string) bool {
	filter := parseObject(document)
	isOperator := func(choice any) bool { _, isObject := choice.(map[string]any); return isObject }
	for _, wanted := range filter {
		if choices, _ := wanted.([]any); len(choices) == 0 || slices.ContainsFunc(choices, isOperator) {
			return false
		}
	}
	return document == "" || filter != nil && len(filter) <= maxFilterKeys
}

func (sub *subscription) wants(body string, messageAttributes map[string]Attribute) bool {
	filter := parseObject(sub.attributes["FilterPolicy"])
	if sub.attributes["FilterPolicyScope"] == "MessageBody" {
		return matches(filter, parseObject(body))
	}
	facts := map[string]any{}
	for name, a := range messageAttributes {
		var value any = a.StringValue
		if a.baseType() == "Number" || a.DataType == "String.Array" {
			_ = json.Unmarshal([]byte(a.StringValue), &value) // else it stays text
		}
		if a.baseType() != "Binary" {
			facts[name] = value
		}
	}
	return matches(filter, facts)
}

// matches needs every key to match, and a key one of its choices.
func matches(filter, facts map[string]any) bool {
	for key, wanted := range filter {
		fact, present := facts[key]
		if !present ||
			!slices.ContainsFunc(asList(fact), func(value any) bool { return slices.Contains(asList(wanted), value) }) {
			return false
		}
	}
	return true
}

func asList(value any) []any {
	if values, isList := value.([]any); isList {
		return values
	}
	return []any{value}
}
