package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxTemplate is the most bytes in a template. It exceeds MaxMasked since a wildcard can be longer than its word.
const MaxTemplate = 4 * MaxMasked

// A Pattern chooses the texts of one cause. It is safe for concurrent use.
type Pattern struct {
	units   []unit
	hasTail bool
}

// Parse reads the Template of a [Group].
func Parse(template string) (*Pattern, error) {
	template = strings.TrimSpace(template)
	switch {
	case template == "":
		return nil, errors.New("the cause is empty")
	case len(template) > MaxTemplate:
		return nil, fmt.Errorf("the cause has %d bytes, and none has more than %d", len(template), MaxTemplate)
	case !utf8.ValidString(template) || strings.ContainsFunc(template, unicode.IsControl):
		return nil, errors.New("the cause is not one line of printable text")
	}
	head, hasTail := strings.CutSuffix(template, anyTail)
	if strings.Contains(head, anyTail) || head == "" {
		return nil, fmt.Errorf("%s stands only at the end of a cause, after other text", anyTail)
	}
	return &Pattern{split(head), hasTail}, nil
}

// Matches reports whether a result of [Mask] belongs to the cause. Among the texts that were mined, it is true of
// exactly those in the template's group.
func (p *Pattern) Matches(masked string) bool {
	units := split(masked)
	if p.hasTail {
		units = units[:min(len(units), len(p.units))]
	}
	return slices.EqualFunc(p.units, units, func(want, got unit) bool {
		switch want.text {
		case anyValue:
			return got.isSlot()
		case anyName:
			return got.kind == name
		}
		return want.kind == got.kind && want.key() == got.key()
	})
}
