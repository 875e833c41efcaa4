package views

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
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
		builtin{"open FILE", "Show the messages of a dump", nil, c.openDump},
		builtin{"theme NAME", "Change the colours until this console ends", nil, c.setTheme},
		builtin{"export [FILE]", "Export the table as shown, as CSV", nil, c.export},
		builtin{"help", "Show the keys and commands", nil, func([]string) { c.shell.ToggleHelp() }},
		builtin{"quit", "Leave qdesk; :q does too", []string{"q", "q!"}, func([]string) { c.shell.Quit() }})
}

func (c commands) connectedBuiltins() (all []builtin) {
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
		builtin{"last", "Show again the messages last taken from a queue", nil, c.showTaken})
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
	c.askForScopeCode()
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
	action, _ := c.actions().Find(words)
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
	action, rest := c.actions().Find(words)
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

// ownTheme is the prompt's name for the theme file of the settings.
const ownTheme = "custom"

func (c *console) themeNames() []string {
	names := slices.Clone(config.ThemeNames)
	if c.core.Settings().UI.Own != nil {
		names = append(names, ownTheme)
	}
	return names
}

// useTheme takes a built-in theme by its name, and the settings' own for any other.
func (c *console) useTheme(name string) {
	if own := c.core.Settings().UI.Own; own != nil && !slices.Contains(config.ThemeNames, name) {
		c.shell.SetScheme(themes.Own(own))
		return
	}
	c.shell.SetScheme(themes.Named(name))
}

func (c commands) setTheme(args []string) {
	name := strings.Join(args, " ")
	if !slices.Contains(c.themeNames(), name) {
		c.shell.Say(themes.Warn, "The themes are: "+strings.Join(c.themeNames(), ", "))
		return
	}
	c.useTheme(name)
	c.shell.Say(themes.Good, "The theme is "+name+" until this console ends")
}
