package findings

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// Use is how many bytes of a limit are taken.
type Use struct{ Bytes, Limit int64 }

// finding is critical a little before the limit, since what is refused is a message that would pass it.
func (u Use) finding(what, consequence string) Finding {
	const criticalPercent = 95
	percent := int(100 * float64(u.Bytes) / float64(u.Limit))
	f := Finding{
		Severity: Warning, Summary: fmt.Sprintf("%s is %d%% full", what, percent),
		Evidence: fmt.Sprintf("%s of %s; at the limit %s", humanize.IBytes(uint64(u.Bytes)),
			humanize.IBytes(uint64(u.Limit)), consequence),
	}
	if percent >= criticalPercent {
		f.Severity = Critical
	}
	return f
}

func ledgerFull(s State, limits Thresholds) (found []Finding) {
	for sender, use := range s.LedgerUse {
		if limits.isNear(use.Bytes, use.Limit) {
			f := use.finding("ledger", "sends are refused")
			f.Object, f.Fix, f.symptom = sender, []string{"ledger", "review", sender}, fullLedgerOf(sender)
			f.explains = []symptom{troubleOf(sender)}
			found = append(found, f)
		}
	}
	return found
}

func trashFull(s State, limits Thresholds) []Finding {
	if !limits.isNear(s.Trash.Bytes, s.Trash.Limit) {
		return nil
	}
	f := s.Trash.finding("trash", "removals are refused, and nodes lose what they cannot deliver")
	f.Object, f.Fix = s.Context, []string{"trash", "list"}
	return []Finding{f}
}
