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
	"qdesk/admin/watch"
	"qdesk/backend"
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
	}
	in.completeFlag(root, admin.Param{Name: "context", Type: admin.ContextName}, nil)
	in.completeFlag(root, admin.Param{Name: "output", Choices: []string{"table", "json", "jsonl", "csv", "prometheus"}}, nil)
	in.completeFlag(root, admin.Param{Name: "log-level", Choices: slices.Collect(maps.Keys(logLevels))}, nil)
	in.completeFlag(root, admin.Param{Name: "timeout", Type: admin.Duration}, nil)
}

// completeAction completes an action's arguments and flags. Given holds the flags that are typed already.
func (in *invocation) completeAction(command *cobra.Command, action *admin.Action, given admin.Args) {
	var positional []admin.Param
	for _, param := range action.Params {
		if param.Positional {
			positional = append(positional, param)
		} else {
			in.completeFlag(command, param, given)
		}
	}
	command.ValidArgsFunction = func(cmd *cobra.Command, words []string, typed string) ([]string, cobra.ShellCompDirective) {
		last := len(positional) - 1
		if last < 0 || len(words) > last && !positional[last].Repeated {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		at := min(len(words), last)
		if at == 0 {
			return in.complete(cmd.Context(), positional[0], "", typed)
		}
		return in.complete(cmd.Context(), positional[at], given.Text("to-context"), typed)
	}
}

func (in *invocation) completeFlag(command *cobra.Command, param admin.Param, given admin.Args) {
	// Cobra keeps these functions for the life of the process, which a server's sessions must not add to.
	if in.caller.Remote {
		return
	}
	// It fails only for a flag that is not there.
	_ = command.RegisterFlagCompletionFunc(param.Name, func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return in.complete(cmd.Context(), param, given.Text("to-context"), typed)
	})
}

// complete offers values for a parameter, from another context if one is named. A failure offers nothing, in silence.
func (in *invocation) complete(ctx context.Context, param admin.Param, otherContext, typed string) ([]string, cobra.ShellCompDirective) {
	values := param.Offered()
	if param.Role == admin.BodyFormat {
		_ = in.withCore(io.Discard, func(core *admin.Core) error {
			values = slices.Concat(values, core.FormatNames())
			return nil
		})
	}
	switch param.Type {
	case admin.InputFile, admin.OutputFile, admin.Program:
		return nil, cobra.ShellCompDirectiveDefault
	case admin.ContextName, admin.QueueName, admin.TopicName, admin.NodeName:
		ctx, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(in.flags.timeout), completionTimeout))
		defer cancel()
		_ = in.withCore(io.Discard, func(core *admin.Core) (err error) {
			values, err = in.names(ctx, core, param.Type, cmp.Or(otherContext, in.flags.context, in.caller.DefaultContext()))
			return err
		})
	}
	values = slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(value string) bool {
		return !strings.HasPrefix(value, typed) || !inertWord().MatchString(value)
	})
	return slices.Compact(values), cobra.ShellCompDirectiveNoFileComp
}

// names may return some names together with an error.
func (in *invocation) names(ctx context.Context, core *admin.Core, kind admin.ParamType, contextName string) (names []string, err error) {
	switch kind {
	case admin.ContextName:
		for _, settings := range core.Contexts(in.caller) {
			names = append(names, settings.Name)
		}
		return names, nil
	case admin.NodeName:
		return in.nodeNames(ctx, core)
	case admin.TopicName:
		topics, err := watch.On(core).ListTopics(ctx, in.caller, contextName)
		for i := range topics {
			names = append(names, topics[i].Name)
		}
		return names, err
	}
	conn, err := core.Conn(ctx, in.caller, contextName)
	if err != nil {
		return nil, err
	}
	return backend.QueueNames(ctx, conn)
}

// nodeNames starts no engine: without one, only the nodes in the settings can be meant.
func (in *invocation) nodeNames(ctx context.Context, core *admin.Core) ([]string, error) {
	names := slices.Collect(maps.Keys(core.Settings().Nodes))
	if !core.Settings().EngineMayBeRunning() {
		return names, nil
	}
	client, err := core.Nodes(ctx, in.caller)
	if err != nil {
		return names, err
	}
	statuses, err := client.List(ctx)
	for i := range statuses {
		names = append(names, statuses[i].Name)
	}
	return names, err
}
