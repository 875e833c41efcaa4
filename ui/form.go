package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

// Field is one question of a form.
type Field struct {
	Name  string
	Help  string
	Value string
	// Suggested opens with Value selected, so that typing replaces it.
	Suggested bool
	// Placeholder is shown while the field is empty: what applies then.
	Placeholder string
	Required    bool
	// Choices, if any, are the only values; space and the arrows go through them.
	Choices []string
	// Exact is edited on several rows and keeps every byte of a paste, as a message body needs.
	Exact  bool
	Secret bool
	// FromTop opens with the cursor at the start.
	FromTop bool
	// Elsewhere, if set, has the text changed outside the form, as in the operator's own editor.
	Elsewhere func(text string, done func(changed string))
	// Complete, if set, says from the values of all fields how the text could go on. It is asked while drawing.
	Complete func(text string, values []string) Completion
	// TakesNew says that a part of a known word may be meant as it stands, so that tab does not complete it.
	TakesNew bool
	// Advanced fields come last, and show once the operator moves past the others.
	Advanced bool
	// Applies, if set, says from the values of all fields whether this one is asked. If not, it is submitted empty.
	Applies func(values []string) bool
}

// Form asks for several values at once. Enter submits it from any field.
type Form struct {
	// Banner, if set, gives a warning for the values as they stand, or "".
	Banner func(values []string) string
	// Below, if set, gives at most height lines to stand under the fields.
	Below func(width, height int) []Line
	// Changed and Closed, if set, are told of each change to the values, and when the form goes.
	Changed func(values []string)
	Closed  func()

	title   string
	fields  []Field
	editors []editor
	submit  func(values []string)
	focus   int
	top     int
	shown   int // the fields before this index have been revealed
	problem string
	// completer and offeredRows are the focused field's.
	completer   completer
	offeredRows int
}

// NewForm opens on the first required field that is empty. The form stays open
// when it calls submit, so that a refusal can be put right without retyping.
func NewForm(title string, fields []Field, submit func(values []string)) *Form {
	form := &Form{title: title, fields: fields, submit: submit, editors: make([]editor, len(fields))}
	for i, field := range fields {
		form.editors[i] = editor{exact: field.Exact, masked: field.Secret, selected: field.Suggested && field.Value != ""}
		form.editors[i].set(field.Value)
		if field.FromTop {
			form.editors[i].cursor = 0
		}
		if !field.Advanced || field.Value != "" {
			form.shown = i + 1
		}
	}
	form.moveTo(max(form.firstMissing(), 0))
	return form
}

// Ask opens a form that closes once accept takes its values. If accept gives a problem, the form shows that and stays.
func (s *Shell) Ask(title string, fields []Field, accept func(values []string) (problem string)) *Form {
	form := NewForm(title, fields, nil)
	form.submit = func(values []string) {
		if form.problem = accept(values); form.problem == "" {
			s.Close(form)
		}
	}
	s.Open(form)
	return form
}

// Focus moves to a field, if it is asked.
func (f *Form) Focus(index int) {
	if slices.Contains(f.asked(), index) {
		f.moveTo(index)
	}
}

func (f *Form) moveTo(index int) {
	f.focus, f.completer, f.offeredRows = index, completer{}, 0
}

// Refuse shows why the values were not accepted.
func (f *Form) Refuse(problem string) { f.problem = problem }

// asked returns the indexes of the fields that apply.
func (f *Form) asked() (indexes []int) {
	typed := make([]string, len(f.fields))
	for i := range typed {
		typed[i] = f.editors[i].text
	}
	for i, field := range f.fields {
		if field.Applies == nil || field.Applies(typed) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (f *Form) firstMissing() int {
	for _, i := range f.asked() {
		if f.fields[i].Required && f.editors[i].text == "" {
			return i
		}
	}
	return -1
}

// step moves the focus through the fields that are asked, and round at the ends.
func (f *Form) step(by int) {
	asked := f.asked()
	f.moveTo(asked[(slices.Index(asked, f.focus)+by+len(asked))%len(asked)])
}

const elsewhereKey = "ctrl+o"

func (f *Form) tellChange(before []string) {
	if now := f.Values(); f.Changed != nil && !slices.Equal(before, now) {
		f.Changed(now)
	}
}

func (f *Form) press(s *Shell, key tea.KeyPressMsg) {
	defer f.tellChange(f.Values())
	f.problem = ""
	field, editor := f.fields[f.focus], &f.editors[f.focus]
	switch name := key.String(); {
	case name == "esc":
		s.Close(f)
	case name == "enter":
		f.finish()
	case name == elsewhereKey && field.Elsewhere != nil:
		field.Elsewhere(editor.text, func(changed string) {
			defer f.tellChange(f.Values())
			editor.text, editor.cursor = changed, 0
		})
	case field.Exact && editor.moveLines(lineMoves[name]):
	case f.complete(name):
	case name == "tab", name == "down":
		f.step(1)
	case name == "shift+tab", name == "up":
		f.step(-1)
	case len(field.Choices) > 0:
		at := max(slices.Index(field.Choices, editor.text), 0)
		step := map[string]int{"space": 1, "right": 1, "left": len(field.Choices) - 1}[name]
		editor.set(field.Choices[(at+step)%len(field.Choices)])
	case field.Exact && (name == "alt+enter" || name == "ctrl+j"):
		editor.insert("\n")
	default:
		editor.press(key)
	}
}

func (f *Form) finish() {
	if missing := f.firstMissing(); missing >= 0 {
		if missing == f.focus {
			f.problem = f.fields[missing].Name + " is needed"
		}
		f.moveTo(missing)
		return
	}
	f.submit(f.Values())
}

// Values are those of the fields as they stand.
func (f *Form) Values() []string {
	values := make([]string, len(f.fields))
	for _, i := range f.asked() {
		values[i] = f.editors[i].text
	}
	return values
}

func (f *Form) paste(text string) {
	defer f.tellChange(f.Values())
	if len(f.fields[f.focus].Choices) == 0 {
		f.editors[f.focus].paste(text)
	}
}
