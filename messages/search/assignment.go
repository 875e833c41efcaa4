package search

import (
	"reflect"

	"github.com/itchyny/gojq"

	"qdesk/backend"
)

// refuseAssignment keeps a slip such as = for == from choosing every message: an assignment gives
// the whole body, which counts as true. An update that only prepares the input of a pipe is no slip.
func refuseAssignment(parsed *gojq.Query) error {
	operator := findAssignment(reflect.ValueOf(parsed), false)
	if operator == 0 {
		return nil
	}
	return backend.Errorf(backend.Invalid, "the filter assigns with %s, so it would be true of every message", operator).
		WithHint(`compare with == or !=, as in .id == "x"`)
}

// findAssignment walks by reflection, so that no form of the syntax, now or later, can hide one.
func findAssignment(node reflect.Value, piped bool) gojq.Operator {
	switch node.Kind() {
	case reflect.Pointer:
		query, isQuery := node.Interface().(*gojq.Query)
		switch {
		case node.IsNil():
			return 0
		case isQuery && query.Op == gojq.OpAssign, isQuery && query.Op > gojq.OpAssign && !piped:
			return query.Op
		case isQuery && query.Op == gojq.OpPipe && query.Patterns == nil:
			return max(findAssignment(reflect.ValueOf(query.Left), true), findAssignment(reflect.ValueOf(query.Right), piped))
		}
		_, isCall := node.Interface().(*gojq.Func)
		return findAssignment(node.Elem(), piped && !isCall)
	case reflect.Struct:
		var found gojq.Operator
		for _, field := range node.Fields() {
			found = max(found, findAssignment(field, piped))
		}
		return found
	case reflect.Slice:
		var found gojq.Operator
		for _, item := range node.Seq2() {
			found = max(found, findAssignment(item, piped))
		}
		return found
	}
	return 0
}
