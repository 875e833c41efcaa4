package rows

import (
	"fmt"
	"regexp"
	"strings"

	"qdesk/codec/tuple"
)

// numbers parses the cells that are not text.
type numbers struct {
	mark decimalMark
	// line is that of the row being parsed.
	line int
	// withholds reads no number that needs the mark, since a later row may yet oppose it.
	withholds bool
}

func newNumbers(options Options) *numbers {
	mark := options.surveyed
	if options.Decimal != "" {
		mark = options.Decimal[0]
	}
	return &numbers{mark: decimalMark{char: mark, given: mark != 0}}
}

// inRow runs parse on the cells of one row, and again if a later cell settles an earlier one.
func (n *numbers) inRow(line int, parse func() error) error {
	n.line = line
	wasSettled := n.mark.isSettled()
	err := parse()
	if err != nil && !wasSettled && n.mark.isSettled() {
		return parse()
	}
	return err
}

// The groups are the sign, the whole part, the fraction and the exponent.
var (
	withPoint = regexp.MustCompile(`^([-+]?)(\d*|[1-9]\d{0,2}(?:[, ']\d{3})+)(?:\.(\d*))?([eE][-+]?\d+)?$`)
	withComma = regexp.MustCompile(`^([-+]?)(\d*|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,(\d*))?([eE][-+]?\d+)?$`)

	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")
	ungrouped  = strings.NewReplacer(",", "", ".", "", " ", "", "'", "")
)

func (n *numbers) parse(t tuple.Type, cell string) (tuple.Value, error) {
	if n.mayBePlain(t, cell) {
		if value, err := tuple.ParseValue(t, n.plain(t, cell)); err == nil {
			return value, nil
		}
	}
	cell = strings.TrimSpace(cell)
	switch {
	case t == tuple.Blob:
		return tuple.ParseValue(t, cell)
	case cell == "":
		return tuple.Value{}, fmt.Errorf("the cell is empty, and %s needs a value", t)
	case t == tuple.Boolean:
		return parseBoolean(cell)
	}
	return n.parseWritten(t, cell)
}

// mayBePlain is false for a cell that has to be weighed against the decimal mark.
func (n *numbers) mayBePlain(t tuple.Type, cell string) bool {
	if n.withholds || !n.mark.isSettled() {
		// The usual number agrees with the mark and has no group of three digits after it, so it tells nothing new.
		at := strings.IndexAny(cell, ".,")
		return at < 0 || n.mark.confirmed && cell[at] == n.mark.char && len(strings.TrimSpace(cell[at+1:])) != len("000")
	}
	return n.mark.char == '.' || !t.IsFloat() || !strings.Contains(cell, ".")
}

// plain spares the usual decimal comma the regular expressions.
func (n *numbers) plain(t tuple.Type, cell string) string {
	if n.mark.char == ',' && t.IsFloat() {
		return strings.Replace(cell, ",", ".", 1)
	}
	return cell
}

func parseBoolean(cell string) (tuple.Value, error) {
	switch strings.ToLower(cell) {
	case "true", "yes", "y":
		return tuple.Value{Int: 1}, nil
	case "false", "no", "n":
		return tuple.Value{}, nil
	}
	return tuple.ParseValue(tuple.Boolean, cell)
}

// parseWritten reads a number as people write it.
func (n *numbers) parseWritten(t tuple.Type, cell string) (tuple.Value, error) {
	text := typography.Replace(cell)
	point, comma := withPoint.FindStringSubmatch(text), withComma.FindStringSubmatch(text)
	if point == nil && comma == nil || !strings.ContainsAny(text, "0123456789") {
		return tuple.Value{}, fmt.Errorf("%.40q is not a value of %s", cell, t)
	}
	hasPoint, hasComma := strings.Contains(text, "."), strings.Contains(text, ",")
	hasExponent := strings.ContainsAny(text, "eE") // nobody groups the digits before one
	switch {
	case !hasPoint && !hasComma:
	case point == nil, comma != nil && hasComma && hasExponent:
		n.mark.observe(',', cell, n.line, hasPoint && hasComma)
		point = nil
	case comma == nil, hasExponent:
		n.mark.observe('.', cell, n.line, hasPoint && hasComma)
		comma = nil
	case n.withholds || !n.mark.isSettled():
		return tuple.Value{}, fmt.Errorf("%.40q %w", cell, errAmbiguous)
	}
	parts := point
	if n.mark.char == ',' {
		parts = comma
	}
	if parts == nil {
		return tuple.Value{}, fmt.Errorf("%.40q is not a number where %s; --decimal sets the mark", cell, n.mark.describe())
	}
	return valueOf(t, cell, parts)
}

// valueOf takes the groups of withPoint or withComma.
func valueOf(t tuple.Type, cell string, parts []string) (tuple.Value, error) {
	whole, fraction, exponent := parts[1]+ungrouped.Replace(parts[2]), parts[3], parts[4]
	switch {
	case t.IsFloat():
		return tuple.ParseValue(t, strings.TrimSuffix(whole+"."+fraction, ".")+exponent)
	case exponent != "": // a spreadsheet that writes 1.23457E+11 has dropped digits
		return tuple.Value{}, fmt.Errorf("%.40q has an exponent and may have lost digits; %s needs them all written out",
			cell, t)
	case strings.Trim(fraction, "0") != "":
		return tuple.Value{}, fmt.Errorf("%.40q is not a whole number, which %s needs", cell, t)
	}
	return tuple.ParseValue(t, whole)
}

// looksLike reports whether a cell is meant as a value of t, even one out of range. Text proves nothing.
func looksLike(t tuple.Type, cell string) bool {
	cell = typography.Replace(strings.TrimSpace(cell))
	switch {
	case t == tuple.RString, cell == "":
		return false
	case t.IsInteger(), t.IsFloat():
		return strings.ContainsAny(cell, "0123456789") && (withPoint.MatchString(cell) || withComma.MatchString(cell))
	}
	_, err := new(numbers).parse(t, cell)
	return err == nil
}
