package admin

import (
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
		if param.Positional {
			continue
		}
		flag := flags.VarPF(flagValue{param, args}, param.Name, "", param.Help)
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

// BindWords fills args with the words that are not flags.
func (a *Action) BindWords(words []string, args Args) error {
	for i, param := range a.Params {
		// An optional word in front of a required one is the one that is left out.
		if !param.Positional || len(words) == 0 || !param.Required && len(words) <= requiredWords(a.Params[i+1:]) {
			continue
		}
		taken := 1
		if param.Repeated {
			taken = len(words)
		}
		args[param.Name], words = words[:taken], words[taken:]
	}
	if len(words) > 0 {
		return backend.Errorf(backend.Invalid, "%s: one argument too many: %q", a.Command, words[0]).
			WithHint("usage: qdesk %s; put quotes around a value with spaces", a.Usage())
	}
	return nil
}

func requiredWords(params []Param) (n int) {
	for _, param := range params {
		if param.Positional && param.Required {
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
	case ContextName, QueueName, TopicName, NodeName, Variable:
		return "NAME"
	}
	return "TEXT"
}

// mostIDsSpelled is how many ids a command line names. A whole cause may have thousands.
const mostIDsSpelled = 20

// CommandLine is the shell command that does the same as the request, with
// message content, secrets and long lists of ids left out.
func (r Request) CommandLine() string {
	words := []string{"qdesk", r.Action.Command}
	if r.Context != "" && r.Context != config.Local {
		words = append(words, "-c", shellQuote(r.Context))
	}
	var positional []string
	needsSeparator := false
	for _, param := range r.Action.Params {
		values := r.Args[param.Name]
		if param.Role == RowID && len(values) > mostIDsSpelled {
			values = []string{"… " + Plural(len(values), "id")}
		}
		for _, value := range values {
			if standard, _ := param.canonical(param.Default); param.Default != "" && !param.Positional && value == standard {
				continue
			}
			if param.IsPrivate() && (param.Type != Body || value != Stdio) {
				value = "…"
			}
			switch {
			case param.Positional:
				positional = append(positional, shellQuote(value))
				needsSeparator = needsSeparator || (value != Stdio && strings.HasPrefix(value, "-"))
			case param.Type == Bool && value == "true":
				words = append(words, param.Display())
			case param.Type == Bool:
				words = append(words, param.Display()+"="+shellQuote(value))
			default:
				words = append(words, param.Display(), shellQuote(value))
			}
		}
	}
	if needsSeparator {
		words = append(words, "--")
	}
	return strings.Join(append(words, positional...), " ")
}
