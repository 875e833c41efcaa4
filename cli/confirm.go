package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strings"

	"qdesk/admin"
	"qdesk/codec/safetext"
)

// confirm shows a plan's warnings, and reports whether the operator agreed to
// it. With nobody to ask, only --yes agrees.
func (in *invocation) confirm(ctx context.Context, prepared *admin.Prepared, out admin.Output) bool {
	plan := prepared.Plan
	asking := plan.NeedsConfirmation() && !in.flags.yes && in.stdinIsTTY && in.stderrIsTTY
	if asking {
		if names := prepared.Production(); len(names) > 0 {
			out.Note("PRODUCTION: " + strings.Join(names, ", "))
		}
		out.Note("This will " + plan.Effect + ".")
		if plan.Filter != "" {
			out.Note("Filter: " + plan.Filter)
		}
	}
	if plan.NeedsConfirmation() && !in.flags.yes {
		for _, step := range plan.Steps {
			out.Note(step)
		}
	}
	if in.flags.yes {
		plan.Inspect = nil // it is too late to look
	}
	notePreview(plan, out)
	if refusalSaysThem := plan.NeedsConfirmation() && !asking && !in.flags.yes; !refusalSaysThem {
		for _, warning := range plan.Warnings {
			out.Note("warning: " + warning)
		}
	}
	if len(plan.Instead) > 0 {
		out.Note("consider instead: qdesk " + admin.JoinWords(plan.Instead))
	}
	if !asking {
		return in.flags.yes
	}
	out.Note("Undo: " + cmp.Or(plan.Undo, "none"))
	if plan.TypeToConfirm != "" {
		return in.ask(ctx, "Type "+plan.TypeToConfirm+" to confirm: ") == plan.TypeToConfirm
	}
	answer := strings.ToLower(in.ask(ctx, "Go ahead? [y/N] "))
	return answer == "y" || answer == "yes"
}

func notePreview(plan admin.Plan, out admin.Output) {
	for _, line := range plan.Preview {
		out.Note(line)
	}
	if len(plan.Inspect) > 0 {
		out.Note("see what would go: qdesk " + admin.JoinWords(plan.Inspect))
	}
}

// ask returns "" when the operator interrupts.
func (in *invocation) ask(ctx context.Context, prompt string) string {
	fmt.Fprint(in.stderr, safetext.Line(prompt))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in.stdin).ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line
	case <-ctx.Done():
		fmt.Fprintln(in.stderr)
		return ""
	}
}
