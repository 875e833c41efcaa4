package views

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/spelling"
	"qdesk/themes"
	"qdesk/ui"
)

// commands serves the `:` prompt: the console's own few words, and every action.
type commands struct{ *console }

// builtin is a command of the console itself.
type builtin struct {
	usage, help string
	aliases     []string
	run         func(args []string)
	// values, if set, gives what its argument completes to.
	values func() []string
	// filters says that its arguments are a filter for the list that it opens.
	filters bool
}

func (b builtin) name() string { return strings.Fields(b.usage)[0] }

// actions are those that the prompt takes.
func (c *console) actions() admin.Table {
	if c.offline {
		return nil
	}
	return c.core.Actions()
}

func (c commands) builtins() (all []builtin) {
	if !c.offline {
		all = c.connectedBuiltins()
	}
	return append(all,
		builtin{usage: "open FILE", help: "Show the messages of a dump", run: c.openDump},
		builtin{
			usage: "theme NAME", help: "Change the colours until this console ends", run: c.setTheme, values: c.themeNames,
		},
		builtin{usage: "export [FILE]", help: "Export the table as shown, as CSV", run: c.export},
		builtin{usage: "help", help: "Show the keys and commands", run: func([]string) { c.shell.ToggleHelp() }},
		builtin{
			usage: "quit", help: "Leave qdesk; :q does too", aliases: []string{"q", "q!"},
			run: func([]string) { c.shell.Quit() },
		})
}

// listedTypes are the kinds of name that the filter of a view completes, by its command.
var listedTypes = map[string]admin.ParamType{
	"queues": admin.QueueName, "topics": admin.TopicName, "nodes": admin.NodeName,
}

func (c commands) connectedBuiltins() (all []builtin) {
	for i, tab := range c.shell.Tabs {
		name := strings.ToLower(tab.Screen.Title())
		command := c.listCommand(name, "Go to "+tab.Screen.Title(), func() { c.shell.OpenTab(i) })
		if kind, lists := listedTypes[name]; lists {
			command.values = func() []string { return c.names(kind, c.contextNames()...) }
		}
		all = append(all, command)
	}
	all = append(all,
		builtin{
			usage: "ctx [NAME]", help: "Show one context, or all; with no name, pick from a list", run: c.chooseScope,
			values: func() []string { return append(c.contextNames(), allContexts) },
		},
		c.listCommand("channels", "Show IBM MQ channels, live", c.showChannels))
	for _, action := range c.core.Actions() {
		if action.Screen == "" {
			continue
		}
		command := builtin{usage: action.Screen, help: action.ScreenHelp, filters: action.Look, run: func(args []string) {
			c.invoke(requestDraft{action: action, context: c.scope, filter: strings.Join(args, " ")}, nil)
		}}
		if command.filters {
			command.usage += filterUsage
		}
		all = append(all, command)
	}
	return append(all,
		builtin{usage: "jobs", help: "Show the transfers that run on this server, live", run: c.showJobs},
		builtin{usage: "last", help: "Show again the messages last taken from a queue", run: c.showTaken})
}

const filterUsage = " [FILTER]"

// listCommand opens a list, and filters it by any words that follow.
func (c commands) listCommand(name, help string, open func()) builtin {
	return builtin{usage: name + filterUsage, help: help, filters: true, run: func(args []string) {
		open()
		if list, is := c.shell.Top().(ui.Filterable); is && len(args) > 0 {
			list.SetFilter(strings.Join(args, " "))
		}
	}}
}

// builtinFor returns the console's own command that the words run, unless they are an action's.
func (c commands) builtinFor(words []string) (builtin, bool) {
	if len(words) == 0 {
		return builtin{}, false
	}
	action, rest := c.actions().Find(words)
	// An action of the same name keeps its flags, and its subcommands.
	onlyFilter := len(rest) == len(words)-1 &&
		!slices.ContainsFunc(rest, func(word string) bool { return strings.HasPrefix(word, "-") })
	for _, command := range c.builtins() {
		named := strings.EqualFold(words[0], command.name()) || slices.Contains(command.aliases, words[0])
		if named && (action == nil || len(words) == 1 || command.filters && onlyFilter) {
			return command, true
		}
	}
	return builtin{}, false
}

// withoutProgram lets the command line that a dialog shows work here as it stands.
func withoutProgram(words []string) []string {
	if len(words) > 1 && words[0] == "qdesk" {
		return words[1:]
	}
	return words
}

func (c commands) showTaken([]string) {
	if c.taken == nil {
		c.shell.Say(themes.Warn, "No message has been taken from a queue in this console")
	} else if c.shell.Top() != c.taken {
		c.shell.Push(c.taken)
	}
}

func (c commands) Execute(line string) {
	if c.runVerbatim(line) {
		return
	}
	words, err := admin.SplitWords(line)
	if err != nil {
		c.complain(err)
		return
	}
	words = withoutProgram(words)
	if command, is := c.builtinFor(words); is {
		// A filter is a search, which may hold content.
		if (len(words) == 1 || len(words) == 2 && !command.filters) && command.name() != "quit" {
			c.remember(line)
		}
		command.run(words[1:])
		return
	}
	if d, understood := c.runWords(words); understood && !d.holdsContent() {
		c.remember(line)
	}
}

// runWords runs an action from its words. With no arguments, it acts on the selected object.
func (c *console) runWords(words []string) (d requestDraft, understood bool) {
	action, rest := c.actions().Find(words)
	if action == nil {
		c.shell.Say(themes.Bad, commands{c}.noSuchCommand(words))
		return d, false
	}
	target := c.selection()
	if len(rest) == 0 && slices.Contains(action.On, target.kind) {
		d = c.draftFor(action, target)
		c.launch(d, d.hasOpenQuestions())
		return d, true
	}
	d = requestDraft{action: action, context: c.scope, args: admin.Args{}, spelledOut: true, list: target.list}
	if err := d.bindWords(rest); err != nil {
		c.complain(err)
		return d, false
	}
	c.launchTyped(d)
	return d, true
}

// noSuchCommand names the nearest to the first word that is not known.
func (c commands) noSuchCommand(words []string) string {
	known := 0
	if len(words) > 1 && len(c.commandWords(words[:1])) > 0 {
		known = 1
	}
	hint := cmp.Or(spelling.Ask(words[known], c.commandWords(words[:known])), "tab completes, and :help lists them all")
	return `There is no command "` + strings.Join(words[:known+1], " ") + `"; ` + hint
}

func (c commands) Help() ui.Document {
	var text ui.Document
	text.Section("Commands")
	for _, command := range c.builtins() {
		text = append(text, ui.Offer(":"+command.usage, command.help))
	}
	for _, action := range c.actions() {
		summary := action.Summary
		if len(action.Aliases) > 0 {
			summary += " (also :" + strings.Join(action.Aliases, ", :") + ")"
		}
		text = append(text, ui.Offer(":"+action.Command, summary))
	}
	return text
}

// verbatimLine is a command's word, perhaps a context, and the rest as it was typed.
var verbatimLine = regexp.MustCompile(`(?s)^\s*(?:qdesk\s+)?(\S+)(?:\s+(?:-c|--context)[\s=]+(\S+))?\s*(.*)$`)

// runVerbatim runs a line if its action takes it as typed. In another language quotes have
// a meaning of their own: without them, MQSC would fold a name into that of another object.
func (c *console) runVerbatim(line string) bool {
	parts := verbatimLine.FindStringSubmatch(line)
	if parts == nil {
		return false
	}
	action, _ := c.actions().Find(parts[1:2])
	if action == nil || !action.Verbatim || strings.HasPrefix(parts[3], "--") {
		return false
	}
	if backend.SecretKeyword.MatchString(line) {
		c.shell.Forget(line)
	}
	d := requestDraft{action: action, context: cmp.Or(parts[2], c.scope, c.rowContext()), args: admin.Args{}}
	// A change is shown in a dialog first, unless the operator has said where it goes.
	d.spelledOut = parts[2] != ""
	if text := parts[3]; text != "" {
		d.args[action.Params[0].Name] = []string{text}
	}
	d.askContext = parts[2] == ""
	c.launch(d, parts[3] == "" || d.isIncomplete())
	return true
}
