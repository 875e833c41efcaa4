package awstest

import (
	"encoding/json"
	"slices"
	"strings"
)

const maxFilterKeys = 5

// parseObject returns nil for what is not a JSON object.
func parseObject(document string) (parsed map[string]any) {
	if json.Unmarshal([]byte(document), &parsed) != nil {
		return nil
	}
	return parsed
}

func isFilter(document string) bool {
	filter := parseObject(document)
	return document == "" || filter != nil && isFilterLevel(filter)
}

func isFilterLevel(filter map[string]any) bool {
	for _, wanted := range filter {
		nested, isObject := wanted.(map[string]any)
		if choices, _ := wanted.([]any); len(choices) == 0 && (!isObject || !isFilterLevel(nested)) {
			return false
		}
	}
	return len(filter) <= maxFilterKeys
}

func isNested(filter map[string]any) bool {
	for _, wanted := range filter {
		if _, nested := wanted.(map[string]any); nested {
			return true
		}
	}
	return false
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
		if nested, isObject := wanted.(map[string]any); isObject {
			if inner, _ := fact.(map[string]any); !matches(nested, inner) {
				return false
			}
		} else if !slices.ContainsFunc(asList(wanted), func(choice any) bool {
			if alternative, isObject := choice.(map[string]any); isObject && key == "$or" {
				return matches(alternative, facts)
			}
			return slices.ContainsFunc(asList(fact), func(value any) bool { return satisfies(choice, value, present) })
		}) {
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

func satisfies(choice, value any, present bool) bool {
	operators, isObject := choice.(map[string]any)
	if !isObject {
		return present && jsonText(choice) == jsonText(value)
	}
	text, isText := value.(string)
	for operator, operand := range operators {
		pattern, _ := operand.(string)
		switch operator {
		case "exists":
			return operand == present
		case "anything-but":
			return present && !slices.ContainsFunc(asList(operand), func(but any) bool { return satisfies(but, value, true) })
		case "numeric":
			n, isNumber := value.(float64)
			return isNumber && inRange(asList(operand), n)
		case "prefix":
			return isText && strings.HasPrefix(text, pattern)
		case "suffix":
			return isText && strings.HasSuffix(text, pattern)
		case "equals-ignore-case":
			return isText && strings.EqualFold(text, pattern)
		case "wildcard":
			return isText && glob(pattern, text)
		}
	}
	return false
}

// inRange reads pairs such as ">=", 1.
func inRange(bounds []any, n float64) bool {
	for ; len(bounds) >= 2; bounds = bounds[2:] {
		operator, _ := bounds[0].(string)
		bound, _ := bounds[1].(float64)
		if !map[string]bool{"=": n == bound, "<": n < bound, "<=": n <= bound, ">": n > bound, ">=": n >= bound}[operator] {
			return false
		}
	}
	return true
}
