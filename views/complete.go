package views

import (
	"maps"
	"slices"
	"strings"

	"qdesk/admin"
)

func (c commands) Complete(line string) (words []string, usage string) {
	before, partial := strings.Fields(line), ""
	if line != "" && !strings.HasSuffix(line, " ") && len(before) > 0 {
		before, partial = before[:len(before)-1], before[len(before)-1]
	}
	action, rest := c.actions().Find(before)
	switch {
	case action != nil:
		words = c.argumentWords(action, rest, partial)
	case slices.Equal(before, []string{"ctx"}) && !c.offline:
		words = append(c.contextNames(), allContexts)
	case slices.Equal(before, []string{"theme"}):
		words = c.themeNames()
	default:
		words = c.commandWords(before)
	}
	if action, _ := c.actions().Find(strings.Fields(line)); action != nil {
		usage = action.Usage() + " · " + action.Summary
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(words, func(word string) bool {
		repeated := seen[word]
		seen[word] = true
		return repeated || len(word) < len(partial) || !strings.EqualFold(word[:len(partial)], partial)
	}), usage
}

// commandWords are the words that can follow the start of a command.
func (c commands) commandWords(before []string) []string {
	var words, aliases []string
	if len(before) == 0 {
		for _, command := range c.builtins() {
			words = append(words, command.name())
		}
	}
	for _, action := range c.actions() {
		spelling := strings.Fields(action.Command)
		if len(spelling) > len(before) && slices.EqualFunc(spelling[:len(before)], before, strings.EqualFold) {
			words = append(words, spelling[len(before)])
		}
		if len(before) == 0 {
			aliases = append(aliases, action.Aliases...)
		}
	}
	return append(words, aliases...)
}

// argumentWords are the flags or values that can come next.
func (c commands) argumentWords(action *admin.Action, rest []string, partial string) []string {
	flags := map[string]admin.Param{"--context": {Type: admin.ContextName}, "-c": {Type: admin.ContextName}}
	var positional []admin.Param
	for _, param := range action.Params {
		if param.Positional {
			positional = append(positional, param)
		} else {
			flags[param.Display()] = param
		}
	}
	for i := 0; i < len(rest); i++ {
		flag, isFlag := flags[rest[i]]
		switch {
		case !isFlag:
			positional = positional[min(1, len(positional)):]
		case flag.Type == admin.Bool:
		case i == len(rest)-1:
			return c.valueWords(flag)
		default:
			i++
		}
	}
	if len(positional) == 0 || strings.HasPrefix(partial, "-") {
		return slices.Sorted(maps.Keys(flags))
	}
	return c.valueWords(positional[0])
}

// valueWords are the known values of a parameter, the selected object's first.
func (c commands) valueWords(param admin.Param) []string {
	target := c.selection()
	words := slices.Concat(target.args[param.Role], target.suggested[param.Role], c.scopeWatch.names(param.Type))
	if param.Type == admin.ContextName {
		words = append(words, c.contextNames()...)
	}
	if c.caller.Remote && param.Role != admin.BodyFormat {
		return append(words, param.Choices...)
	}
	return append(words, c.offered(param)...)
}
