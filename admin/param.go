package admin

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"qdesk/backend"
)

// ParamType says how a parameter is read, who may give it, and whether it may be recorded.
type ParamType int

// The parameter types.
const (
	Text ParamType = iota
	Int
	Bool
	// Duration is Go's form (90s, 5m), days (4d), or a bare number of seconds.
	Duration
	ContextName
	QueueName
	TopicName
	NodeName
	// FormatName chooses how the call reads bodies.
	FormatName
	// Content is part of a message. It is never audited.
	Content
	// Body is a message's whole content; "-" reads standard input. It is never audited.
	Body
	// InputFile and OutputFile name a file of this machine, or "-" for the
	// caller's own input or output, which is all that a remote caller may give.
	InputFile
	OutputFile
	// Program is run on this machine. Remote callers may not give one.
	Program
	// Secret is never shown or recorded. Remote callers may not give one.
	Secret
	// Variable names an environment variable of this machine. Remote callers may not give one.
	Variable
)

// ParamRole says what a parameter means to the console, which knows none by its name.
type ParamRole string

// The roles, beside those of [Names].
const (
	// RowID and Receipt take the selected row's, or if they are repeated those of the marked rows.
	RowID   ParamRole = "id"
	Receipt ParamRole = "receipt"
	// OldBody takes the selected message's body, and Seqno starts as the last that was sent on the selected subject.
	OldBody ParamRole = "old body"
	Seqno   ParamRole = "seqno"
	// Search and Limit choose items, and are not asked for once rows are chosen. No history keeps a search.
	Search ParamRole = "search"
	Limit  ParamRole = "limit"
	// After starts a list behind one of its items.
	After ParamRole = "after"
	// Rewrite, SetAttribute and RemoveAttribute change messages, and the console shows how as they are typed.
	Rewrite         ParamRole = "rewrite"
	SetAttribute    ParamRole = "set attribute"
	RemoveAttribute ParamRole = "remove attribute"
	// Attributes and Group take those of a received message, and mark the action that sends one again.
	Attributes ParamRole = "attributes"
	Group      ParamRole = "group"
	// Compose builds a body, and is not asked for once a message gives one. A repeated one stands in for the body.
	Compose ParamRole = "compose"
	// Replay sends a dead letter's edited copy to its source.
	Replay ParamRole = "replay"
	// MoveTo and RedriveTo name a destination, and mark the two actions by which the console rewrites messages.
	MoveTo    ParamRole = "move to"
	RedriveTo ParamRole = "redrive to"
	// BodyFormat names a format, and takes the one that was chosen for a list.
	BodyFormat ParamRole = "body format"
	// FromDump has a look read a file in place of its queue.
	FromDump ParamRole = "from dump"
	// CommandLineOnly is never asked for in a form.
	CommandLineOnly ParamRole = "command line only"
	// Canary is how many messages go first.
	Canary ParamRole = "canary"
	// Consent has a search also read the queues where a look needs it.
	Consent ParamRole = "consent"
	// Pace slows a transfer of many messages, whose effect the console always shows first.
	Pace ParamRole = "pace"
)

// Names is the role of the parameter that names the object of an action, which a selected row fills.
func Names(kind ObjectKind) ParamRole { return ParamRole(kind) }

// Stdio is the file name that stands for the caller's own input or output.
const Stdio = "-"

// Param is one input of an action: a flag or an argument, and a form field.
type Param struct {
	Name string
	// Flag gives a positional parameter too, where other actions take the same thing by that flag.
	Flag string
	Type ParamType
	Role ParamRole
	Help string
	// Off says what a Bool does when it is given as false, if that differs from leaving it out.
	Off string
	// Positional parameters are given in order, without a flag.
	Positional bool
	Required   bool
	Repeated   bool
	Default    string
	// Choices are matched in any case.
	Choices []string
	// Suggest, if set, finds likely values on this machine. Others are valid too.
	Suggest func() []string
	// Min and Max bound an Int; a Max of 0 is no bound.
	Min, Max int64
	// Advanced parameters are left out of a form until the operator asks for more.
	Advanced bool
	// Systems are the types of context that take this parameter; nil is all of them.
	Systems []string
	// Needs, if set, chooses the Systems by the features of their default settings; see [Table.For].
	Needs func(backend.Features) bool
	// When, if set, says from a form's other values whether to ask for this one.
	When func(Args) bool
}

// AppliesTo reports whether a context of that type takes the parameter.
func (p Param) AppliesTo(contextType string) bool {
	return p.Systems == nil || slices.Contains(p.Systems, contextType)
}

// For returns the table with the Systems of each parameter that Needs a feature. It changes no action in place.
func (t Table) For(drivers []backend.Driver) Table {
	t = slices.Clone(t)
	for i, action := range t {
		for j, param := range action.Params {
			if param.Needs == nil {
				continue
			}
			param.Systems = backend.TypesWhere(drivers, func(d backend.Driver) bool {
				return param.Needs(backend.FeaturesOf(d.NewSettings()))
			})
			t[i] = new(*t[i])
			t[i].Params = slices.Clone(t[i].Params)
			t[i].Params[j] = param
		}
	}
	return t
}

// Offered returns the values that a form and completion offer.
func (p Param) Offered() []string {
	if p.Suggest != nil {
		return p.Suggest()
	}
	return p.Choices
}

// WithRole is the parameter with a role that it has in one action only.
func (p Param) WithRole(role ParamRole) Param {
	p.Role = role
	return p
}

// Display is the parameter as it is written on a command line.
func (p Param) Display() string {
	if p.Positional {
		return strings.ToUpper(p.Name)
	}
	return "--" + p.Name
}

// Check returns the value in its one canonical spelling, or why it is not valid.
func (p Param) Check(value string) (string, error) {
	canonical, problem := p.canonical(value)
	if problem != "" {
		return "", backend.Errorf(backend.Invalid, "%s %s, not %q", p.Display(), problem, value)
	}
	return canonical, nil
}

func (p Param) canonical(value string) (canonical, problem string) {
	if len(p.Choices) > 0 {
		i := slices.IndexFunc(p.Choices, func(choice string) bool { return strings.EqualFold(choice, value) })
		if i < 0 {
			return "", "must be one of " + strings.Join(p.Choices, ", ")
		}
		return p.Choices[i], ""
	}
	switch p.Type {
	case Int:
		n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		if p.Max > 0 && (err != nil || n < p.Min || n > p.Max) {
			return "", fmt.Sprintf("must be a whole number from %d to %d", p.Min, p.Max)
		}
		if err != nil || n < p.Min {
			return "", fmt.Sprintf("must be a whole number, %d or more", p.Min)
		}
		return strconv.FormatInt(n, 10), ""
	case Bool:
		b, err := strconv.ParseBool(value)
		if err != nil {
			return "", "must be true or false"
		}
		return strconv.FormatBool(b), ""
	case Duration:
		d, err := backend.ParseDuration(value)
		if err != nil {
			return "", "must be a duration such as 30s, 5m or 4d"
		}
		return d.String(), ""
	case Body, Content:
		return value, ""
	}
	if value == "" && p.Required {
		return "", "must have a value"
	}
	return value, ""
}

// ReachesHost reports whether giving this value touches the files, programs or secrets of this machine.
func (p Param) ReachesHost(value string) bool {
	switch p.Type {
	case InputFile, OutputFile:
		return value != Stdio
	case Program, Secret, Variable:
		return true
	}
	return false
}

// IsPrivate reports whether the value must never be recorded.
func (p Param) IsPrivate() bool { return p.Type == Content || p.Type == Body || p.Type == Secret }

// Args are the values given for an action's parameters, by name. In a [Call]
// they have been checked, and defaults are filled in.
type Args map[string][]string

// Has reports whether the parameter has a value.
func (a Args) Has(name string) bool { return len(a[name]) > 0 }

// Text returns the parameter's value, or "".
func (a Args) Text(name string) string {
	text, _ := backend.Options(a).Text(name)
	return text
}

// Int returns an Int parameter, or 0.
func (a Args) Int(name string) int {
	n, _ := backend.Options(a).Int(name)
	return int(n)
}

// Bool returns a Bool parameter, or false.
func (a Args) Bool(name string) bool { return a.Text(name) == "true" }

// Duration returns a Duration parameter, or 0.
func (a Args) Duration(name string) time.Duration {
	d, _ := backend.Options(a).Duration(name)
	return d
}

// check returns the arguments in canonical form, with defaults.
func (a *Action) check(given Args, contextType string) (Args, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(a.Params, func(p Param) bool { return p.Name == name }) {
			return nil, backend.Errorf(backend.Invalid, "there is no parameter %q", name)
		}
	}
	checked := Args{}
	for _, param := range a.Params {
		values := given[param.Name]
		if len(values) > 0 && !param.AppliesTo(contextType) {
			return nil, backend.Errorf(backend.Invalid, "%s is for %s contexts, and this one is %s",
				param.Display(), strings.Join(param.Systems, " and "), contextType)
		}
		if len(values) == 0 && param.Default != "" {
			values = []string{param.Default}
		}
		if len(values) == 0 && param.Required {
			return nil, backend.Errorf(backend.Invalid, "%s is missing", param.Display()).WithHint("usage: qdesk %s", a.Usage())
		}
		if len(values) > 1 && !param.Repeated {
			return nil, backend.Errorf(backend.Invalid, "%s is given more than once", param.Display())
		}
		for _, value := range values {
			canonical, err := param.Check(value)
			if err != nil {
				return nil, err
			}
			checked[param.Name] = append(checked[param.Name], canonical)
		}
	}
	return checked, nil
}
