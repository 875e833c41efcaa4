package views

import (
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/themes"
	"qdesk/ui"
)

// allContexts is the word that widens the scope again.
const allContexts = "all"

// commands serves the `:` prompt: the console's own few words, and every action.
type commands struct{ *console }

// builtin is a command of the console itself.
type builtin struct {
	usage, help string
	aliases     []string
	run         func(args []string)
}

func (b builtin) name() string { return strings.Fields(b.usage)[0] }

func (c commands) builtins() []builtin {
	var all []builtin
	for i, tab := range c.shell.Tabs {
		name := strings.ToLower(tab.Screen.Title())
		all = append(all, builtin{usage: name, help: "Go to " + tab.Screen.Title(), run: func([]string) { c.shell.OpenTab(i) }})
	}
	all = append(all,
		builtin{"ctx [NAME]", "Show one context, or all", nil, c.setScope},
		builtin{"channels", "Show IBM MQ channels, live", nil, c.showChannels})
	for _, action := range c.core.Actions() {
		if action.Screen != "" {
			open := func([]string) { c.invoke(requestDraft{action: action, context: c.scope}, nil) }
			all = append(all, builtin{action.Screen, action.ScreenHelp, nil, open})
		}
	}
	return append(all,
		builtin{"jobs", "Show the transfers that run on this server, live", nil, c.showJobs},
		builtin{"last", "Show again the messages last taken from a queue", nil, c.showTaken},
		builtin{"theme NAME", "Change the colours until this console ends", nil, c.setTheme},
		builtin{"export [FILE]", "Export the table as shown, as CSV", nil, c.export},
		builtin{"help", "Show the keys and commands", nil, func([]string) { c.shell.ToggleHelp() }},
		builtin{"quit", "Leave qdesk; :q does too", []string{"q", "q!"}, func([]string) { c.shell.Quit() }})
}

func (c commands) setScope(args []string) {
	scope := strings.Join(args, " ")
	if scope == allContexts && !slices.Contains(c.contextNames(), scope) {
		scope = ""
	}
	if _, err := c.core.Context(c.caller, scope); scope != "" && err != nil {
		c.shell.Say(themes.Bad, sentence(err))
		return
	}
	c.scope = scope
	c.contextsChanged()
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
		c.shell.Say(themes.Bad, sentence(err))
		return
	}
	// The command line that a dialog shows works here as it stands.
	if len(words) > 1 && words[0] == "qdesk" {
		words = words[1:]
	}
	action, _ := c.core.Actions().Find(words)
	for _, command := range c.builtins() {
		named := strings.EqualFold(words[0], command.name()) || slices.Contains(command.aliases, words[0])
		if named && (action == nil || len(words) == 1) {
			if len(words) <= 2 && command.name() != "quit" {
				c.remember(line)
			}
			command.run(words[1:])
			return
		}
	}
	if d, understood := c.runWords(words); understood && !d.holdsContent() {
		c.remember(line)
	}
}

// runWords runs an action from its words. With no arguments, it acts on the selected object.
func (c *console) runWords(words []string) (d requestDraft, understood bool) {
	action, rest := c.core.Actions().Find(words)
	if action == nil {
		c.shell.Say(themes.Bad, "There is no command \""+strings.Join(words[:min(len(words), 2)], " ")+"\"; tab completes, and :help lists them all")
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
		c.shell.Say(themes.Bad, sentence(err))
		return d, false
	}
	c.launchTyped(d)
	return d, true
}

func (c commands) Help() ui.Document {
	var text ui.Document
	text.Section("Commands")
	for _, command := range c.builtins() {
		text = append(text, ui.Offer(":"+command.usage, command.help))
	}
	for _, action := range c.core.Actions() {
		summary := action.Summary
		if len(action.Aliases) > 0 {
			summary += " (also :" + strings.Join(action.Aliases, ", :") + ")"
		}
		text = append(text, ui.Offer(":"+action.Command, summary))
	}
	return text
}
