package findings

import (
	"cmp"

	"qdesk/backend"
)

// The troubles that are rules of their own.
const (
	diskFull     = "disk-full"
	reloadFailed = "reload-failed"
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
		if trouble.Rule != diskFull && trouble.Rule != reloadFailed {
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
