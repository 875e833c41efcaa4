package cli

import (
	"cmp"
	"context"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"qdesk/admin"
)

// completionTimeout is as long as a tab may wait for a system that is down.
const completionTimeout = 2 * time.Second

// inertWord is a name that no shell expands or runs, and that is not taken for a flag.
var inertWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.:/@+-]*$`) })

var completionExamples = map[string]string{
	"bash":       "completion bash > ~/.local/share/bash-completion/completions/qdesk",
	"zsh":        "completion zsh > ~/.zfunc/_qdesk",
	"fish":       "completion fish > ~/.config/fish/completions/qdesk.fish",
	"powershell": "completion powershell > qdesk.ps1",
}

// addCompletion adds the completion command, and completes the global flags.
func (in *invocation) addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion := nounCommand(root, "completion")
	completion.Example = examples([]string{completionExamples["bash"]})
	for _, shell := range completion.Commands() {
		shell.Example = examples([]string{completionExamples[shell.Name()]})
		shell.Long = shell.Short +
			".\nSave it where the shell looks for completions, and start a new shell. The .deb installs it already."
		if shell.Name() == "powershell" {
			shell.Long = shell.Short + ".\nLoad it from your profile."
		}
	}
	none := &admin.Action{}
	in.completeFlag(root, none, admin.Param{Name: "context", Type: admin.ContextName}, nil)
	in.completeFlag(root, none, admin.Param{Name: "output", Choices: formatNames}, nil)
	in.completeFlag(root, none, admin.Param{Name: "log-level", Choices: slices.Collect(maps.Keys(logLevels))}, nil)
	in.completeFlag(root, none, admin.Param{Name: "timeout", Type: admin.Duration}, nil)
}

// completeAction completes an action's arguments and flags. Given holds the flags that are typed already.
func (in *invocation) completeAction(command *cobra.Command, action *admin.Action, given admin.Args) {
	for _, param := range action.Params {
		if !param.Positional {
			in.completeFlag(command, action, param, given)
		}
	}
	command.ValidArgsFunction = func(
		cmd *cobra.Command, words []string, typed string,
	) ([]string, cobra.ShellCompDirective) {
		param, takes := action.Positional(len(words))
		if !takes {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return in.complete(cmd.Context(), param, action.ContextFor(param, given), typed)
	}
}

func (in *invocation) completeFlag(command *cobra.Command, action *admin.Action, param admin.Param, given admin.Args) {
	// Cobra keeps these functions for the life of the process, which a server's sessions must not add to.
	if in.caller.Remote {
		return
	}
	// It fails only for a flag that is not there.
	_ = command.RegisterFlagCompletionFunc(param.Name,
		func(cmd *cobra.Command, words []string, typed string) ([]string, cobra.ShellCompDirective) {
			_ = action.BindWords(words, given) // a word too many is refused when the command runs
			return in.complete(cmd.Context(), param, action.ContextFor(param, given), typed)
		})
}

// complete offers values for a parameter, from another context if one is named. A failure offers nothing, in silence.
func (in *invocation) complete(
	ctx context.Context, param admin.Param, otherContext, typed string,
) ([]string, cobra.ShellCompDirective) {
	values := param.Offered()
	if param.Role == admin.BodyFormat {
		_ = in.withCore(io.Discard, func(core *admin.Core) error {
			values = slices.Concat(values, core.FormatNames())
			return nil
		})
	}
	switch {
	case param.Type == admin.InputFile, param.Type == admin.OutputFile, param.Type == admin.Program:
		return nil, cobra.ShellCompDirectiveDefault
	case param.Type.IsName():
		ctx, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(in.flags.timeout), completionTimeout))
		defer cancel()
		_ = in.withCore(io.Discard, func(core *admin.Core) (err error) {
			values, err = core.Names(ctx, in.caller, param.Type, cmp.Or(otherContext, in.flags.context))
			return err
		})
	}
	values = slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(value string) bool {
		return !strings.HasPrefix(value, typed) || !inertWord().MatchString(value)
	})
	return slices.Compact(values), cobra.ShellCompDirectiveNoFileComp
}
