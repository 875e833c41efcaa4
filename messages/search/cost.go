package search

import (
	"reflect"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

const (
	// inlineBudget bounds an expression's weight times a message's size: some tens of megabytes at worst.
	inlineBudget = 8 << 20
	// baseWeight stands for decoding the message.
	baseWeight = 32
	// widening is the most by which one of the widening functions lengthens a value's text.
	widening = 8
)

// What may run without a worker. None of it loops within a step, or gives more than a known multiple of what it
// is given. Whatever is not listed is not refused, only run in a worker, so an omission costs no more than time.
var (
	plainOperators = []gojq.Operator{
		0, gojq.OpPipe, gojq.OpComma, gojq.OpAnd, gojq.OpOr, gojq.OpAlt, gojq.OpMod,
		gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe,
	}
	literalTerms = []gojq.TermType{
		gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber, gojq.TermTypeString,
	}
	plainTerms = append([]gojq.TermType{
		gojq.TermTypeIdentity, gojq.TermTypeRecurse, gojq.TermTypeIndex, gojq.TermTypeFunc, gojq.TermTypeArray,
		gojq.TermTypeUnary, gojq.TermTypeIf, gojq.TermTypeQuery,
	}, literalTerms...)
	plainFunctions = strings.Fields(`$message $attributes select not empty any all IN first last has type length keys
		startswith endswith ltrimstr rtrimstr ascii_downcase ascii_upcase tonumber floor now fromdate
		fromdateiso8601 arrays objects booleans numbers strings nulls values scalars`)
	// assignmentGrowth is for those to a field. One to an index could make an array of any length.
	assignmentGrowth  = map[gojq.Operator]int{gojq.OpAssign: 2, gojq.OpModify: 2, gojq.OpUpdateAlt: 2, gojq.OpUpdateAdd: 3}
	wideningFunctions = strings.Fields("tostring tojson fromjson split")
	// searchingFunctions take the product of their input's size and their argument's.
	searchingFunctions = strings.Fields("contains inside index")
)

// inlineBytes is the size of the largest message on which an expression is sure to be cheap, or -1.
func inlineBytes(source string, parsed *gojq.Query) int {
	weight := baseWeight + len(source)
	if len(source) > inlineBudget/weight {
		return -1
	}
	isPlain := everyNode(reflect.ValueOf(parsed), func(node any) bool {
		factor := growthOf(node)
		if factor == 0 || factor > inlineBudget/weight {
			return false
		}
		weight *= factor
		return true
	})
	if !isPlain {
		return -1
	}
	return inlineBudget/weight - len(source) // its literals are input too
}

// growthOf is the factor by which a node of the syntax may raise the cost, or 0 if there is no telling.
func growthOf(node any) int {
	var isPlain bool
	switch node := node.(type) {
	case *gojq.Query:
		if node.Op == gojq.OpAdd {
			return 2
		}
		if factor := assignmentGrowth[node.Op]; factor > 0 && isFieldPath(node.Left) && !forks(node.Right) {
			return factor
		}
		// Of two arrays or two strings, these search one for the other.
		isArithmetic := (node.Op == gojq.OpSub || node.Op == gojq.OpDiv) && (isNumber(node.Left) || isNumber(node.Right))
		isPlain = isArithmetic || slices.Contains(plainOperators, node.Op)
	case *gojq.Term:
		isPlain = slices.Contains(plainTerms, node.Type)
	case *gojq.Func:
		return growthOfCall(node)
	case *gojq.Array:
		isPlain = node.Query == nil || isLiteral(node.Query) || isSelection(node.Query)
	case *gojq.String:
		isPlain = len(node.Queries) == 0
	case *gojq.Index: // an array as an index is a search
		isPlain = isFixed(node)
	case *gojq.Suffix, *gojq.Unary, *gojq.If, *gojq.IfElif:
		isPlain = true
	}
	if isPlain {
		return 1
	}
	return 0
}

func growthOfCall(call *gojq.Func) int {
	switch {
	case slices.Contains(plainFunctions, call.Name):
		return 1
	case slices.Contains(wideningFunctions, call.Name) && len(call.Args) <= 1:
		return widening
	case slices.Contains(searchingFunctions, call.Name) && len(call.Args) == 1 && isLiteral(call.Args[0]):
		return 1
	case call.Name == "map" && len(call.Args) == 1 && isSelection(call.Args[0]), call.Name == "add" && len(call.Args) == 0:
		return 1
	case call.Name == "del" && len(call.Args) == 1 && isFieldPath(call.Args[0]):
		return 1
	case call.Name == "test" && len(call.Args) > 0:
		source, known := literalText(call.Args[0])
		if flags, _ := literalText(call.Args[len(call.Args)-1]); len(call.Args) > 1 && flags != "i" {
			return 0
		}
		// The weight has a step for each byte of the pattern already.
		if size := patternSize(source); known && size > 0 {
			return (size + len(source)) / (len(source) + 1)
		}
	}
	return 0
}

// isLiteral reports whether a query is literals, and arrays of them.
func isLiteral(query *gojq.Query) bool {
	if query.Op == gojq.OpComma {
		return isLiteral(query.Left) && isLiteral(query.Right)
	}
	term := query.Term
	switch {
	case term == nil || len(term.SuffixList) > 0:
		return false
	case term.Type == gojq.TermTypeUnary:
		return isLiteral(&gojq.Query{Term: term.Unary.Term})
	case term.Type == gojq.TermTypeArray:
		return term.Array.Query == nil || isLiteral(term.Array.Query)
	}
	return slices.Contains(literalTerms, term.Type) && (term.Str == nil || len(term.Str.Queries) == 0)
}

// isFieldPath reports whether a query is such as .a.b.
func isFieldPath(query *gojq.Query) bool {
	term := query.Term
	return term != nil && term.Type == gojq.TermTypeIndex && term.Index.Name != "" &&
		!slices.ContainsFunc(term.SuffixList, func(s *gojq.Suffix) bool { return s.Index == nil || s.Index.Name == "" })
}

func isNumber(query *gojq.Query) bool {
	term := query.Term
	return term != nil && len(term.SuffixList) == 0 &&
		(term.Type == gojq.TermTypeNumber || term.Func != nil && term.Func.Name == "now")
}

func isFixed(index *gojq.Index) bool {
	return (index.Start == nil || isLiteral(index.Start)) && (index.End == nil || isLiteral(index.End)) &&
		(index.Str == nil || len(index.Str.Queries) == 0)
}

// isSelection reports whether a query gives each part of its input at most once, so that their array is no larger.
func isSelection(query *gojq.Query) bool {
	if query.Op == gojq.OpPipe {
		return isSelection(query.Left) && isSelection(query.Right)
	}
	term := query.Term
	if term == nil ||
		slices.ContainsFunc(term.SuffixList, func(s *gojq.Suffix) bool { return s.Index != nil && forks(s.Index) }) {
		return false
	}
	if term.Func != nil && term.Func.Name == "select" {
		return !forks(term.Func)
	}
	return term.Type == gojq.TermTypeIdentity || term.Type == gojq.TermTypeIndex && !forks(term.Index)
}

// forks reports whether plain syntax may give several outputs for one input.
func forks[Node any](root *Node) bool {
	return !everyNode(reflect.ValueOf(root), func(node any) bool {
		switch node := node.(type) {
		case *gojq.Query:
			return node.Op != gojq.OpComma
		case *gojq.Term:
			return node.Type != gojq.TermTypeRecurse
		case *gojq.Suffix:
			return !node.Iter
		}
		return true
	})
}

func literalText(query *gojq.Query) (string, bool) {
	if !isLiteral(query) || query.Term == nil || query.Term.Str == nil {
		return "", false
	}
	return query.Term.Str.Str, true
}

// everyNode walks by reflection, so that a form of the syntax that a later gojq adds is met, and is not plain.
func everyNode(node reflect.Value, holds func(node any) bool) bool {
	switch node.Kind() {
	case reflect.Pointer:
		return node.IsNil() || holds(node.Interface()) && everyNode(node.Elem(), holds)
	case reflect.Struct:
		for _, field := range node.Fields() {
			if !everyNode(field, holds) {
				return false
			}
		}
	case reflect.Slice:
		for _, item := range node.Seq2() {
			if !everyNode(item, holds) {
				return false
			}
		}
	}
	return true
}

// fieldsRead are the only keys of its input that a query can read, if it is plain enough to tell. So the rest of a
// body need not be built, and one that reads only variables does not care whether the body is past a limit.
func fieldsRead(query *gojq.Query) (keys []string, known bool) {
	term := query.Term
	switch {
	case len(query.FuncDefs) > 0 || len(query.Patterns) > 0 || query.Op >= gojq.OpAssign:
		return nil, false
	case query.Op == gojq.OpPipe:
		return fieldsRead(query.Left)
	case term == nil && query.Left == nil:
		return nil, false
	case term == nil:
		left, leftKnown := fieldsRead(query.Left)
		right, rightKnown := fieldsRead(query.Right)
		return append(left, right...), leftKnown && rightKnown
	case slices.ContainsFunc(term.SuffixList, func(suffix *gojq.Suffix) bool {
		return suffix.Index != nil && !isFixed(suffix.Index)
	}):
		return nil, false
	case term.Query != nil:
		return fieldsRead(term.Query)
	case term.Type == gojq.TermTypeIndex && term.Index.Name != "":
		return []string{term.Index.Name}, true
	}
	return nil, isLiteral(query) || term.Func != nil && strings.HasPrefix(term.Func.Name, "$")
}
