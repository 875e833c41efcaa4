package admin

import (
	"sync"

	"qdesk/backend"
)

// pendingNotes is how many notes wait for a console that does not read. The newest is always among them.
const pendingNotes = 200

// relay stands between an action and its front end from the start, since a plan
// keeps the Output that it was made with. For a started job it never blocks.
type relay struct {
	output Output
	// job is set, if there is one, before the action runs; so is wake, if it was started.
	job  *Job
	wake chan struct{}

	mu      sync.Mutex
	pending pendingOutput
}

type pendingOutput struct {
	notes    []string
	progress *Progress
	results  []Result
}

// keep holds output back for flush, and reports whether it did.
func (r *relay) keep(add func(*pendingOutput)) bool {
	if r.wake == nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	add(&r.pending)
	backend.Wake(r.wake)
	return true
}

// Show may return before the operator has the result: that of a job is only its counts.
func (r *relay) Show(result Result) error {
	if r.keep(func(p *pendingOutput) { p.results = append(p.results, result) }) {
		return nil
	}
	return r.output.Show(result)
}

func (r *relay) Note(text string) {
	if !r.keep(func(p *pendingOutput) { p.notes = append(p.notes[:min(len(p.notes), pendingNotes-1)], text) }) {
		r.output.Note(text)
	}
}

func (r *relay) Progress(progress Progress) {
	if r.job != nil {
		r.job.advance(progress)
	}
	if !r.keep(func(p *pendingOutput) { p.progress = &progress }) {
		r.output.Progress(progress)
	}
}

func (r *relay) flush(output Output) {
	r.mu.Lock()
	pending := r.pending
	r.pending = pendingOutput{}
	r.mu.Unlock()
	if pending.progress != nil {
		output.Progress(*pending.progress)
	}
	for _, note := range pending.notes {
		output.Note(note)
	}
	for _, result := range pending.results {
		_ = output.Show(result) // the counts are also in the list of jobs and in the audit
	}
}
