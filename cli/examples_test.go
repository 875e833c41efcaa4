package cli

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/backend/all"
)

func commandTree(table admin.Table) *cobra.Command {
	in := &invocation{terminal: terminal{stdout: io.Discard, stderr: io.Discard}, actions: table}
	return in.rootCommand()
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	table := actions.Table(all.Drivers())
	for commands := []*cobra.Command{commandTree(table)}; len(commands) > 0; commands = commands[1:] {
		command := commands[0]
		commands = append(commands, command.Commands()...)
		if len(HelpOf(command).Examples) == 0 {
			t.Errorf("%s has no example", command.CommandPath())
		}
		if command.Hidden {
			continue // an alias has the examples of its action
		}
		for line := range strings.Lines(command.Example) {
			t.Run(strings.TrimSpace(line), func(t *testing.T) { parseExample(t, table, command, line) })
		}
	}
}

func parseExample(t *testing.T, table admin.Table, owner *cobra.Command, line string) {
	words, err := admin.SplitWords(strings.TrimSpace(line))
	check(t, err)
	if shell := slices.IndexFunc(words, func(word string) bool { return word == "|" || word == "<" || word == ">" }); shell >= 0 {
		words = words[:shell]
	}
	command, rest, err := commandTree(table).Find(words[1:])
	check(t, err)
	check(t, command.ParseFlags(rest))
	check(t, command.ValidateArgs(command.Flags().Args()))
	path := command.CommandPath()
	action, _ := table.Find(strings.Fields(path)[1:])
	if action != nil {
		path = "qdesk " + action.Command
	}
	if !strings.HasPrefix(path, owner.CommandPath()) {
		t.Errorf("it runs %s, not %s", path, owner.CommandPath())
	}
	if action == nil {
		return
	}
	args := admin.Args{}
	again := &cobra.Command{}
	new(globalFlags).bind(again.Flags())
	action.BindFlags(again.Flags(), args)
	check(t, again.ParseFlags(rest))
	check(t, action.BindWords(again.Flags().Args(), args))
	for _, param := range action.Params {
		if param.Required && param.Default == "" && !args.Has(param.Name) {
			t.Errorf("%s is missing", param.Display())
		}
		for _, value := range args[param.Name] {
			_, err := param.Check(value)
			check(t, err)
		}
	}
}
