package rows

import (
	"fmt"
	"strings"
	"unicode"

	"qdesk/codec/tuple"
)

// names finds a column by a header cell or a JSON key.
type names struct {
	schema        tuple.Schema
	exact, folded map[string]int
}

func newNames(schema tuple.Schema) names {
	n := names{schema, map[string]int{}, map[string]int{}}
	for i, column := range schema {
		n.exact[column.Name] = i
		if _, taken := n.folded[fold(column.Name)]; taken {
			i = -1 // only the exact spelling tells such columns apart
		}
		n.folded[fold(column.Name)] = i
	}
	return n
}

// fold makes "First Name", "first_name" and "firstName" the same.
func fold(name string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsSpace(char) || char == '_' || char == '-' {
			return -1
		}
		return unicode.ToLower(char)
	}, name)
}

func (n names) find(name string) (column int, ok bool) {
	if column, ok = n.exact[strings.TrimSpace(name)]; !ok {
		column, ok = n.folded[fold(name)]
	}
	return column, ok && column >= 0
}

// match is how a list of names covers the schema.
type match struct {
	// positions has, for each column, where its name stands in the list.
	positions []int
	missing   []string
	repeated  error
}

func (n names) match(list []string) match {
	m := match{positions: make([]int, len(n.schema))}
	seen := make([]bool, len(n.schema))
	for position, name := range list {
		column, ok := n.find(name)
		if !ok {
			continue
		}
		if seen[column] {
			m.repeated = fmt.Errorf("column %s is named twice, as %.40q and %.40q", n.schema[column].Name,
				list[m.positions[column]], name)
		}
		m.positions[column], seen[column] = position, true
	}
	for i, column := range n.schema {
		if !seen[i] {
			m.missing = append(m.missing, column.Name)
		}
	}
	return m
}

// ColumnError is what is wrong with one cell. Err may quote it.
type ColumnError struct {
	Column string
	Err    error
}

func (e ColumnError) Error() string { return fmt.Sprintf("column %s: %v", e.Column, e.Err) }
func (e ColumnError) Unwrap() error { return e.Err }

func inColumn(column tuple.Column, err error) error { return ColumnError{column.Name, err} }
