package sinkdoc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
)

// Problem is one mistake. It never holds a password.
type Problem struct {
	File string `json:"file"`
	// Line is 0 when the mistake is on no one line.
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Place is the file and line as an editor takes them.
func (p Problem) Place() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (p Problem) String() string { return p.Place() + ": " + p.Text }

// Error makes one error of all the problems, or nil of none.
func Error(problems []Problem) error {
	if len(problems) == 0 {
		return nil
	}
	texts := make([]string, len(problems))
	for i, problem := range problems {
		texts[i] = problem.String()
	}
	return backend.Errorf(backend.Invalid, "%s", strings.Join(texts, "; "))
}

// place is a line of a file.
type place struct {
	file string
	line int
}

// report gathers problems, so that one run names them all.
type report struct{ problems []Problem }

func (r *report) addf(at place, format string, args ...any) {
	r.problems = append(r.problems, Problem{at.file, at.line, fmt.Sprintf(format, args...)})
}

// sorted drops the repeats that come of checking one specification in several pairs.
func (r *report) sorted() []Problem {
	slices.SortFunc(r.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Text, b.Text))
	})
	return slices.Compact(r.problems)
}
