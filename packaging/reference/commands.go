package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func commandsPage(root *cobra.Command) *page {
	p := newPage("Commands", "With no command, qdesk opens the console. [The command line](../cli.md) has the output formats and exit codes.")
	commands := leaves(root)
	var index [][]string
	for _, command := range commands {
		name := nameOf(command)
		index = append(index, []string{commandLink("", name), prose(command.Short)})
	}
	p.table([]string{"Command", "Does"}, index)
	p.block("## Flags of every command")
	p.flags(root.PersistentFlags())
	for _, command := range commands {
		p.command(command)
	}
	return p
}

// leaves are the commands under parent that do something, by name.
func leaves(parent *cobra.Command) []*cobra.Command {
	var found []*cobra.Command
	for _, command := range parent.Commands() {
		switch {
		case command.HasSubCommands():
			found = append(found, leaves(command)...)
		case !command.Hidden:
			found = append(found, command)
		}
	}
	return found
}

func nameOf(command *cobra.Command) string {
	return strings.TrimPrefix(command.CommandPath(), command.Root().Name()+" ")
}

func commandLink(file, name string) string {
	return "[" + code(name) + "](" + file + "#" + strings.ReplaceAll(name, " ", "-") + ")"
}

func (p *page) command(command *cobra.Command) {
	p.block("## " + nameOf(command))
	help := command.Parent().CommandPath() + " " + command.Use + "\n\n" + strings.TrimSpace(cmp.Or(command.Long, command.Short+"."))
	if command.Example != "" {
		help += "\n\nExamples:\n" + command.Example
	}
	p.block("```text\n" + help + "\n```")
	if len(command.Aliases) > 0 {
		p.block("Also " + code(strings.Join(command.Aliases, "`, `")) + ".")
	}
	p.flags(command.LocalFlags())
}

func (p *page) flags(flags *pflag.FlagSet) {
	var rows [][]string
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "0", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		rows = append(rows, []string{code(name), prose(usage)})
	})
	p.table([]string{"Flag", "Meaning"}, rows)
}
