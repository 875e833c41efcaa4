package search

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"qdesk/backend"
	"qdesk/messages/content"
)

// grepBudget bounds a pattern's size times a text's, which at worst is some tenths of a second.
const grepBudget = 32 << 20

// pattern is a regular expression. Matching cannot be interrupted, and takes up to size steps for each byte.
type pattern struct {
	*regexp.Regexp
	size int
	// caseless is the pattern in lower case, if it is plain ASCII to be found in any case, as that of find is.
	caseless []byte
}

func compilePattern(source string) (*pattern, error) {
	if err := checkLength(source); err != nil {
		return nil, err
	}
	size := patternSize(source)
	if size > maxPatternSize {
		return nil, errPastLimit("is larger than the limit of %d steps, once its repeats are written out", maxPatternSize)
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "%q is not a regular expression: %w", source, err)
	}
	if _, isLiteral := compiled.LiteralPrefix(); isLiteral && len(source) < 256 {
		size = 0 // a string search
	}
	p := &pattern{Regexp: compiled, size: size}
	parsed, _ := syntax.Parse(source, syntax.Perl) // it has compiled
	if parsed.Op == syntax.OpLiteral && parsed.Flags&syntax.FoldCase != 0 && slices.Max(parsed.Rune) < utf8.RuneSelf {
		p.caseless = bytes.ToLower([]byte(string(parsed.Rune)))
	}
	return p, nil
}

// rulesOut is many times quicker than matching.
// The long s is the one letter that folds to ASCII and is lower case already.
func (p *pattern) rulesOut(text []byte) bool {
	return !bytes.Contains(bytes.ToLower(text), p.caseless) && !bytes.ContainsRune(text, 'ſ')
}

// patternSize is about the length of a pattern's program, found without building it. That of a bad pattern is 0.
func patternSize(source string) int {
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return 0
	}
	return steps(parsed)
}

func steps(node *syntax.Regexp) int {
	total := 1
	if node.Op == syntax.OpLiteral {
		total = len(node.Rune)
	}
	for _, part := range node.Sub {
		total += steps(part)
	}
	return total * max(1, node.Min, node.Max)
}

// test tries every text of the body, and the attributes.
func (p *pattern) test(body *content.Content) (bool, error) {
	texts, unseen := body.Texts()
	for _, attribute := range body.Attributes() {
		texts = append(texts, attribute.Value, slices.Concat([]byte(attribute.Name), []byte("="), attribute.Value))
	}
	if p.caseless != nil {
		texts = slices.DeleteFunc(slices.Clone(texts), p.rulesOut)
	}
	work := task{Pattern: p.String(), Texts: texts}
	var found result
	var err error
	if int64(p.size)*int64(work.size()) <= grepBudget {
		found.Found = slices.ContainsFunc(texts, p.Match)
	} else {
		found, err = runInWorker(work)
	}
	if err == nil && !found.Found && unseen != nil {
		err = errBody(unseen.Error())
	}
	return found.Found, err
}
