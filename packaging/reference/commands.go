package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"qdesk/cli"
)

func commandsPage(root *cobra.Command) *page {
	p := newPage("Commands",
		"With no command, qdesk opens the console. [The command line](../cli.md) has the output formats and exit codes.")
	commands := leaves(root)
	slices.SortFunc(commands, func(a, b *cobra.Command) int { return strings.Compare(nameOf(a), nameOf(b)) })
	var index [][]string
	for _, command := range commands {
		name := nameOf(command)
		index = append(index, []string{commandLink("", name), prose(command.Short)})
	}
	p.table([]string{"Command", "Does"}, index)
	p.block("## Flags of every command")
	p.terms(cli.HelpOf(root).GlobalFlags)
	for _, command := range commands {
		p.command(command)
	}
	return p
}

// leaves are the commands under parent that do something.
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
	help := cli.HelpOf(command)
	text := help.Usage + "\n\n" + strings.Join(help.Paragraphs, "\n")
	if len(help.Examples) > 0 {
		text += "\n\nExamples:\n  " + strings.Join(help.Examples, "\n  ")
	}
	p.block("```text\n" + text + "\n```")
	if len(help.Aliases) > 0 {
		p.block("Also " + code(strings.Join(help.Aliases, "`, `")) + ".")
	}
	p.terms(slices.Concat(help.Arguments, help.Flags))
}

func (p *page) terms(terms []cli.Term) {
	var rows [][]string
	for _, term := range terms {
		rows = append(rows, []string{code(term.Name), prose(term.Meaning)})
	}
	p.table([]string{"Argument or flag", "Meaning"}, rows)
}
