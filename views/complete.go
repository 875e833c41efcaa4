package views

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"qdesk/admin"
	"qdesk/codec/spelling"
	"qdesk/ui"
)

func (c commands) Usage(line string) string {
	words := strings.Fields(line)
	if command, is := c.builtinFor(words); is {
		return command.usage + " · " + command.help
	}
	if action, _ := c.actions().Find(words); action != nil {
		return action.Usage() + " · " + action.Summary
	}
	return ""
}

func (c commands) Complete(line string) ui.Completion {
	head, part := lastWord(line)
	before, err := admin.SplitWords(head)
	if err != nil {
		return ui.Completion{} // the word is the middle of a quoted one
	}
	before = withoutProgram(before)
	action, rest := c.actions().Find(before)
	if action != nil {
		return c.completeArgument(action, rest, head, part)
	}
	words := startingWith(part, c.commandWords(before))
	if command, is := c.builtinFor(before); is && len(before) == 1 && command.values != nil {
		words = append(words, matchingWords(part, command.values())...)
	}
	return ui.Completion{Head: head, Words: words}
}

func lastWord(text string) (head, word string) {
	head = strings.TrimRightFunc(text, func(char rune) bool { return !unicode.IsSpace(char) })
	return head, text[len(head):]
}

// startingWith is for commands and flags, of which a middle is not worth finding.
func startingWith(part string, words []string) []string {
	return slices.DeleteFunc(spelling.Matching(part, words), func(word string) bool {
		return !strings.HasPrefix(strings.ToLower(word), strings.ToLower(part))
	})
}

// matchingWords quotes those of the matching names that would not be read as one word.
func matchingWords(part string, names []string) []string {
	words := spelling.Matching(strings.Trim(part, `'"`), names)
	for i, name := range words {
		if read, _ := admin.SplitWords(name); !slices.Equal(read, []string{name}) {
			words[i] = admin.JoinWords([]string{name})
		}
	}
	return words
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
		spelled := strings.Fields(action.Command)
		if len(spelled) > len(before) && slices.EqualFunc(spelled[:len(before)], before, strings.EqualFold) {
			words = append(words, spelled[len(before)])
		}
		if len(before) == 0 {
			aliases = append(aliases, action.Aliases...)
		}
	}
	return append(words, aliases...)
}

// completeArgument gives the flags or values that can follow an action's other words.
func (c commands) completeArgument(action *admin.Action, rest []string, head, part string) ui.Completion {
	flags := map[string]admin.Param{"--context": {Type: admin.ContextName}, "-c": {Type: admin.ContextName}}
	for _, param := range action.Params {
		if !param.Positional {
			flags[param.Display()] = param
		}
	}
	var param admin.Param
	var isValue bool
	if flag, value, joined := strings.Cut(part, "="); joined && strings.HasPrefix(flag, "-") {
		param, isValue, head, part = flags[flag], true, head+flag+"=", value
	} else if last := len(rest) - 1; last >= 0 {
		if flag, isFlag := flags[rest[last]]; isFlag && flag.Type != admin.Bool {
			param, isValue, rest = flag, true, rest[:last]
		}
	}
	d := requestDraft{action: action, context: c.scope, args: admin.Args{}}
	words, _ := d.bindFlags(rest) // a bad flag is refused when the line is run
	_ = action.BindWords(words, d.args)
	if !isValue && !strings.HasPrefix(part, "-") {
		param, isValue = action.Positional(len(words))
	}
	if !isValue {
		return ui.Completion{Head: head, Words: startingWith(part, slices.Sorted(maps.Keys(flags)))}
	}
	return ui.Completion{Head: head, Words: matchingWords(part, c.valueWords(d, param))}
}

// valueWords are the known values of a parameter at the prompt, the selected object's first.
func (c commands) valueWords(d requestDraft, param admin.Param) []string {
	target := c.selection()
	selected := slices.Concat(target.args[param.Role], target.suggested[param.Role])
	switch {
	case param.Type.IsName():
		contexts := c.contextsMeant(d, param)
		if param.Type.IsInContext() && !slices.Contains(contexts, target.context) {
			selected = nil
		}
		return append(selected, c.names(param.Type, contexts...)...)
	case c.caller.Remote && param.Role != admin.BodyFormat:
		return append(selected, param.Choices...)
	}
	return append(selected, c.offered(param)...)
}

// contextsMeant are those in which a line that is being typed may name something.
// A line that names no context goes where its queue or topic is listed: see launchTyped.
func (c *console) contextsMeant(d requestDraft, param admin.Param) []string {
	if context := d.contextFor(param); context != "" {
		return []string{context}
	}
	kind, name := d.subject()
	holders := c.scopeWatch.holders(kind, c.contextNames(), name)
	switch row := c.rowContext(); {
	case len(holders) == 0:
		return c.contextNames()
	case slices.Contains(holders, row):
		return []string{row}
	}
	return holders
}

// completeField gives the names that a form's field could take, where d is what the form says so far.
func (c *console) completeField(d requestDraft, param admin.Param, text string) ui.Completion {
	contexts := []string{cmp.Or(d.contextFor(param), c.contextOf(d))}
	if d.action.Global && d.contextFor(param) == "" {
		contexts = c.contextNames()
	}
	names := c.names(param.Type, contexts...)
	if param.Role == admin.RedriveTo {
		names = append(c.scopeWatch.sourcesOf(contexts[0], d.name(admin.OnQueue)), names...)
	}
	if !param.Repeated {
		return ui.Completion{Words: spelling.Matching(text, names)}
	}
	head, part := lastWord(text)
	return ui.Completion{Head: head, Words: matchingWords(part, names)}
}

// takesNew reports whether a parameter may name what does not exist. A subject needs no topic to be made for it.
func (d requestDraft) takesNew(param admin.Param) bool {
	isNamed := func(kind admin.ObjectKind) bool { return param.Role == admin.Names(kind) }
	return param.Type == admin.TopicName && sends(d.action) ||
		d.action.Creates && slices.ContainsFunc(d.action.On, isNamed)
}
