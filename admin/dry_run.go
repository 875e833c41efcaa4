package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/codec/safetext"
)

// DryRun is a plan as --dry-run gives it to a program.
type DryRun struct {
	// Command is what the audit would record, and so holds no content.
	Command  string               `json:"command"`
	Effect   string               `json:"effect"`
	Danger   backend.Danger       `json:"danger"`
	Targets  []Target             `json:"targets"`
	Warnings []string             `json:"warnings"`
	Undo     backend.OptionalText `json:"undo"`
	Filter   backend.OptionalText `json:"filter"`
	Messages backend.Count        `json:"messages"`
	Steps    []string             `json:"steps,omitempty"`
	// NeedsConsent says that a script would need --yes.
	NeedsConsent bool `json:"needs_consent"`
}

// DryRun shows the plan, or its rehearsal, without running it.
func (p *Prepared) DryRun(ctx context.Context) error {
	if p.Rehearse == nil {
		return p.call.Show(Retold(Object(DryRun{
			Command: p.CommandLine(), Effect: p.Effect, Danger: p.Danger(), Undo: backend.OptionalText(p.Undo),
			Targets: append([]Target{}, p.Targets...), Warnings: append([]string{}, p.Warnings...),
			Filter: backend.OptionalText(p.Filter), Messages: p.Messages, Steps: p.Steps, NeedsConsent: p.NeedsConfirmation(),
		}), TextPage(p.inSentences()+p.howToRun())))
	}
	p.call.Notef("dry run: %s", p.Effect)
	if err := p.call.within(ctx, p.Rehearse); err != nil || !p.call.Tabular {
		return p.failure(err)
	}
	return p.call.Show(TextPage(p.howToRun()))
}

// inSentences keeps each fact on one line, so that no name in it can pass for the command.
func (p *Prepared) inSentences() string {
	var out strings.Builder
	say := func(format string, args ...any) { out.WriteString(safetext.Line(fmt.Sprintf(format, args...)) + "\n") }
	say("This would %s.", p.Effect)
	contexts, production := slices.Compact(slices.Sorted(slices.Values(p.Reach()))), p.Production()
	for i, name := range contexts {
		if slices.Contains(production, name) {
			contexts[i] += " (PRODUCTION)"
		}
	}
	if len(contexts) > 0 {
		say("Context: %s", strings.Join(contexts, ", "))
	}
	if p.Filter != "" {
		say("Filter: %s", p.Filter)
	}
	if len(p.Steps) > 0 {
		say("Steps:")
	}
	for _, step := range p.Steps {
		say("  %s", step)
	}
	for _, warning := range p.Warnings {
		say("Warning: %s", warning)
	}
	if p.Undo != "" || p.Danger() > backend.Read {
		say("Undo: %s", cmp.Or(p.Undo, "none"))
	}
	return out.String()
}

// howToRun ends with the whole command, on lines of its own.
func (p *Prepared) howToRun() string {
	const opening = "\nNothing was changed. To do it"
	call, words := p.call, p.exactWords()
	switch {
	case p.HoldsSecret || call.gives(func(param Param, _ string) bool { return param.Type == Secret }):
		return opening + ", leave out --dry-run. The command holds a secret, so it is not shown.\n"
	case strings.Contains(strings.Join(words, ""), "\x00"):
		return opening + ", leave out --dry-run. No shell can give the command's NUL byte.\n"
	}
	input := ""
	if call.gives(Param.readsStdin) {
		input = ", with the same standard input"
	}
	if call.Caller.Remote {
		// A qdesk on the caller's machine has other settings, and ssh hands the server one line to split again.
		return opening + input + ", give this to ssh after the server's name:\n" + pasteQuote(JoinWords(words)) + "\n"
	}
	for i, word := range words {
		words[i] = pasteQuote(word)
	}
	return opening + input + ":\nqdesk " + strings.Join(words, " ") + "\n"
}

// exactWords are the command that runs this plan, whatever the shell's own context and settings are.
func (p *Prepared) exactWords() []string {
	call := p.call
	var global []string
	// To name a context would narrow an action that covers them all.
	if !call.AllContexts || !call.Action.Global && slices.Contains(p.Contexts(), call.Context) {
		global = append(global, "-c", call.Context)
	}
	if paths := call.Core.Settings().Paths; paths.Named && !call.Caller.Remote {
		global = append(global, "--config", paths.Settings)
	}
	if call.Timeout > 0 {
		global = append(global, "--timeout", call.Timeout.String())
	}
	if call.Caller.ReadOnly {
		global = append(global, "--read-only")
	}
	if call.Consents || p.NeedsConfirmation() {
		global = append(global, "--yes")
	}
	return call.Action.words(call.Args, global)
}

// gives reports whether any of the call's values passes a test.
func (c *Call) gives(test func(Param, string) bool) bool {
	return slices.ContainsFunc(c.Action.Params, func(param Param) bool {
		return slices.ContainsFunc(c.Args[param.Name], func(value string) bool { return test(param, value) })
	})
}

func (p Param) readsStdin(value string) bool {
	return value == Stdio &&
		(p.Type == Body || p.Type == InputFile || p.Type == Content && p.Positional && p.Role != Search)
}

// pasteQuote quotes a word for a POSIX shell, in text that a terminal shows as it is: printf makes what it
// would not. A line feed stands for itself, since the shell drops those at the end of what printf gives.
func pasteQuote(word string) string {
	var out strings.Builder
	start, end := 0, 0
	for char := range strings.SplitSeq(word, "") {
		plain := word[start:end]
		end += len(char)
		if char == "\n" || safetext.Line(char) == char {
			continue
		}
		start = end
		if plain != "" {
			out.WriteString(shellQuote(plain))
		}
		out.WriteString(`"$(printf '`)
		for _, b := range []byte(char) {
			fmt.Fprintf(&out, `\%03o`, b)
		}
		out.WriteString(`')"`)
	}
	if start < end || word == "" {
		out.WriteString(shellQuote(word[start:]))
	}
	return out.String()
}
