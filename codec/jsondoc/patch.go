package jsondoc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxPatchDepth is how deep a document may nest and still be changed.
const MaxPatchDepth = 200

// ErrTooDeep refuses to change a document that nests deeper.
var ErrTooDeep = fmt.Errorf("it is nested deeper than the limit of %d", MaxPatchDepth)

// Opened is a string of a document that stands for the value inside it.
type Opened struct {
	Value any
	// Close makes the string that holds another value.
	Close func(value any) (string, error)
}

// Patch returns a document changed to hold a value. What did not change keeps its bytes: order, space, escapes
// and the spelling of numbers. Opened has, by their offsets, the strings that the value holds opened.
func Patch(document []byte, value any, opened map[int]Opened) ([]byte, error) {
	skipped := len(document) - len(bytes.TrimPrefix(document, []byte("\ufeff")))
	p := &patcher{document: document, skipped: skipped, opened: opened, rank: map[string]int{}}
	if HasMoreValues(document, MaxValues) {
		return nil, ErrTooMany
	}
	p.decoder = NewDecoder(document[skipped:])
	root, err := p.read()
	if err != nil {
		return nil, err
	}
	p.out = append(p.out, document[:root.start]...)
	p.write(root, value)
	return append(p.out, document[root.end:]...), p.err
}

// Marshal spells a value on one line, with the names of an object in order.
func Marshal(value any) []byte {
	var p patcher
	p.writeNew(value)
	return p.out
}

// part is a value, and where it lies in the document.
type part struct {
	// lead is where its name starts, or else the value itself.
	lead, start, end int
	name             string
	value            any
	members          []*part
}

type patcher struct {
	document, out []byte
	skipped       int
	decoder       *jsontext.Decoder
	opened        map[int]Opened
	// rank orders the names of a new object as the document first had them, since it may only have moved.
	rank map[string]int
	err  error
}

// next reads a token, and says where it lies.
func (p *patcher) next() (token jsontext.Token, start, end int, err error) {
	before := p.skipped + int(p.decoder.InputOffset())
	token, err = p.decoder.ReadToken()
	end = p.skipped + int(p.decoder.InputOffset())
	return token, end - len(bytes.TrimLeft(p.document[before:end], ",: \t\r\n")), end, err
}

func (p *patcher) read() (*part, error) {
	token, start, end, err := p.next()
	if p.decoder.StackDepth() > MaxPatchDepth {
		err = ErrTooDeep
	}
	if err != nil {
		return nil, err
	}
	whole, kind := &part{lead: start, start: start, end: end, value: scalar(token)}, token.Kind()
	if opened, is := p.opened[start]; is {
		whole.value = opened.Value
	}
	if kind != '{' && kind != '[' {
		return whole, nil
	}
	object, list := map[string]any{}, []any{}
	for p.decoder.PeekKind() != '}' && p.decoder.PeekKind() != ']' {
		member, err := p.readMember(kind == '{')
		if err != nil {
			return nil, err
		}
		whole.members, object[member.name], list = append(whole.members, member), member.value, append(list, member.value)
	}
	whole.value = list
	if kind == '{' {
		whole.value = object
	}
	_, _, whole.end, err = p.next()
	return whole, err
}

func (p *patcher) readMember(named bool) (*part, error) {
	if !named {
		return p.read()
	}
	token, lead, _, err := p.next()
	if err != nil {
		return nil, err
	}
	name := token.String()
	p.rank[name] = cmp.Or(p.rank[name], lead)
	member, err := p.read()
	if err == nil {
		member.name, member.lead = name, lead
	}
	return member, err
}

// write puts a value in the place of an old one, which is nil if there was none.
func (p *patcher) write(old *part, value any) {
	if old == nil {
		p.writeNew(value)
		return
	}
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	_, wasText := old.value.(string)
	_, isText := value.(string)
	switch opened, wasOpened := p.opened[old.start]; {
	case isObject && p.document[old.start] == '{':
		p.writeObject(old, object)
	case isList && p.document[old.start] == '[':
		was, _ := old.value.([]any)
		from := Align(was, list)
		p.writeMembers(old, len(list), func(k int) {
			if from[k] < 0 {
				p.writeNew(list[k])
			} else {
				p.write(old.members[from[k]], list[k])
			}
		})
	case Same(old.value, value):
		p.out = append(p.out, p.document[old.start:old.end]...)
	case wasOpened && (wasText && isText || !wasText && (isObject || isList)):
		text, err := opened.Close(value)
		p.out, p.err = AppendString(p.out, text), errors.Join(p.err, err)
	default:
		p.writeNew(value)
	}
}

func (p *patcher) writeObject(old *part, object map[string]any) {
	var kept []*part
	last := map[string]*part{}
	for _, member := range old.members {
		if _, stays := object[member.name]; stays {
			kept, last[member.name] = append(kept, member), member
		}
	}
	added := slices.DeleteFunc(p.names(object), func(name string) bool { return last[name] != nil })
	p.writeMembers(old, len(kept)+len(added), func(k int) {
		if k >= len(kept) {
			p.out = append(AppendString(p.out, added[k-len(kept)]), p.colon(old)...)
			p.writeNew(object[added[k-len(kept)]])
			return
		}
		member := kept[k]
		p.out = append(p.out, p.document[member.lead:member.start]...)
		// Readers differ on which of a repeated name counts, so a change is made to each.
		if counts := last[member.name]; counts != member && Same(counts.value, object[member.name]) {
			p.write(member, member.value)
		} else {
			p.write(member, object[member.name])
		}
	})
}

// colon is what stands between a name and its value in an object.
func (p *patcher) colon(object *part) []byte {
	if len(object.members) == 0 {
		return []byte(":")
	}
	first := object.members[0]
	return p.document[stringEnd(p.document, first.lead):first.start]
}

// writeMembers writes an object or a list of so many members, with the old one's space and commas between them.
func (p *patcher) writeMembers(old *part, count int, write func(k int)) {
	members, opening, closing := old.members, old.start+1, old.start+1
	if len(members) > 0 {
		opening, closing = members[0].lead, members[len(members)-1].end
	}
	p.out = append(p.out, p.document[old.start:opening]...)
	for k := range count {
		if at := min(k, len(members)-1); at > 0 {
			p.out = append(p.out, p.document[members[at-1].end:members[at].lead]...)
		} else if k > 0 {
			p.out = append(append(p.out, ','), p.document[old.start+1:opening]...)
		}
		write(k)
	}
	p.out = append(p.out, p.document[closing:old.end]...)
}

func (p *patcher) names(object map[string]any) []string {
	names := slices.Sorted(maps.Keys(object))
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Or(p.rank[a], len(p.document)) - cmp.Or(p.rank[b], len(p.document))
	})
	return names
}

func (p *patcher) writeNew(value any) {
	switch value := value.(type) {
	case map[string]any:
		p.out = append(p.out, '{')
		for i, name := range p.names(value) {
			p.out = append(AppendString(p.comma(i), name), ':')
			p.writeNew(value[name])
		}
		p.out = append(p.out, '}')
	case []any:
		p.out = append(p.out, '[')
		for i, element := range value {
			p.out = p.comma(i)
			p.writeNew(element)
		}
		p.out = append(p.out, ']')
	case string:
		p.out = AppendString(p.out, value)
	case json.Number:
		p.out = append(p.out, value...)
	case bool:
		p.out = strconv.AppendBool(p.out, value)
	default:
		p.out = append(p.out, "null"...)
	}
}

func (p *patcher) comma(index int) []byte {
	if index == 0 {
		return p.out
	}
	return append(p.out, ',')
}
