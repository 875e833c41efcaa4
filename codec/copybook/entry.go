package copybook

import (
	"slices"
	"strconv"
	"strings"
)

type usage int

const (
	unstated usage = iota
	display
	national
	packed
	binary
	native  // COMP-5
	compact // COMP-X
	address
	shortFloat
	longFloat
)

var usages = map[string]usage{
	"DISPLAY": display, "NATIONAL": national, "COMP-3": packed, "PACKED-DECIMAL": packed,
	"COMP": binary, "COMP-0": binary, "COMP-4": binary, "BINARY": binary, "COMP-5": native, "COMP-X": compact,
	"POINTER": address, "INDEX": address, "COMP-1": shortFloat, "COMP-2": longFloat,
}

func usageOf(word string) usage { return usages[strings.Replace(word, "COMPUTATIONAL", "COMP", 1)] }

var (
	nameForm      = pattern(`^[\pL\d_:#@$-]*\pL[\pL\d_:#@$-]*$`)
	levelForm     = pattern(`^\d\d?$`)
	unsupported   = pattern(`^(COMP|COMPUTATIONAL|BINARY|FLOAT|DISPLAY)-`)
	clauseOpeners = strings.Fields(`PIC PICTURE REDEFINES OCCURS USAGE VALUE VALUES SIGN LEADING TRAILING SYNC
		SYNCHRONIZED JUST JUSTIFIED BLANK INDEXED ASCENDING DESCENDING DEPENDING GROUP-USAGE`)
)

func opensClause(word string) bool {
	return slices.Contains(clauseOpeners, word) || usageOf(word) != unstated
}

// parseEntries gives an item for each entry that takes room.
func parseEntries(lines []token, needsPeriod bool) ([]*item, *lineError) {
	var items []*item
	for tokens, ended := range entries(lines) {
		it, err := parseEntry(tokens)
		switch {
		case err != nil:
			return nil, err
		case !ended && needsPeriod:
			return nil, errorAt(tokens[len(tokens)-1].line, "the entry does not end with a period")
		case it != nil && len(items) == maxEntries:
			return nil, errorAt(it.line, "the copybook has more than %d entries", maxEntries)
		case it != nil:
			items = append(items, it)
		}
	}
	if len(items) == 0 {
		return nil, errorAt(1, "the copybook describes no field")
	}
	return items, nil
}

func parseEntry(tokens []token) (*item, *lineError) {
	first := tokens[0]
	if word := strings.ToUpper(first.text); word == "COPY" || word == "REPLACE" {
		return nil, errorAt(first.line, "%s is not supported: put the text that it stands for in its place", word)
	}
	if !levelForm().MatchString(first.text) {
		return nil, errorAt(first.line, "expected a level number, found %.40q", first.text)
	}
	level, _ := strconv.Atoi(first.text)
	switch {
	case level == 66 || level == 78 || level == 88:
		// Without its period, such an entry would swallow the next field unseen.
		for i, t := range tokens[1:] {
			if word := strings.ToUpper(t.text); i > 0 && (word == "PIC" || word == "PICTURE") ||
				i > 1 && levelForm().MatchString(tokens[i].text) && tokens[i].line > tokens[i-1].line &&
					nameForm().MatchString(word) && !strings.HasPrefix(word, "THR") {
				return nil, errorAt(t.line, "the entry of line %d does not end with a period", first.line)
			}
		}
		return nil, nil
	case level < 1 || level > maxLevel && level != 77:
		return nil, errorAt(first.line, "level %d is not 01 to %d, 66, 77 or 88", level, maxLevel)
	}
	read := func(name string, rest []token) (*item, *lineError) {
		p := clauseParser{tokens: rest, line: first.line, item: &item{name: name, level: level, line: first.line}}
		for len(p.tokens) > 0 && p.err == nil {
			p.clause()
		}
		return p.item, p.err
	}
	if len(tokens) == 1 {
		return read(filler, nil)
	}
	// The name may be left out, and may be a reserved word.
	name := tokens[1].text
	if opensClause(strings.ToUpper(name)) {
		it, err := read(filler, tokens[1:])
		if err == nil && (it.usage == packed || it.usage == binary || it.isFloat()) {
			return it, nil
		}
		if named, namedErr := read(name, tokens[2:]); namedErr == nil {
			return named, nil
		}
		return it, err
	}
	if !nameForm().MatchString(name) {
		return nil, errorAt(tokens[1].line, "%.40q is not a field's name", name)
	}
	return read(name, tokens[2:])
}

// clauseParser reads the clauses of one entry, and keeps the first error.
type clauseParser struct {
	tokens []token
	line   int
	item   *item
	err    *lineError
}

func (p *clauseParser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = errorAt(p.line, "%s: "+format, append([]any{p.item.name}, args...)...)
	}
}

func (p *clauseParser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return strings.ToUpper(p.tokens[0].text)
}

func (p *clauseParser) next(what string) string {
	if len(p.tokens) == 0 {
		p.fail("%s is missing", what)
		return ""
	}
	t := p.tokens[0]
	p.tokens, p.line = p.tokens[1:], t.line
	return t.text
}

func (p *clauseParser) accept(words ...string) bool {
	found := slices.Contains(words, p.peek())
	if found {
		p.next("")
	}
	return found
}

func (p *clauseParser) clause() {
	it := p.item
	switch word := strings.ToUpper(p.next("")); word {
	case "PIC", "PICTURE":
		p.accept("IS")
		text := p.next("the picture")
		if strings.HasPrefix(p.peek(), "(") {
			text += p.next("")
		}
		var err error
		if it.picture, err = parsePicture(strings.ToUpper(text)); err != nil {
			p.fail("picture %.40q %v", text, err)
		}
	case "REDEFINES":
		it.redefines = p.next("the name after REDEFINES")
	case "OCCURS":
		it.occurs = p.count()
		if p.accept("TO") {
			it.occurs = p.count()
		}
		p.accept("TIMES")
		if it.occurs == 0 {
			p.fail("OCCURS must allow at least 1")
		}
	case "DEPENDING":
		p.accept("ON")
		it.dependsOn = []string{p.next("the name after DEPENDING ON")}
		for p.accept("OF", "IN") {
			it.dependsOn = append(it.dependsOn, p.next("the name after OF"))
		}
	case "ASCENDING", "DESCENDING", "INDEXED":
		p.accept("KEY", "BY")
		p.accept("IS")
		p.next("the name after " + word)
		for nameForm().MatchString(p.peek()) && !opensClause(p.peek()) {
			p.next("")
		}
	case "VALUE", "VALUES":
		p.accept("IS", "ARE")
		it.initialRepeats = p.accept("ALL")
		it.initial = p.next("the value")
		for len(it.initial) < maxLineBytes && p.accept("&") {
			it.initial = strings.TrimRight(it.initial, `'"`) + strings.TrimLeft(p.next("the value"), `'"`)
		}
	case "SIGN":
		p.accept("IS")
		if p.peek() != "LEADING" && p.peek() != "TRAILING" {
			p.fail("SIGN needs LEADING or TRAILING")
		}
	case "LEADING", "TRAILING":
		it.sign = signClause{stated: true, leading: word == "LEADING", separate: p.accept("SEPARATE")}
		p.accept("CHARACTER")
	case "SYNC", "SYNCHRONIZED":
		it.synchronized = true
		p.accept("LEFT", "RIGHT")
	case "JUST", "JUSTIFIED":
		it.justified = true
		p.accept("RIGHT")
	case "BLANK":
		p.accept("WHEN")
		if it.blankWhenZero = p.accept("ZERO", "ZEROS", "ZEROES"); !it.blankWhenZero {
			p.fail("BLANK needs WHEN ZERO")
		}
	case "USAGE", "GROUP-USAGE":
		p.accept("IS")
		p.usage(strings.ToUpper(p.next("the usage")))
	case "IS", "GLOBAL", "EXTERNAL", "VOLATILE":
	default:
		p.usage(word)
	}
}

func (p *clauseParser) usage(word string) {
	switch p.item.usage = usageOf(word); {
	case p.item.usage != unstated:
	case levelForm().MatchString(word):
		p.fail("a period is missing before %s", word)
	case unsupported().MatchString(word):
		p.fail("usage %.40s is not supported", word)
	default:
		p.fail("%.40q is not a clause", word)
	}
}

func (p *clauseParser) count() int {
	text := p.next("the number after OCCURS")
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 || count > maxValues {
		p.fail("OCCURS needs a number up to %d, not %.40q", maxValues, text)
	}
	return count
}
