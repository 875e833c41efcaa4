package activity

import (
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
)

const (
	seqnoField = "seqno"
	beginField = "seqno_begin"
	endField   = "seqno_end"
)

var foldedNames = []string{"DELIVERY.CONFIRM", "DELIVERY.COMPLETE", "DELIVERY.FAILED"}

// runKey is what the entries of one run have in common.
type runKey struct {
	name, listeners string
	context, node   backend.OptionalText
}

// run is one entry, which stands for the numbers from begin to end.
type run struct {
	entry      backend.Entry
	begin, end int64
	folded     bool
}

// batch holds entries in order, folding delivery advisories as they arrive.
// Runs of different keys may interleave, as CONFIRM and COMPLETE always do.
type batch struct {
	runs []run
	// open finds the latest run of each key.
	open map[runKey]int
}

// fold extends a run by the entry, if it carries on from one.
func (b *batch) fold(entry backend.Entry) bool {
	key, begin, end, ok := span(entry)
	index, isOpen := b.open[key]
	if !ok || !isOpen || b.runs[index].end+1 != begin {
		return false
	}
	b.runs[index].end, b.runs[index].folded = end, true
	return true
}

func (b *batch) append(entry backend.Entry) {
	key, begin, end, ok := span(entry)
	if ok {
		if b.open == nil {
			b.open = map[runKey]int{}
		}
		b.open[key] = len(b.runs)
	}
	b.runs = append(b.runs, run{entry: entry, begin: begin, end: end})
}

func (b *batch) entries() []backend.Entry {
	entries := make([]backend.Entry, len(b.runs))
	for i, r := range b.runs {
		entries[i] = r.entry
		if r.folded {
			entries[i] = r.foldedEntry()
		}
	}
	return entries
}

// span reads the numbers that a delivery advisory covers.
func span(entry backend.Entry) (key runKey, begin, end int64, ok bool) {
	if !slices.ContainsFunc(foldedNames, func(name string) bool { return strings.HasPrefix(entry.Name, name) }) {
		return key, 0, 0, false
	}
	key = runKey{name: entry.Name, context: entry.Context, node: entry.Node}
	for _, field := range entry.Fields {
		// DELIVERY.FAILED names every listener that did not confirm.
		if field.Name == "listener" || field.Name == "listeners" {
			key.listeners += field.Value.String() + "\n"
		}
	}
	if seqno, ok := entry.Fields.Get(seqnoField).Int64(); ok {
		return key, seqno, seqno, true
	}
	begin, hasBegin := entry.Fields.Get(beginField).Int64()
	end, hasEnd := entry.Fields.Get(endField).Int64()
	return key, begin, end, hasBegin && hasEnd
}

// foldedEntry rewrites the summary too, because the first entry's speaks of its own numbers alone.
func (r run) foldedEntry() backend.Entry {
	entry := r.entry
	entry.Fields = nil
	var listeners []string
	for _, field := range r.entry.Fields {
		switch field.Name {
		case seqnoField, beginField, endField:
			continue
		case "listener", "listeners":
			listeners = append(listeners, field.Value.String())
		}
		entry.Fields = append(entry.Fields, field)
	}
	entry.Fields.Add(beginField, backend.Int(r.begin))
	entry.Fields.Add(endField, backend.Int(r.end))

	outcome, by := "confirmed", " by "
	switch {
	case strings.HasPrefix(entry.Name, "DELIVERY.COMPLETE"):
		outcome = "complete"
	case strings.HasPrefix(entry.Name, "DELIVERY.FAILED"):
		outcome, by = "expired", ", unconfirmed by "
	}
	entry.Summary = fmt.Sprintf("%d messages (%d to %d) %s", r.end-r.begin+1, r.begin, r.end, outcome)
	if len(listeners) > 0 {
		entry.Summary += by + strings.Join(listeners, ", ")
	}
	return entry
}
