package findings

import "fmt"

// symptom is something that can be wrong for a reason elsewhere. The zero symptom is never explained.
type symptom struct{ what, of string }

func backlogOf(queue string) symptom   { return symptom{"backlog", queue} }
func troubleOf(node string) symptom    { return symptom{"trouble", node} }
func lossOf(node string) symptom       { return symptom{"loss", node} }
func silenceOf(cmName string) symptom  { return symptom{"silence", cmName} }
func fullLedgerOf(node string) symptom { return symptom{"ledger", node} }

// oneForEachCause folds findings, which are in the order of the rules, into those that explain them.
func oneForEachCause(all []Finding) (kept []Finding) {
	showing := map[symptom][]int{}
	for i, f := range all {
		showing[f.symptom] = append(showing[f.symptom], i)
	}
	into := map[int]int{}
	head := func(i int) int {
		for next, folded := into[i]; folded; next, folded = into[i] {
			i = next
		}
		return i
	}
	for i, f := range all {
		for _, explained := range f.explains {
			for _, effect := range showing[explained] {
				switch cause := head(i); {
				case head(effect) != effect || cause == effect:
				case all[effect].outranks(all[cause]):
					into[cause] = effect
				default:
					into[effect] = cause
				}
			}
		}
	}
	folded := map[int][]Finding{}
	for i, f := range all {
		if head(i) != i {
			folded[head(i)] = append(folded[head(i)], f)
		}
	}
	for i, f := range all {
		f.Evidence += also(f, folded[i])
		for _, other := range folded[i] {
			f.standsFor = append(f.standsFor, other.ID)
		}
		if head(i) == i {
			kept = append(kept, f)
		}
	}
	return kept
}

// also names the first few of the findings that were folded into one, and each other object once.
func also(f Finding, folded []Finding) (clauses string) {
	const most = 3
	named := map[string]bool{}
	for _, other := range folded[:min(len(folded), most)] {
		if other.Object == f.Object {
			clauses += "; also " + other.Summary
		} else if !named[other.Object] {
			clauses += "; also " + other.Object + ": " + other.Summary
		}
		named[other.Object] = true
	}
	if len(folded) > most {
		clauses += fmt.Sprintf("; and %d more", len(folded)-most)
	}
	return clauses
}

// outranks reports whether a symptom stands for its cause: it does if it is graver, so that no mute of the
// cause hides it, or if it is the name under which the operator has muted the object's trouble.
func (f Finding) outranks(cause Finding) bool {
	if f.Severity != cause.Severity {
		return f.Severity > cause.Severity
	}
	return f.Object == cause.Object && f.Muted() && !cause.Muted()
}
