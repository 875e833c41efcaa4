package findings

import (
	"cmp"
	"errors"
	"strings"

	"qdesk/backend"
	"qdesk/backend/retry"
)

const unreachableRule = "unreachable"

// IsUnreachable reports whether the finding is about a context that could not be read at all.
func (f Finding) IsUnreachable() bool { return f.Rule == unreachableRule }

func unreachable(s State, _ Thresholds) []Finding {
	if s.Err == nil {
		return nil
	}
	f := Finding{
		Severity: Critical, Object: s.Context, Summary: "unreachable", Evidence: s.Err.Error(),
		Fix: []string{"context", "test", s.Context},
	}
	switch {
	case errors.Is(s.Err, retry.ErrLoginRefused):
		f.Summary = retry.ErrLoginRefused.Error()
		f.Evidence = "the next try comes when the password changes, or on ctrl+r" + strings.TrimPrefix(f.Evidence, f.Summary)
	case errors.Is(s.Err, backend.ErrCodeNeeded):
		f.Summary, f.Fix = "needs an MFA code", []string{"context", "login", s.Context}
	case backend.KindOf(s.Err) == backend.Denied:
		f.Summary = "refuses access"
	}
	return []Finding{f}
}

func noSubscriber(s State, _ Thresholds) (found []Finding) {
	for _, t := range s.Topics {
		if !s.IsEngine && !t.System && t.Subscribers.Known && t.Subscribers.N == 0 {
			found = append(found, Finding{
				Severity: Info, Object: t.Name, Summary: "no subscriber",
				Evidence: "0 subscriptions, so what is published reaches nobody",
				Fix:      []string{"topic", "inquire", t.Name},
			})
		}
	}
	return found
}

// The troubles that are rules of their own.
const (
	diskFull     = "disk-full"
	diskLow      = "disk-low"
	ReloadFailed = "reload-failed"
)

func troubleNamed(rule string) func(State, Thresholds) []Finding {
	return func(s State, _ Thresholds) []Finding {
		for _, trouble := range s.Troubles {
			if trouble.Rule == rule {
				return []Finding{troubleFinding(s, trouble)}
			}
		}
		return nil
	}
}

// otherTroubles keeps a trouble from going unseen for want of a rule.
func otherTroubles(s State, _ Thresholds) (found []Finding) {
	for _, trouble := range s.Troubles {
		if trouble.Rule != diskFull && trouble.Rule != diskLow && trouble.Rule != ReloadFailed {
			f := troubleFinding(s, trouble)
			f.part = "/" + trouble.Rule
			found = append(found, f)
		}
	}
	return found
}

func troubleFinding(s State, trouble backend.Trouble) Finding {
	f := Finding{
		Severity: Warning, Object: s.Context, Summary: trouble.Summary, Evidence: cmp.Or(trouble.Hint, trouble.Rule),
		Since: trouble.Since, Fix: []string{},
	}
	if trouble.Critical {
		f.Severity = Critical
	}
	return f
}
