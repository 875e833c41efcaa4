package find

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/config"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/codec/pattern"
	"qdesk/messages/content"
	"qdesk/messages/transfer"
	"qdesk/nodes/certified"
)

// survey lists the places to search, and those that must be skipped. It reads no message.
func (f *finding) survey(ctx context.Context) (admin.Plan, error) {
	call := f.call
	if name := call.Args.Text(kit.FromFileParam.Name); name != "" {
		f.places = []place{{
			Where: Where{Kind: InFile, Place: name}, reader: call.Reader, open: listed(kit.MessagesOfFile(call, name)),
		}}
		return admin.Plan{Effect: "search " + name}, nil
	}
	contexts := []string{call.Context}
	if searchesAll(call) {
		contexts = nil
		for _, settings := range call.Core.DistinctContexts(call.Caller) {
			contexts = append(contexts, settings.Name)
		}
	}
	// Some of the plan's time is kept, so that one silent context does not fail the others.
	ctx, stop := kit.WithHalfTheTime(ctx)
	defer stop()
	surveys := make([]survey, len(contexts))
	var group sync.WaitGroup
	for i, name := range contexts {
		surveys[i] = survey{call: call, context: name}
		group.Go(func() { surveys[i].take(ctx) })
	}
	group.Wait()
	plan := admin.Plan{Effect: "search " + strings.Join(contexts, ", ")}
	for _, s := range surveys {
		f.places, f.skipped, f.searched = append(f.places, s.places...), append(f.skipped, s.skipped...), f.searched+s.empty
		plan.Targets = append(plan.Targets, s.targets...)
		for _, warning := range s.warnings {
			if !slices.Contains(plan.Warnings, warning) {
				plan.Warnings = append(plan.Warnings, warning)
			}
		}
	}
	plan.Ask = plan.Danger() > backend.Read
	f.surveyTrash(contexts)
	return plan, nil
}

// searchesAll also holds in a console that shows every context.
func searchesAll(call *admin.Call) bool {
	return call.Args.Bool(kit.AllContextsParam.Name) || call.Stdout == nil && call.AllContexts
}

func listed(messages iter.Seq2[backend.Message, error]) func(context.Context) (transfer.Source, error) {
	return func(context.Context) (transfer.Source, error) { return transfer.FromMessages(messages), nil }
}

func readerAt(call *admin.Call, at content.Place) content.Reader {
	reader := call.Reader
	reader.Place = at
	return reader
}

// chosen reports whether a queue is among those that the call names. With none named, everything is.
func chosen(call *admin.Call, context, queue string) bool {
	patterns := call.Args[queuesParam.Name]
	return len(patterns) == 0 ||
		queue != "" &&
			slices.ContainsFunc(patterns, func(p string) bool { return pattern.Pattern(p).Matches(context, queue) })
}

// survey is what there is to search in one context.
type survey struct {
	call    *admin.Call
	context string

	places   []place
	skipped  []Skip
	empty    int64
	targets  []admin.Target
	warnings []string
}

func (s *survey) where(kind Kind, name string) Where {
	return Where{backend.OptionalText(s.context), kind, name}
}

func (s *survey) skip(kind Kind, name, format string, args ...any) {
	s.skipped = append(s.skipped, Skip{Where: s.where(kind, name), Reason: fmt.Sprintf(format, args...)})
}

func (s *survey) take(ctx context.Context) {
	s.targets = []admin.Target{{Context: s.context}}
	isEngine := s.call.Core.Settings().Canonical(s.context) == config.Local
	if s.context == config.Local && !s.call.Core.Settings().EngineIsInUse() {
		return // it holds nothing, and a search must not start it
	}
	queues, err := watch.On(s.call.Core).ListQueues(ctx, s.call.Caller, s.context)
	if err != nil {
		s.skip(InQueue, "*", "not every queue could be listed: %v", err)
	}
	s.addQueues(ctx, queues)
	if isEngine && !s.call.Args.Has(queuesParam.Name) && s.call.Caller.MayUse(config.Local) {
		s.addLedgers(ctx)
	}
}

func (s *survey) addQueues(ctx context.Context, queues []backend.Queue) {
	if len(queues) == 0 {
		return
	}
	conn, err := s.call.Conn(ctx, s.context)
	if err != nil {
		s.skip(InQueue, "*", "%v", err)
		return
	}
	for _, queue := range queues {
		if chosen(s.call, s.context, queue.Name) {
			s.addQueue(conn, queue)
		}
	}
}

func (s *survey) addQueue(conn backend.Conn, queue backend.Queue) {
	source, err := transfer.SourceOf(conn, queue, 0)
	target := admin.Target{Context: s.context, Object: queue.Name, Danger: source.Cost.Danger}
	consents := s.call.Consents || s.call.Args.Bool(consentParam.Name)
	switch {
	case queue.Error != "":
		s.skip(InQueue, queue.Name, "%s", queue.Error)
	case !queue.Depth.Known && queue.Type != "": // such as an alias, which holds nothing itself
	case queue.Depth.Known && transfer.Total(queue) == 0:
		s.empty++
	case err != nil:
		s.skip(InQueue, queue.Name, "%v", err)
	case target.Danger > backend.Read && !consents:
		reason := "a look needs consent"
		if s.call.Stdout != nil {
			reason += ", which --yes gives"
		}
		s.skipped = append(s.skipped, Skip{s.where(InQueue, queue.Name), reason + ". " + source.Cost.Warning, true})
	default:
		if err := s.call.Core.Permit(s.call.Caller, target); err != nil {
			s.skip(InQueue, queue.Name, "a look here counts as a write: %v", err)
			return
		}
		if target.Danger > backend.Read {
			s.targets, s.warnings = append(s.targets, target), append(s.warnings, queue.Name+": "+source.Cost.Warning)
		} else if source.Cost.Warning != "" && s.call.Stdout != nil {
			s.warnings = append(s.warnings, source.Cost.Warning)
		}
		s.places = append(s.places, place{
			Where: s.where(InQueue, queue.Name), reader: readerAt(s.call, content.Place{Context: s.context, Queue: queue.Name}),
			open: func(context.Context) (transfer.Source, error) { return source.Source, nil },
		})
	}
}

func (s *survey) addLedgers(ctx context.Context) {
	client, err := s.call.Core.Nodes(ctx, s.call.Caller)
	if err != nil {
		s.skip(InLedger, "*", "%v", err)
		return
	}
	nodes, err := client.List(ctx)
	if err != nil {
		s.skip(InLedger, "*", "not every node could be listed: %v", err)
	}
	for _, status := range nodes {
		if !status.HasLedger() {
			continue
		}
		open := func(ctx context.Context) (transfer.Source, error) {
			return transfer.FromMessages(client.Held(ctx, status.Name, certified.Selection{})), nil
		}
		s.places = append(s.places, place{
			Where: s.where(InLedger, status.Name), reader: readerAt(s.call, content.Place{Context: s.context}), open: open,
		})
	}
}

// surveyTrash takes the entries of those contexts, and with all contexts those of any that has left the settings.
func (f *finding) surveyTrash(contexts []string) {
	call := f.call
	entries, err := call.Core.TrashEntries(call.Caller)
	if err != nil {
		f.skipped = append(f.skipped, Skip{Where: Where{Kind: InTrash, Place: "*"}, Reason: err.Error()})
	}
	for _, entry := range entries {
		inScope := searchesAll(call) || slices.Contains(contexts, entry.Context)
		if !inScope || !chosen(call, entry.Context, string(entry.Queue)) {
			continue
		}
		removed := &Removal{Time: entry.Time, User: entry.User, Action: entry.Action, From: entry.Place()}
		if entry.Restored != nil {
			removed.RestoredTo = backend.OptionalText(entry.Restored.To)
		}
		f.places = append(f.places, place{
			Where: Where{backend.OptionalText(entry.Context), InTrash, entry.ID}, removed: removed,
			reader: readerAt(call, content.Place{Context: entry.Context, Queue: string(entry.Queue)}),
			open:   listed(call.Core.Trash().Messages(entry)),
		})
	}
}
