package watch

import (
	"context"
	"slices"
	"sync"
	"time"

	"qdesk/admin"
	"qdesk/admin/alerts"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
)

// SendAlerts tells the webhooks of the findings of the caller's contexts until ctx ends, whenever
// no other process does so from the same state folder. It follows reloads.
func (m Monitor) SendAlerts(ctx context.Context, caller admin.Caller) {
	log := m.core.Logger("alerts")
	var lastFailure string
	for ; ctx.Err() == nil; _ = backend.Pause(ctx, reloadInterval) {
		if len(m.core.Settings().Alerts) == 0 {
			continue
		}
		dispatcher, err := alerts.Open(m.core.Settings().Paths.Alerts(), log)
		if err == nil {
			lastFailure = ""
			m.dispatch(ctx, caller, dispatcher)
		} else if err.Error() != lastFailure {
			lastFailure = err.Error()
			log.Error("this process sends no alerts for now, and starts as soon as it can", "error", err)
		}
	}
}

// dispatch returns when ctx ends, or the settings have no webhook left.
func (m Monitor) dispatch(ctx context.Context, caller admin.Caller, dispatcher *alerts.Dispatcher) {
	defer dispatcher.Close()
	ctx, stop := context.WithCancel(ctx)
	var observing sync.WaitGroup
	defer observing.Wait()
	defer stop()
	observing.Go(func() {
		m.inEveryContext(ctx, caller, func(ctx context.Context, each config.Context) { m.observe(ctx, each, dispatcher) })
	})
	var current *config.Settings
	for ; ctx.Err() == nil && len(m.core.Settings().Alerts) > 0; _ = backend.Pause(ctx, reloadInterval) {
		if settings := m.core.Settings(); settings != current {
			current = settings
			dispatcher.Configure(settings.Alerts)
		}
		contexts := m.core.DistinctContexts(caller)
		dispatcher.KeepTo(func(name string) bool {
			return slices.ContainsFunc(contexts, func(each config.Context) bool { return each.Name == name })
		})
	}
}

func (m Monitor) observe(ctx context.Context, watched config.Context, dispatcher *alerts.Dispatcher) {
	memory := newWatching(watched)
	m.followFindings(ctx, watched.Name, func(snapshot feed.Snapshot[findings.Finding]) {
		// A context that a reload has just removed fails its last poll, which is no incident.
		if _, err := m.core.Context(admin.Caller{}, watched.Name); err != nil {
			return
		}
		limits := m.core.Settings().Findings.WithDefaults()
		dispatcher.Observe(alerts.Reading{
			Context: watched.Name, Findings: snapshot.Rows, Settle: limits.LogAfter, Command: CommandFor,
			Conceals: memory.concealedIn(snapshot, limits, time.Now()),
		})
	})
}

// CommandFor is the shell command that fits a finding, or "".
func CommandFor(f findings.Finding) string {
	if len(f.Fix) == 0 {
		return ""
	}
	return admin.JoinWords(slices.Concat([]string{"qdesk"}, f.Fix, []string{"-c", f.Context}))
}

func (m Monitor) alertTroubles() []backend.Trouble {
	settings := m.core.Settings()
	return alerts.Troubles(settings.Paths.Alerts(), settings.Alerts)
}
