package search

import (
	"encoding/json"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"qdesk/codec/jsondoc"
)

// gojq computes with floats all that is not a whole number, so 19.99 * 100 would be written back as 1998.9999999999998.
// It also ranks any text above any number, so `.total > 100` would be true of every XML or CSV body. An exact program
// has its operators and decimal literals replaced by calls of the functions here.

// untypedVariable is true where the body's numbers are text, which then compares with a number as one.
const untypedVariable = "$__untyped"

// quotientDigits are the decimals of a quotient that never ends.
const quotientDigits = 34

const exactPrelude = `
def __add($a; $b): if $a == null then $b elif $b == null then $a else __exact("+"; $a; $b) // $a + $b end;
def __subtract($a; $b): __exact("-"; $a; $b) // $a - $b;
def __multiply($a; $b): __exact("*"; $a; $b) // $a * $b;
def __divide($a; $b): __exact("/"; $a; $b) // $a / $b;
def __add_to(path; $b): path |= __add(.; $b);
def __subtract_from(path; $b): path |= __subtract(.; $b);
def __multiply_by(path; $b): path |= __multiply(.; $b);
def __divide_by(path; $b): path |= __divide(.; $b);
def add(each): reduce each as $x (null; __add(.; $x));
def add: add(.[]);
def __tonumber: tonumber; def tonumber: __number // __tonumber;
def __floor: floor; def floor: __exact("floor"; .; 0) // __floor;
def ceil: -(-. | floor);
def round: if . < 0 then -(-. | round) else __add(.; 0.5) | floor end;
.`

var exactOperators = map[gojq.Operator]string{
	gojq.OpAdd: "__add", gojq.OpSub: "__subtract", gojq.OpMul: "__multiply", gojq.OpDiv: "__divide",
	gojq.OpUpdateAdd: "__add_to", gojq.OpUpdateSub: "__subtract_from", gojq.OpUpdateMul: "__multiply_by",
	gojq.OpUpdateDiv: "__divide_by",
}

func compileExact(source string) (*gojq.Code, error) {
	parsed, err := gojq.Parse(source)
	if err != nil {
		return nil, err
	}
	var nodes []any
	everyNode(reflect.ValueOf(parsed), func(node any) bool {
		nodes = append(nodes, node)
		return true
	})
	for _, node := range nodes {
		makeExact(node)
	}
	prelude, err := gojq.Parse(exactPrelude)
	if err != nil {
		return nil, err
	}
	parsed.FuncDefs = append(prelude.FuncDefs, parsed.FuncDefs...)
	return gojq.Compile(parsed, variables,
		gojq.WithFunction("__exact", 3, 3, func(_ any, args []any) any { return compute(args[0], args[1], args[2]) }),
		gojq.WithFunction("__order", 3, 3, func(_ any, args []any) any { return compare(args[0], args[1], args[2] == true) }),
		gojq.WithFunction("__number", 0, 0, func(text any, _ []any) any { return numberIn(text) }))
}

func makeExact(node any) {
	call := func(name string, args ...*gojq.Query) *gojq.Term {
		return &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}
	}
	switch node := node.(type) {
	case *gojq.Query:
		if name := exactOperators[node.Op]; name != "" {
			*node = gojq.Query{FuncDefs: node.FuncDefs, Term: call(name, node.Left, node.Right)}
		} else if node.Op >= gojq.OpEq && node.Op <= gojq.OpLe {
			node.Left = &gojq.Query{Term: call("__order", node.Left, node.Right, &gojq.Query{Term: call(untypedVariable)})}
			node.Right = &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeNumber, Number: "0"}}
		}
	case *gojq.Term:
		if node.Type == gojq.TermTypeNumber && strings.ContainsAny(node.Number, ".eE") {
			text := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeString, Str: &gojq.String{Str: node.Number}}}
			node.Type = gojq.TermTypeQuery
			node.Query = &gojq.Query{Left: text, Op: gojq.OpPipe, Right: &gojq.Query{Term: call("tonumber")}}
		}
	}
}

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

// rational is nil for anything but a number that is exact. With fromText, a string may spell one.
func rational(value any, fromText bool) *big.Rat {
	var text string
	switch value := value.(type) {
	case int:
		return big.NewRat(int64(value), 1)
	case *big.Int:
		return new(big.Rat).SetInt(value)
	case json.Number:
		text = string(value)
	case string:
		if fromText {
			text = strings.TrimSpace(value)
		}
	}
	if !decimal.MatchString(text) {
		return nil
	}
	return jsondoc.Exact(json.Number(text))
}

// numberIn is the number that a string spells, in that spelling if JSON allows it, or else nil.
func numberIn(value any) any {
	text, isText := value.(string)
	number := rational(value, true)
	if !isText || number == nil {
		return nil
	}
	if text = strings.TrimSpace(text); json.Valid([]byte(text)) {
		return json.Number(text)
	}
	return spell(number)
}

func spell(number *big.Rat) any {
	if number.IsInt() {
		if small, err := strconv.Atoi(number.Num().String()); err == nil {
			return small
		}
		return number.Num()
	}
	decimals, ends := number.FloatPrec()
	if !ends {
		decimals = quotientDigits
	}
	return json.Number(number.FloatString(decimals))
}

// compute is nil where gojq's own operator must answer.
func compute(operator, left, right any) any {
	a, b := rational(left, false), rational(right, false)
	if a == nil || b == nil {
		return nil
	}
	switch operator {
	case "+":
		return spell(a.Add(a, b))
	case "-":
		return spell(a.Sub(a, b))
	case "*":
		return spell(a.Mul(a, b))
	case "floor":
		return spell(a.SetInt(new(big.Int).Div(a.Num(), a.Denom())))
	}
	if b.Sign() == 0 {
		return nil
	}
	return spell(a.Quo(a, b))
}

// compare orders as gojq does, but numbers exactly.
func compare(left, right any, untyped bool) any {
	_, leftIsText := left.(string)
	_, rightIsText := right.(string)
	fromText := untyped && leftIsText != rightIsText
	if a, b := rational(left, fromText), rational(right, fromText); a != nil && b != nil {
		return a.Cmp(b)
	}
	return gojq.Compare(left, right)
}
