package message

import (
	"context"
	"slices"
	"time"

	"qdesk/messages/content"
	"qdesk/ui"
)

const (
	// quickBytes is the largest body that the screen's goroutine reads by itself.
	quickBytes = 1 << 20
	// shelfBytes is about as much as the readings of one list take. A batch may add half of it.
	shelfBytes = 64 << 20
	// A batch is of at most batchLength messages, and is handed over once it has taken batchTime.
	batchLength = 4096
	batchTime   = 100 * time.Millisecond
)

// Shelf is shared by the messages of one list. It reads in the background the bodies that may be slow, since a
// format may run a program, and keeps the latest readings. It belongs to the screen's goroutine.
type Shelf struct {
	Choice
	// Deliveries goes up whenever more bodies have been read.
	Deliveries int

	ctx   context.Context
	shell *ui.Shell
	// wanted is emptied for each batch. What is still on the screen then asks again.
	wanted []*Copy
	busy   bool
	kept   []*reading // oldest first
	bytes  int
}

// Choice is the format that the operator chose for a whole list, if any.
type Choice struct {
	Format *content.Format
	// Name is what an action takes for it. Rows that are read by an access specification have none.
	Name string
	// Args fill the form the next time.
	Args map[string][]string
}

// NewShelf reads until ctx ends.
func NewShelf(ctx context.Context, shell *ui.Shell) *Shelf { return &Shelf{ctx: ctx, shell: shell} }

// reading is one body. It passes to the background and back, and is never in both places.
type reading struct {
	of      *Copy
	version Version
	reader  content.Reader

	body       *content.Content
	cell, text string
}

// weight allows for the layers and the fields that the text was made from.
func (r *reading) weight() int { return 4*len(r.text) + 1<<10 }

func (s *Shelf) want(m *Copy) {
	if !m.wanted && len(s.wanted) < batchLength {
		m.wanted, s.wanted = true, append(s.wanted, m)
	}
	if !s.busy {
		s.busy = true
		s.shell.Go(s.work)
	}
}

// wantFirst is for the message that the operator is looking at.
func (s *Shelf) wantFirst(m *Copy) {
	s.wanted = slices.Insert(slices.DeleteFunc(s.wanted, func(other *Copy) bool { return other == m }), 0, m)
	m.wanted = true
	s.want(m)
}

func (s *Shelf) work() {
	for {
		var batch []*reading
		if s.shell.Call(s.ctx, func() { batch = s.takeWanted() }) != nil || len(batch) == 0 {
			return
		}
		done, bytes := 0, 0
		for began := time.Now(); done == 0 ||
			done < len(batch) && bytes < shelfBytes/2 && time.Since(began) < batchTime; done++ {
			r := batch[done]
			r.body = r.reader.Read(*r.of.Message)
			r.cell, r.text = CellOf(r.body), searchText(r.body)
			bytes += r.weight()
		}
		s.shell.Post(s.ctx, func() { s.keep(batch[:done]) })
	}
}

func (s *Shelf) takeWanted() (batch []*reading) {
	for _, m := range s.wanted {
		m.wanted = false
		if !m.isKept() {
			batch = append(batch, &reading{of: m, version: m.Version(), reader: m.Reader()})
		}
	}
	s.wanted, s.busy = nil, len(batch) > 0
	return batch
}

// keep makes room first, so that the frame that follows finds the whole batch.
func (s *Shelf) keep(batch []*reading) {
	for s.bytes > shelfBytes {
		oldest := s.kept[0]
		s.kept[0], s.kept, s.bytes = nil, s.kept[1:], s.bytes-oldest.weight()
		if oldest.of.kept == oldest {
			oldest.of.kept = nil
		}
	}
	for _, r := range batch {
		r.of.kept, s.kept, s.bytes = r, append(s.kept, r), s.bytes+r.weight()
		r.of.SetCell(r.cell, r.version)
	}
	s.Deliveries++
}
