package jsonschema

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// step is the last of the way to a value. The whole document is nil.
type step struct {
	parent *step
	name   string
	// index is -1 in an object.
	index int
}

func (s *step) to(name string) *step  { return &step{s, name, -1} }
func (s *step) toElement(i int) *step { return &step{s, "", i} }

func (s *step) all() (steps []*step) {
	for ; s != nil; s = s.parent {
		steps = append(steps, s)
	}
	slices.Reverse(steps)
	return steps
}

// String is the path as jq has it.
func (s *step) String() string {
	var path []byte
	for _, s := range s.all() {
		switch {
		case s.index >= 0:
			path = fmt.Appendf(path, "[%d]", s.index)
		case isWord(s.name):
			path = fmt.Appendf(path, ".%s", s.name)
		default:
			path = fmt.Appendf(path, ".%q", s.name)
		}
	}
	return "." + strings.TrimPrefix(string(path), ".")
}

func isWord(name string) bool {
	for i, r := range name {
		if r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}

// offsetIn is where the value starts in the valid document that it was found in.
func (s *step) offsetIn(document []byte) int {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for _, s := range s.all() {
		_, err := decoder.ReadToken()
		for i := 0; i != s.index && err == nil; i++ {
			if s.index < 0 {
				if name, err := decoder.ReadToken(); err != nil || name.String() == s.name {
					break
				}
			}
			err = decoder.SkipValue()
		}
	}
	return len(document) - len(bytes.TrimLeft(document[decoder.InputOffset():], " \t\r\n:,"))
}
