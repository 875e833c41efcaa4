package topics

import (
	"cmp"
	"context"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/subject"
	"qdesk/messages/traffic"
	"qdesk/nodes/node"
)

const (
	// Asking who listens costs a request for each of a daemon's clients, and a wait where it does not answer.
	askEvery, askAgainAfterTrouble = 3 * time.Second, 30 * time.Second
	askTimeout                     = 5 * time.Second
	// mostListeners bounds the names of one subject.
	mostListeners = 50
)

// audience knows who listens from three sources: the system, the running nodes and the senders' ledgers.
type audience struct {
	call    *admin.Call
	system  backend.AudienceReader
	pattern string

	bySubject map[string]backend.Audience
	askAt     time.Time
	trouble   error
}

// addTo leaves a subject that is new since the last asking unknown.
func (a *audience) addTo(ctx context.Context, talkers []Talker) {
	var subjects []string
	for _, talker := range talkers {
		if talker.Kind == traffic.Subject {
			subjects = append(subjects, talker.Subject)
		}
	}
	if len(subjects) > 0 && time.Now().After(a.askAt) {
		a.trouble = a.ask(ctx, subjects)
		a.askAt = time.Now().Add(askEvery)
		if a.trouble != nil {
			a.askAt = time.Now().Add(askAgainAfterTrouble)
		}
	}
	for i, talker := range talkers {
		if talker.Kind == traffic.Subject {
			known := a.bySubject[talker.Subject]
			talkers[i].Subscribers, talkers[i].Listeners = known.Count, append(talkers[i].Listeners, known.Names...)
		}
	}
}

func (a *audience) ask(ctx context.Context, subjects []string) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	own, ownErr := a.ownListeners(ctx)
	told, err := a.system.Audiences(ctx, subjects, a.pattern)
	if err != nil {
		told = make([]backend.Audience, len(subjects))
	}
	a.bySubject = make(map[string]backend.Audience, len(subjects))
	for i, name := range subjects {
		names := slices.Concat(own.on(name), told[i].Names)
		a.bySubject[name] = backend.Audience{
			Count: told[i].Count, Names: slices.Clone(names[:min(len(names), mostListeners)]),
		}
	}
	return cmp.Or(err, ownErr)
}

// ownListeners are those that qdesk itself knows of.
type ownListeners struct {
	nodes []node.Status
	// certified has the names in the ledgers, by subject.
	certified map[string][]string
}

func (o ownListeners) on(name string) (names []string) {
	for _, status := range o.nodes {
		if subject.Match(status.Subject, name) {
			names = append(names, "node "+status.Name)
		}
	}
	return append(names, o.certified[name]...)
}

func (a *audience) ownListeners(ctx context.Context) (own ownListeners, _ error) {
	client, err := a.call.Core.Nodes(ctx, a.call.Caller)
	if backend.KindOf(err) == backend.Denied {
		return own, nil // nodes do not exist for this caller
	}
	if err != nil {
		return own, err
	}
	statuses, err := client.List(ctx)
	own.certified = map[string][]string{}
	for _, status := range statuses {
		switch {
		case status.Kind == node.Sink && a.call.IsLocal(),
			status.Kind == node.Input && status.ContextName() == a.call.Context:
			if status.State == node.Running && status.Subject != "" {
				own.nodes = append(own.nodes, status)
			}
		case status.HasLedger() && a.call.IsLocal():
			err = cmp.Or(err, own.addLedger(ctx, client, status.Name, a.pattern))
		}
	}
	return own, err
}

func (o ownListeners) addLedger(ctx context.Context, client *node.Client, sender, pattern string) error {
	ledger, err := client.Review(ctx, sender, pattern)
	if backend.KindOf(err) == backend.NotFound {
		return nil // it has never run
	}
	for _, row := range ledger.Rows {
		for _, listener := range row.Listeners {
			name := listener.Name + " (certified)"
			if !listener.Online {
				name = listener.Name + " (certified, offline)"
			}
			if !slices.Contains(o.certified[row.Subject], name) {
				o.certified[row.Subject] = append(o.certified[row.Subject], name)
			}
		}
	}
	return err
}
