package admin

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"qdesk/admin/config"
	"qdesk/backend"
)

// Usage is the command with its positional parameters, such as "queue put QUEUE [BODY]".
func (a *Action) Usage() string {
	usage := a.Command
	for _, param := range a.Params {
		if !param.Positional {
			continue
		}
		word := param.Display()
		if param.Repeated {
			word += "..."
		}
		if !param.Required {
			word = "[" + word + "]"
		}
		usage += " " + word
	}
	return usage
}

// BindFlags adds the action's flags to a set. Parsing the set fills args.
func (a *Action) BindFlags(flags *pflag.FlagSet, args Args) {
	for _, param := range a.Params {
		value := flagValue{param, args}
		if param.Positional {
			if param.Flag != "" {
				flags.Var(value, param.Flag, param.Help+", in place of "+param.Display())
			}
			continue
		}
		flag := flags.VarPF(value, param.Name, "", param.Help)
		if param.Off != "" {
			flag.Usage += "; " + param.Display() + "=false " + param.Off
		}
		if len(param.Choices) > 0 {
			flag.Usage += ": " + strings.Join(param.Choices, ", ")
		}
		if param.Systems != nil {
			flag.Usage += " [" + strings.Join(param.Systems, ", ") + "]"
		}
		if param.Type == Bool {
			flag.DefValue, flag.NoOptDefVal = "false", "true"
		}
	}
}

// BindWords fills args with the words that are not flags. A parameter that its flag has given takes none,
// unless it is repeated.
func (a *Action) BindWords(words []string, args Args) error {
	open := slices.DeleteFunc(slices.Clone(a.Params), func(p Param) bool {
		return !p.Positional || p.Flag != "" && !p.Repeated && args.Has(p.Name)
	})
	for i, param := range open {
		// An optional word in front of a required one is the one that is left out.
		if len(words) == 0 || !param.Required && len(words) <= countRequired(open[i+1:]) {
			continue
		}
		taken := 1
		if param.Repeated {
			taken = len(words)
		}
		args[param.Name], words = slices.Concat(words[:taken], args[param.Name]), words[taken:]
	}
	if len(words) > 0 {
		return backend.Errorf(backend.Invalid, "%s: one argument too many: %q", a.Command, words[0]).
			WithHint("usage: qdesk %s; put quotes around a value with spaces", a.Usage())
	}
	return nil
}

func countRequired(params []Param) (n int) {
	for _, param := range params {
		if param.Required {
			n++
		}
	}
	return n
}

type flagValue struct {
	param Param
	args  Args
}

func (v flagValue) String() string { return v.param.Default }

func (v flagValue) Set(value string) error {
	v.args[v.param.Name] = append(v.args[v.param.Name], value)
	return nil
}

func (v flagValue) Type() string {
	switch v.param.Type {
	case Bool:
		return "bool"
	case Int:
		return "N"
	case Duration:
		return "DURATION"
	case InputFile, OutputFile:
		return "FILE"
	case ContextName, QueueName, TopicName, NodeName, FormatName, Variable:
		return "NAME"
	}
	return "TEXT"
}

// How many ids a command line names: in the records, and in a dialog. A whole cause may have thousands.
const mostIDsRecorded, mostIDsInBrief = 20, 3

// commandLine is the call as a shell command, with message content, secrets and more than mostIDs ids left out.
func (c *Call) commandLine(mostIDs int) string {
	var global []string
	// Local goes without saying, unless another context is the default.
	if named := c.Context != config.Local || c.Caller.Default != ""; named && (!c.AllContexts || !c.Action.Global) {
		global = []string{"-c", c.Context}
	}
	shown := Args{}
	for _, param := range c.Action.Params {
		values := c.Args[param.Name]
		if param.Role == RowID && len(values) > mostIDs {
			values = []string{"… " + Plural(len(values), "id")}
		}
		for _, value := range values {
			if param.IsPrivate() && (param.Type != Body || value != Stdio) {
				value = "…"
			}
			shown[param.Name] = append(shown[param.Name], value)
		}
	}
	return "qdesk " + JoinWords(c.Action.words(shown, global))
}

// words are the command, then the global flags, then the arguments that differ from their defaults.
func (a *Action) words(args Args, global []string) []string {
	words := append(strings.Fields(a.Command), global...)
	var positional []string
	for _, param := range a.Params {
		standard, _ := param.canonical(param.Default)
		for _, value := range args[param.Name] {
			switch {
			case param.Positional:
				positional = append(positional, value)
			case param.Default != "" && value == standard:
			case param.Type == Bool && value == "true":
				words = append(words, param.Display())
			case param.Type == Bool:
				words = append(words, param.Display()+"="+value)
			default:
				words = append(words, param.Display(), value)
			}
		}
	}
	if slices.ContainsFunc(positional, func(value string) bool {
		return value != Stdio && strings.HasPrefix(value, "-")
	}) {
		words = append(words, "--")
	}
	return append(words, positional...)
}
