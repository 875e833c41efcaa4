package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"qdesk/nodes/node"
)

func nodeFailed(s State, _ Thresholds) (found []Finding) {
	for _, n := range s.Nodes {
		if n.State == node.Failed {
			ended, _ := time.Parse(time.RFC3339, n.Details.Get("ended_at").String()) // a node that lost its process has none
			found = append(found, Finding{
				Severity: Critical, Object: n.Name, Summary: "node has failed", Evidence: string(n.Error),
				Fix:   []string{"node", "start", n.Name},
				Since: ended, explains: s.behind(n),
			})
		}
	}
	return found
}

// behind is what piles up while a node delivers nothing.
func (s State) behind(n node.Status) []symptom {
	piles := []symptom{lossOf(n.Name)}
	if from := s.NodeSettings[n.Name].From; from != nil && s.isHere(from.Context) {
		piles = append(piles, backlogOf(from.Queue))
	}
	if n.Kind != node.Output {
		piles = append(piles, silenceOf(string(n.CMName)))
	}
	return piles
}

func nodeStuck(s State, limits Thresholds) (found []Finding) {
	for _, n := range s.Nodes {
		if n.State != node.Running || n.Error == "" || n.Reconnecting {
			continue
		}
		since := cmp.Or(n.StuckSince, s.firstSeen("stuck "+n.Name))
		if s.Now.Sub(since) >= limits.ConfirmWithin {
			found = append(found, Finding{
				Severity: Warning, Object: n.Name, Summary: "node is stuck", Fix: []string{"node", "status", n.Name},
				Evidence: "it has been failing for " + spanAtLeast(s.Now.Sub(since)) + ": " + string(n.Error),
				Since:    since, symptom: troubleOf(n.Name), explains: s.behind(n),
			})
		}
	}
	return found
}

// lossShownFor is how long a loss stays a finding. Nothing undoes one, so it ends when it has not recurred.
const lossShownFor = time.Hour

func nodeLoss(s State, _ Thresholds) (found []Finding) {
	for _, n := range s.Nodes {
		if n.LastLoss.IsZero() || s.Now.Sub(n.LastLoss) >= lossShownFor {
			continue
		}
		f := Finding{Object: n.Name, Fix: []string{"node", "status", n.Name}, Since: n.LastLoss, symptom: lossOf(n.Name)}
		var evidence []string
		// The gravest comes last, and names the finding.
		if count := max(n.Counter(node.CounterTrashed).N, n.Counter(node.CounterOverflowed).N); count > 0 {
			f.Severity, f.Summary = Warning, "dropped "+messages(count)+" into the trash"
			evidence = append(evidence, messages(count)+" in the trash")
		}
		if count := n.Counter(node.CounterGaps).N; count > 0 {
			f.Severity, f.Summary = Warning, "may have missed uncertified messages"
			evidence = append(evidence, fmt.Sprintf("gaps: %d (connection lost, number unknown)", count))
		}
		if count := n.Counter(node.CounterDropped).N + n.Counter(node.CounterLost).N; count > 0 {
			f.Severity, f.Summary = Critical, "has lost "+messages(count)
			evidence = append(evidence, messages(count)+" lost")
		}
		slices.Reverse(evidence)
		f.Evidence = strings.Join(evidence, ", ") + " since it started, last at " + n.LastLoss.UTC().Format("15:04:05 UTC")
		found = append(found, f)
	}
	return found
}

func sinkRetrying(s State, _ Thresholds) (found []Finding) {
	for _, n := range s.Nodes {
		if n.Reconnecting {
			found = append(found, Finding{
				Severity: Warning, Object: n.Name, Summary: "has no connection and is retrying", Evidence: string(n.Error),
				Fix: []string{"node", "status", n.Name}, explains: s.behind(n),
			})
		}
	}
	return found
}

func listenerOffline(s State, _ Thresholds) (found []Finding) {
	for _, b := range backlogs(s, func(a agreement) bool { return !a.online }) {
		f := b.finding("is offline")
		for _, n := range s.Nodes {
			if n.Kind == node.Input && n.State != node.Running && string(n.CMName) == b.listener {
				f.Fix = []string{"node", "start", n.Name}
				f.Evidence += fmt.Sprintf("; its node %s is %s", n.Name, n.State)
				break
			}
		}
		found = append(found, f)
	}
	return found
}

func listenerStalled(s State, limits Thresholds) (found []Finding) {
	stalled := func(a agreement) bool {
		return a.online && s.Now.Sub(s.firstSeen(fmt.Sprint("silent ", a))) >= limits.ConfirmWithin
	}
	for _, b := range backlogs(s, stalled) {
		f := b.finding("is not confirming")
		f.Evidence += "; it is online, and has confirmed none for " + span(limits.ConfirmWithin) + " or more"
		found = append(found, f)
	}
	return found
}

// backlog is what one sender holds for one listener.
type backlog struct {
	sender, listener string
	subjects         []string
	held             int64
}

// backlogs sums up the chosen agreements that have messages waiting.
func backlogs(s State, chosen func(agreement) bool) map[[2]string]backlog {
	all := map[[2]string]backlog{}
	for a, held := range s.waiting {
		if chosen(a) {
			key := [2]string{a.node, a.listener}
			all[key] = backlog{a.node, a.listener, append(all[key].subjects, a.subject), all[key].held + held}
		}
	}
	return all
}

func (b backlog) finding(problem string) Finding {
	where := strings.Join(b.subjects, ", ")
	if len(b.subjects) > 2 {
		where = fmt.Sprintf("%d subjects", len(b.subjects))
	}
	return Finding{
		Severity: Warning, Object: b.sender, part: "/" + b.listener,
		Summary:  "listener " + b.listener + " " + problem + ", with " + messages(b.held) + " held",
		Evidence: messages(b.held) + " held on " + where, Fix: []string{"ledger", "review", b.sender},
		symptom: silenceOf(b.listener), explains: []symptom{fullLedgerOf(b.sender)},
	}
}
