package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"qdesk/cli"
)

type release struct{ version, date string }

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

// listed are the commands under parent that have a page.
func listed(parent *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(parent.Commands()), func(command *cobra.Command) bool { return command.Hidden })
}

// roff is a page in the man macros.
type roff struct{ strings.Builder }

// add writes a line of markup, with texts that stay text.
func (r *roff) add(markup string, texts ...string) {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = escape(text)
	}
	fmt.Fprintf(r, markup+"\n", args...)
}

// escape also keeps roff from curling the quotes and hyphens of a command that will be pasted.
func escape(text string) string {
	var out strings.Builder
	if strings.HasPrefix(text, ".") {
		out.WriteString(`\&`)
	}
	special := map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '~': `\(ti`, '^': `\(ha`}
	for _, char := range text {
		switch {
		case special[char] != "":
			out.WriteString(special[char])
		case unicode.IsControl(char):
			out.WriteByte(' ')
		case char > unicode.MaxASCII:
			fmt.Fprintf(&out, `\[u%04X]`, char)
		default:
			out.WriteRune(char)
		}
	}
	return out.String()
}

func (r *roff) terms(heading string, terms []cli.Term) {
	if len(terms) > 0 {
		r.add(".SH %s", strings.ToUpper(heading))
	}
	for _, term := range terms {
		r.add(".TP\n"+`\fB%s\fR`+"\n%s", term.Name, term.Meaning)
	}
}

func manPage(command *cobra.Command, of release) string {
	help, r := cli.HelpOf(command), &roff{}
	// The date is read by programs, which take no escapes.
	r.add(`.TH %s 1 `+of.date+` "qdesk %s" "qdesk manual"`+"\n.nh\n.ad l", strings.ToUpper(pageName(command)), of.version)
	r.add(".SH NAME\n"+`%s \- %s`, pageName(command), command.Short)
	r.add(".SH SYNOPSIS\n"+`\fB%s\fR [flags]`+"\n.SH DESCRIPTION", help.Usage)
	if len(help.Aliases) > 0 {
		help.Paragraphs = append(help.Paragraphs, "Also called "+strings.Join(help.Aliases, ", ")+".")
	}
	for i, paragraph := range slices.DeleteFunc(help.Paragraphs, func(text string) bool {
		return strings.TrimSpace(text) == ""
	}) {
		if i > 0 {
			r.add(".PP")
		}
		r.add("%s", strings.TrimSpace(paragraph))
	}
	r.terms("Arguments", help.Arguments)
	for _, group := range help.Groups {
		r.terms(group.Title, group.Commands)
	}
	r.terms("Flags", help.Flags)
	r.terms("Flags of every command", help.GlobalFlags)
	r.add(".SH EXAMPLES\n.nf")
	for _, example := range help.Examples {
		r.add("%s", example)
	}
	r.add(".fi\n.SH SEE ALSO")
	related := listed(command)
	command.VisitParents(func(parent *cobra.Command) { related = append(related, parent) })
	for _, other := range related {
		r.add(`\fB%s\fR(1),`, pageName(other))
	}
	r.add("and the manual in /usr/share/doc/qdesk.")
	return r.String()
}
