package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"qdesk/admin"
)

const (
	helpWidth = 80
	// widestTerm keeps one long flag from squeezing the meanings of all the others.
	widestTerm = 28

	argumentsAnnotation = "arguments"
)

// Help keeps the order of the action table.
func init() { cobra.EnableCommandSorting = false }

// Help is all that is said of one command, by --help, its man page and the reference.
type Help struct {
	Usage string
	// Paragraphs describe it.
	Paragraphs []string
	Arguments  []Term
	Groups     []CommandGroup
	// Examples are whole command lines.
	Examples []string
	Aliases  []string
	// Flags are its own, and GlobalFlags those of every command.
	Flags, GlobalFlags []Term
}

// Term is an argument, a flag or a command, with its meaning.
type Term struct{ Name, Meaning string }

// CommandGroup is the commands of one job.
type CommandGroup struct {
	Title    string
	Commands []Term
}

// HelpOf describes a command.
func HelpOf(command *cobra.Command) Help {
	help := Help{
		Usage:      strings.TrimSuffix(command.UseLine(), " [flags]"),
		Paragraphs: strings.Split(strings.TrimSpace(cmp.Or(command.Long, command.Short+".")), "\n"),
		Groups:     groupsOf(command), Aliases: command.Aliases,
		Flags:       flagTerms(command.Flags(), command.Root().PersistentFlags()),
		GlobalFlags: flagTerms(command.Root().PersistentFlags(), nil),
	}
	if command.HasAvailableSubCommands() {
		help.Usage += " COMMAND"
	}
	for line := range strings.Lines(command.Annotations[argumentsAnnotation]) {
		name, meaning, _ := strings.Cut(strings.TrimSpace(line), " ")
		help.Arguments = append(help.Arguments, Term{name, meaning})
	}
	for line := range strings.Lines(command.Example) {
		help.Examples = append(help.Examples, strings.TrimSpace(line))
	}
	return help
}

// addInGroup adds a command, and tells its parent of the group.
func addInGroup(parent, command *cobra.Command, group admin.HelpGroup) {
	command.GroupID = strconv.Itoa(int(group))
	if !parent.ContainsGroup(command.GroupID) {
		parent.AddGroup(&cobra.Group{ID: command.GroupID, Title: group.Title()})
	}
	parent.AddCommand(command)
}

// groupsOf puts what cobra adds by itself, which has no group, with the last.
func groupsOf(parent *cobra.Command) (groups []CommandGroup) {
	members := map[admin.HelpGroup][]Term{}
	for _, command := range parent.Commands() {
		group, err := strconv.Atoi(command.GroupID)
		if err != nil && !parent.HasParent() {
			group = int(admin.SetUp)
		}
		if !command.Hidden {
			members[admin.HelpGroup(group)] = append(members[admin.HelpGroup(group)], Term{command.Name(), command.Short})
		}
	}
	for _, group := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, CommandGroup{group.Title(), members[group]})
	}
	return groups
}

func flagTerms(flags, except *pflag.FlagSet) (terms []Term) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" || except != nil && except.Lookup(flag.Name) != nil {
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "0"}, flag.DefValue) {
			meaning += " (default " + flag.DefValue + ")"
		}
		terms = append(terms, Term{name, meaning})
	})
	return terms
}

// printHelp replaces cobra's help, which neither wraps nor hides the value of a switch.
func printHelp(command *cobra.Command, _ []string) {
	_, _ = io.WriteString(command.OutOrStdout(), HelpOf(command).text(command.CommandPath())) // the reader has gone
}

func (h Help) text(path string) string {
	var out strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&out, "\n%s:\n%s", title, body)
		}
	}
	out.WriteString(wrapWords(strings.Join(h.Paragraphs, "\n"), helpWidth) + "\n")
	section("Usage", indented(h.Usage+" [flags]"))
	section("Arguments", termList(h.Arguments, 0))
	section("Also called", indented(h.Aliases...))
	width := 0
	for _, group := range h.Groups {
		width = max(width, termWidth(group.Commands))
	}
	for _, group := range h.Groups {
		section(group.Title, termList(group.Commands, width))
	}
	section("Examples", indented(h.Examples...))
	section("Flags", termList(h.Flags, 0))
	section("Flags of every command", termList(h.GlobalFlags, 0))
	if len(h.Groups) > 0 {
		fmt.Fprintf(&out, "\n%s COMMAND --help says more about one.\n", path)
	}
	return out.String()
}

// indented does not wrap, so that a command can be pasted.
func indented(lines ...string) string {
	if len(lines) == 0 {
		return ""
	}
	return "  " + strings.Join(lines, "\n  ") + "\n"
}

func termWidth(terms []Term) (width int) {
	for _, term := range terms {
		if len(term.Name) <= widestTerm {
			width = max(width, len(term.Name))
		}
	}
	return width
}

// termList gives the names a column of at least that width.
func termList(terms []Term, width int) string {
	width = max(width, termWidth(terms))
	margin := "\n" + strings.Repeat(" ", width+2*columnGap)
	var out strings.Builder
	for _, term := range terms {
		name := fmt.Sprintf("  %-*s  ", width, term.Name)
		if len(term.Name) > width {
			name = "  " + term.Name + margin
		}
		out.WriteString(name + strings.ReplaceAll(wrapWords(term.Meaning, helpWidth-width-2*columnGap), "\n", margin) + "\n")
	}
	return out.String()
}

// wrapWords hides the hyphens from the library, which would break a line inside --dry-run.
func wrapWords(text string, width int) string {
	const hardHyphen = "\u2011"
	return strings.ReplaceAll(ansi.Wrap(strings.ReplaceAll(text, "-", hardHyphen), width, ""), hardHyphen, "-")
}
