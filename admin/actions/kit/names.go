package kit

import (
	"context"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/codec/pattern"
)

// PatternParam chooses the rows of a list by name.
var PatternParam = admin.Param{
	Name: "pattern", Positional: true, Repeated: true, Advanced: true,
	Help: "only the names that contain this word, in any case, or that match a pattern such as 'orders*'",
}

// IsNamed reports whether any of the call's patterns takes in a name. With none, every name is.
func IsNamed(call *admin.Call, contextName, name string) bool {
	patterns := call.Args[PatternParam.Name]
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(word string) bool {
		return pattern.Pattern(word).Matches(contextName, name) ||
			strings.Contains(strings.ToLower(name), strings.ToLower(word))
	})
}

// Named leaves out the rows that the call's patterns do not take in.
func Named[T any](call *admin.Call, list lister[T], nameOf func(T) string) lister[T] {
	return func(ctx context.Context, caller admin.Caller, contextName string) ([]T, error) {
		rows, err := list(ctx, caller, contextName)
		return slices.DeleteFunc(rows, func(row T) bool { return !IsNamed(call, contextName, nameOf(row)) }), err
	}
}

// NoteNoMatch says why a list is empty, if patterns may have made it so.
func NoteNoMatch(call *admin.Call, what string) {
	if patterns := call.Args[PatternParam.Name]; len(patterns) > 0 && !call.JSON {
		call.Notef("none of the %s matches %s", what, strings.Join(patterns, " or "))
	}
}
