// Package subject holds the rules of Rendezvous subjects: elements separated
// by dots, where * stands for one element and a final > for one or more.
package subject

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits that Rendezvous sets.
const (
	MaxLength        = 255
	MaxElementLength = 127
	MaxElements      = 100
)

// ValidatePattern checks a subject to listen on, which may hold wildcards.
func ValidatePattern(pattern string) error {
	switch {
	case pattern == "":
		return errors.New("the subject is empty")
	case len(pattern) > MaxLength:
		return fmt.Errorf("the subject is %d bytes long, and the limit is %d", len(pattern), MaxLength)
	case !utf8.ValidString(pattern) || strings.ContainsFunc(pattern, unicode.IsControl):
		return fmt.Errorf("subject %q holds a control character or is not UTF-8", pattern)
	}
	elements := strings.Split(pattern, ".")
	if len(elements) > MaxElements {
		return fmt.Errorf("subject %q has more than %d elements", pattern, MaxElements)
	}
	for i, element := range elements {
		switch {
		case element == "":
			return fmt.Errorf("subject %q has an empty element", pattern)
		case len(element) > MaxElementLength:
			return fmt.Errorf("subject %q has an element longer than %d bytes", pattern, MaxElementLength)
		case len(element) > 1 && HasWildcard(element):
			return fmt.Errorf("subject %q: * and > must stand alone between dots", pattern)
		case element == ">" && i < len(elements)-1:
			return fmt.Errorf("subject %q: > must come last", pattern)
		}
	}
	return nil
}

// ValidateLiteral checks a subject to send on, which holds no wildcard.
func ValidateLiteral(literal string) error {
	if err := ValidatePattern(literal); err != nil {
		return err
	}
	if HasWildcard(literal) {
		return fmt.Errorf("subject %q holds a wildcard, and one exact subject is needed here", literal)
	}
	return nil
}

// HasWildcard reports whether a valid pattern can match more than one subject.
func HasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*>") }

// IsReserved tells Rendezvous's own subjects, inboxes among them, from those of programs.
func IsReserved(name string) bool {
	return strings.HasPrefix(name, "_") && !strings.HasPrefix(name, "_LOCAL.")
}

// Match reports whether a valid pattern matches a literal subject.
func Match(pattern, literal string) bool {
	for {
		want, patternRest, patternGoesOn := strings.Cut(pattern, ".")
		got, literalRest, literalGoesOn := strings.Cut(literal, ".")
		switch {
		case want == ">":
			return true
		case want != "*" && want != got:
			return false
		case !patternGoesOn || !literalGoesOn:
			return patternGoesOn == literalGoesOn
		}
		pattern, literal = patternRest, literalRest
	}
}
