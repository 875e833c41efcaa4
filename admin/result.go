package admin

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"qdesk/backend"
)

// Shape says how a result is printed.
type Shape int

// The shapes.
const (
	// One is a single object.
	One Shape = iota
	// List is a whole list.
	List
	// Stream is the next items of a list that goes on.
	Stream
	// Part is the next items of a List that is too long to hold. A List, or the end of the action, ends it.
	// Only a request with a Stdout is shown parts.
	Part
)

// Result is what an action shows. Its cells are outside text, not yet made safe.
type Result interface {
	Shape() Shape
	Len() int
	// Header and Cells are the items as a table. With no header, an item is
	// shown by its fields.
	Header() []string
	Cells(i int) []string
	JSON(i int) ([]byte, error)
	// ForPeople is what the command line prints when no other format is asked for. See [Retold].
	ForPeople() Result
	retold(forPeople Result) Result
}

// Column is one column of a table of T, on the command line and, if it has a Place, in the console's live table.
type Column[T any] struct {
	Title string
	Cell  func(T) string
	// Count, in place of Cell, gives a figure, which the console groups, or with Seconds shows as an age.
	Count func(*T) backend.Count
	// Has, if set, leaves the column out of a list in which no item has it.
	// In the console, to have a figure is to know it.
	Has func(T) bool
	// Lacks, if set, picks the items whose unknown figure is not worth the console's room.
	Lacks func(T) bool
	// Short, if set, is the console's title.
	Short string
	// Place counts from 1. Priority and Shrink say how the column gives way on a narrow screen;
	// a Pinned one, the name, does so last.
	Place, Priority, Shrink int
	// State marks the column that the console colours by the item's state.
	Pinned, Seconds, State bool
	// SortBy, if set, names the console's key that sorts by the column.
	SortBy Order
	// Context marks the column after which the console says that a row is production.
	Context bool
}

// Order is one that has a key of its own in the console.
type Order string

// The orders.
const (
	ByName  Order = "name"
	ByDepth Order = "depth"
	ByAge   Order = "age"
)

// Layout is how a type of item is shown as a table.
type Layout[T any] []Column[T]

// List is a whole list of items.
func (l Layout[T]) List(items []T) Result {
	shown := slices.DeleteFunc(slices.Clone(l), func(c Column[T]) bool {
		return c.Has != nil && !slices.ContainsFunc(items, c.Has)
	})
	return result[T]{shape: List, layout: shown, items: items}
}

// Stream is the next items of a list that goes on.
func (l Layout[T]) Stream(items ...T) Result {
	return result[T]{shape: Stream, layout: l, items: items}
}

// Part is the next items of a long list.
func (l Layout[T]) Part(items []T) Result { return result[T]{shape: Part, layout: l, items: items} }

// Object is a single item, shown by its fields.
func Object[T any](item T) Result { return result[T]{shape: One, items: []T{item}} }

// Retold gives a result another form for people, and leaves what programs read as it is.
func Retold(forPrograms, forPeople Result) Result { return forPrograms.retold(forPeople) }

// Items returns a result's items, if they are of type T.
func Items[T any](r Result) ([]T, bool) {
	typed, ok := r.(result[T])
	return typed.items, ok
}

type result[T any] struct {
	shape  Shape
	layout Layout[T]
	items  []T
	// forPeople is nil unless it differs.
	forPeople Result
}

func (r result[T]) ForPeople() Result {
	if r.forPeople != nil {
		return r.forPeople
	}
	return r
}

func (r result[T]) retold(forPeople Result) Result {
	r.forPeople = forPeople
	return r
}

func (r result[T]) Shape() Shape { return r.shape }

func (r result[T]) Len() int { return len(r.items) }

func (r result[T]) Header() []string {
	header := make([]string, len(r.layout))
	for i, column := range r.layout {
		header[i] = column.Title
	}
	return header
}

func (r result[T]) Cells(i int) []string {
	cells := make([]string, len(r.layout))
	for j, column := range r.layout {
		if column.Count != nil {
			cells[j] = CountCell(column.Count(&r.items[i]))
		} else {
			cells[j] = column.Cell(r.items[i])
		}
	}
	return cells
}

func (r result[T]) JSON(i int) ([]byte, error) { return backend.MarshalJSON(r.items[i]) }

// FieldsOf returns one item's fields for a person to read: those under
// `details` stand with the others, and empty ones are left out.
func FieldsOf(r Result, i int) (backend.Fields, error) {
	encoded, err := r.JSON(i)
	if err != nil {
		return nil, err
	}
	var top, shown backend.Fields
	if err := json.Unmarshal(encoded, &top); err != nil {
		return nil, err
	}
	for _, field := range top {
		var details backend.Fields
		if field.Name == "details" && json.Unmarshal([]byte(field.Value.String()), &details) == nil {
			shown = append(shown, details...)
		} else if text := field.Value.String(); text != "" && text != "[]" && text != "{}" {
			shown = append(shown, field)
		}
	}
	return shown, nil
}

// Done is the result of a change that has nothing more to show.
type Done struct {
	Context string `json:"context"`
	Object  string `json:"object"`
	Summary string `json:"summary"`
}

// Page is a result that is a text of its own, such as a decoded message.
type Page struct {
	Format string `json:"format"`
	Text   string `json:"text"`
	// Results are given where the text tells of a plan's steps.
	Results []StepResult `json:"results,omitempty"`
}

// StepResult is what became of one command of a script.
type StepResult struct {
	Line    int    `json:"line"`
	Command string `json:"command"`
	// Outcome is done, not_run or an error kind.
	Outcome string               `json:"outcome"`
	Output  []string             `json:"output"`
	Error   backend.OptionalText `json:"error"`
}

// Markdown is the Format of a Page that the console shows as a page of its own, whole or not.
const Markdown = "markdown"

// CountCell is a count as a table cell.
func CountCell(count backend.Count) string {
	if !count.Known {
		return backend.UnknownText
	}
	return strconv.FormatInt(count.N, 10)
}

// TextCell is text that may be unknown, as a table cell.
func TextCell(text backend.OptionalText) string { return cmp.Or(string(text), backend.UnknownText) }

// Plural is [english.Plural] for any type of count: "1 message", "88 messages".
func Plural[N ~int | ~int64 | ~uint64](n N, noun string) string {
	return english.Plural(int(n), noun, "")
}

// TextPage is a result that is one page of plain text.
func TextPage(text string) Result { return Object(Page{Format: "text", Text: text}) }
