package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxTemplate is the most bytes in a template. It exceeds maxMasked since a wildcard can be longer than its word.
const maxTemplate = 4 * maxMasked

// A Pattern chooses the texts of one cause. It is safe for concurrent use.
type Pattern struct {
	units []unit
	gap   int // the place of <words> or <...>, or -1
}

// Parse reads the Template of a [Group].
func Parse(template string) (*Pattern, error) {
	template = strings.TrimSpace(template)
	switch {
	case template == "":
		return nil, errors.New("the cause is empty")
	case len(template) > maxTemplate:
		return nil, fmt.Errorf("the cause has %d bytes, and none has more than %d", len(template), maxTemplate)
	case !utf8.ValidString(template) || strings.ContainsFunc(template, unicode.IsControl):
		return nil, errors.New("the cause is not one line of printable text")
	case strings.Contains(template[:len(template)-1], anyTail), template == anyTail:
		return nil, fmt.Errorf("%s stands only at the end of a cause, after other text", anyTail)
	case strings.Count(template, anyWords)+strings.Count(template, anyTail) > 1:
		return nil, fmt.Errorf("a cause has only one %s or %s", anyWords, anyTail)
	}
	return patternOf(template), nil
}

func patternOf(template string) *Pattern {
	units := split(template)
	return &Pattern{units, slices.IndexFunc(units, func(u unit) bool { return u.text == anyWords || u.text == anyTail })}
}

// Matches reports whether a result of [Mask] belongs to the cause. Among the texts that were mined, it is true of
// exactly those in the template's group.
func (p *Pattern) Matches(masked string) bool {
	_, ok := p.match(split(masked))
	return ok
}

func (p *Pattern) match(units []unit) (gap []unit, ok bool) {
	if p.gap < 0 {
		return nil, slices.EqualFunc(p.units, units, unit.admits)
	}
	end := len(units) - len(p.units) + p.gap + 1
	if end < p.gap || !slices.EqualFunc(p.units[:p.gap], units[:p.gap], unit.admits) ||
		!slices.EqualFunc(p.units[p.gap+1:], units[end:], unit.admits) {
		return nil, false
	}
	return units[p.gap:end], p.units[p.gap].text == anyTail || isPhrase(units[p.gap:end])
}

// isPhrase reports any one word, or a few with nothing of failure among them and no marks but those that join them.
func isPhrase(units []unit) bool {
	for i, u := range units {
		joins := i > 0 && i+1 < len(units) && (u.text == "," || units[i-1].end+1 == units[i+1].start && u.text != "=")
		if i == 5 || u.kind == mark && !joins || len(units) > 1 && u.isFailure() {
			return false
		}
	}
	return true
}

func (u unit) admits(got unit) bool {
	return u.value() == got.value() || u.text == anyValue && got.isSlot() || u.text == anyName && got.kind == name
}
