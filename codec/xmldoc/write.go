package xmldoc

import (
	"bytes"
	"encoding/json"
	"strings"

	"qdesk/codec/jsondoc"
)

// FromJSON writes a new document. It takes the value as text, since a schema may prescribe the order of the elements.
func FromJSON(document []byte) ([]byte, error) {
	document = jsondoc.Trim(document)
	if _, err := jsondoc.Parse(document); err != nil {
		return nil, err
	}
	roots := membersOf(document)
	if len(roots) != 1 || roots[0].value[0] == '[' {
		return nil, errOneRoot
	}
	p := &patcher{}
	p.writeNew(roots[0], 1)
	if p.err == nil {
		_, p.err = Parse(p.out) // it refuses the characters that XML cannot hold
	}
	return p.out, p.err
}

type member struct {
	name  string
	value json.RawMessage
}

// membersOf a valid document are in its order. Only an object has any.
func membersOf(document []byte) (members []member) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		key, _ := decoder.Token()
		var next member
		next.name, _ = key.(string)
		_ = decoder.Decode(&next.value) // it is valid
		members = append(members, next)
	}
	return members
}

func (p *patcher) writeNew(element member, depth int) {
	if depth > jsondoc.MaxPatchDepth {
		p.fail("%w", jsondoc.ErrTooDeep)
		return
	}
	members := membersOf(element.value)
	p.write("<" + p.checked(element.name))
	for _, m := range members {
		if name, isAttribute := strings.CutPrefix(m.name, "@"); isAttribute {
			p.write(" " + p.checked(name) + `="`)
			p.writeScalar(m, "\"\t\n")
			p.write(`"`)
		}
	}
	p.write(">")
	if element.value[0] != '{' {
		p.writeScalar(element, "")
	}
	for _, m := range members {
		switch {
		case strings.HasPrefix(m.name, "@"):
		case m.name == textKey:
			p.writeScalar(m, "")
		case m.value[0] == '[':
			var values []json.RawMessage
			_ = json.Unmarshal(m.value, &values) // it is valid
			for _, value := range values {
				p.writeNew(member{m.name, value}, depth+1)
			}
		default:
			p.writeNew(m, depth+1)
		}
	}
	p.write("</" + element.name + ">")
}

func (p *patcher) writeScalar(m member, special string) {
	value, _ := jsondoc.Decode(m.value)
	p.writeEscaped(p.textOf(m.name, value), special)
}
