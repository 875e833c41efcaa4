package transfer

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/backend"
)

const (
	// DefaultHold is short, so that what a killed qdesk held soon comes back.
	DefaultHold = 30 * time.Second

	// minPollers is how many empty polls it takes to believe that nothing is left.
	minPollers = 3
	// pollersBytes bounds, by the size of the messages so far, what the pollers have in hand together.
	pollersBytes = 32 << 20
	// clockSlack allows for a server's time that is known only to the second.
	clockSlack = 2 * time.Second
)

// cost is what it does to a queue when a look is a receive.
func (q *received) cost(queue backend.Queue) backend.Cost {
	cost := backend.Cost{
		Warning: "A look here is a receive: it hides messages from other readers while it lasts, and raises their receive count.",
	}
	if queue.FIFO {
		cost.Danger = backend.Write
		cost.Warning += fmt.Sprintf(" It blocks their groups too, and sees at most %d messages of each.", q.limits.Batch)
	}
	if MayDeadLetter(queue) {
		cost.Danger = backend.Write
		cost.Warning += " " + ReceiveLimit(queue)
	}
	return cost
}

// MayDeadLetter reports whether a queue has a dead-letter queue, or may have one since its settings could not be read.
func MayDeadLetter(queue backend.Queue) bool { return queue.DeadLetterQueue != "" || queue.Error != "" }

// ReceiveLimit is the sentence that says what qdesk's own receives do to such a queue.
func ReceiveLimit(queue backend.Queue) string {
	if queue.Error != "" {
		return fmt.Sprintf("The receive limit of %s is not known (%s): a message that has reached one goes to a dead-letter queue "+
			"when qdesk next receives it, unseen.", queue.Name, queue.Error)
	}
	return fmt.Sprintf("The receive limit of %s is %s: a message that has reached it goes to %s when qdesk next receives it, unseen.",
		queue.Name, queue.MaxReceives.Value(), queue.DeadLetterQueue)
}

// received is a queue that can be read only by receiving. Every message is
// received once, and whatever stays is held until the end, or it would come again.
type received struct {
	receiver backend.Receiver
	inquirer backend.QueueInquirer
	queue    string
	hold     time.Duration
	limits   backend.ScanLimits
}

// scan is one pass over a received queue.
type scan struct {
	*received
	*run
	holds *Holds
	// cutoff leaves later arrivals alone, or a transfer on a busy queue would never end.
	cutoff time.Time
	// reserved counts what workers have asked for towards a limit.
	reserved, late atomic.Int64
	// largestBatch is in bytes.
	largestBatch atomic.Int64
}

func (q *received) feed(ctx context.Context, r *run) error {
	before, err := backend.InquireToUse(ctx, q.inquirer, q.queue)
	if err != nil {
		return err
	}
	s := &scan{
		received: q, run: r, holds: NewHolds(ctx, q.receiver, q.queue, q.hold),
		cutoff: backend.NowOn(q.inquirer).Add(clockSlack),
	}
	defer func() {
		if err := s.holds.Close(); err != nil {
			r.notef("%v", err)
		}
		if late := s.late.Load(); late > 0 {
			r.notef("left alone: %d that arrived after the start", late)
		}
	}()
	if before.DeadLetterQueue != "" {
		defer s.watchDeadLetters(ctx, string(before.DeadLetterQueue))()
	}
	s.drain(ctx, before)
	if r.isOver(ctx) {
		return nil
	}
	return s.account(ctx, before)
}

// watchDeadLetters returns what to call at the end, to say where the messages went that the scan never got.
func (s *scan) watchDeadLetters(ctx context.Context, queue string) func() {
	before, errBefore := s.inquirer.InquireQueue(ctx, queue)
	return func() {
		s.whereUnseenWent = fmt.Sprintf("they had reached the receive limit and went to %s, or a reader took them", queue)
		if errBefore != nil || s.unseen() == 0 {
			return
		}
		if now, err := s.inquirer.InquireQueue(ctx, queue); err == nil {
			s.whereUnseenWent += fmt.Sprintf("; %s has grown by %d", queue, max(0, Total(now)-Total(before)))
		}
	}
}

// drain polls in rounds. A worker leaves its round when it gets nothing new, which on a FIFO queue may only mean
// that others have the groups. So the scan ends only after minPollers polls that began when all it had got was
// dealt with, and brought nothing.
func (s *scan) drain(ctx context.Context, before backend.Queue) {
	for !s.isOver(ctx) {
		pollers := max(min(int(before.Depth.N-s.counts.Read)/s.limits.Batch, s.limits.Pollers), minPollers)
		if s.Rate > 0 {
			pollers = min(pollers, max(minPollers, s.Rate/50))
		}
		// One batch shows how large the messages are before many are fetched at once.
		if pollers > minPollers && s.largestBatch.Load() == 0 && !s.poll(ctx) && s.isOver(ctx) {
			return
		}
		if s.pollRound(ctx, pollers, before.Depth.N) {
			return
		}
	}
}

// pollRound reports whether the queue has nothing more to give. An empty poll is slow, so
// the closing ones start as soon as the expected number has been read, beside those still waiting.
func (s *scan) pollRound(ctx context.Context, pollers int, expected int64) (exhausted bool) {
	var round sync.WaitGroup
	var closing sync.Once
	readAtClose := s.read()
	var start func(pollers int)
	start = func(pollers int) {
		for n := range int64(pollers) {
			round.Go(func() {
				for !s.isOver(ctx) && (n < minPollers || n*s.largestBatch.Load() < pollersBytes) && s.poll(ctx) {
					closes := false
					if read := s.read(); read >= expected {
						closing.Do(func() { closes, readAtClose = true, read })
					}
					if closes {
						start(minPollers)
						return
					}
				}
			})
		}
	}
	start(pollers)
	round.Wait()
	return s.read() == readAtClose
}

// poll receives and processes one batch, and reports whether it had anything new.
func (s *scan) poll(ctx context.Context) bool {
	if most := s.limits.MaxHeld; most > 0 && s.holds.Len() >= most {
		s.stop(backend.Errorf(backend.Partial,
			"stopped after looking at %d messages, the most that can be held at once", most))
		return false
	}
	want := s.reserve(s.batchSize(s.limits.Batch))
	if want == 0 {
		return false
	}
	// A receive that is cut short may still hide messages, so it is left to finish.
	receiving, cancel := backend.Finishing(ctx, stepTimeout)
	defer cancel()
	batch, err := s.receiver.Receive(receiving, s.queue, backend.ReceiveOptions{Max: want, Hold: s.hold})
	if err != nil {
		s.stop(err)
	}
	batch = slices.DeleteFunc(s.holds.Add(batch), func(message backend.Message) bool {
		late := message.SentAt.After(s.cutoff)
		if late {
			s.late.Add(1)
		}
		return late
	})
	s.reserved.Add(int64(len(batch) - want))
	if len(batch) == 0 {
		return false
	}
	var size int64
	for _, message := range batch {
		size += int64(message.Size())
	}
	if size > s.largestBatch.Load() {
		s.largestBatch.Store(size)
	}
	s.holds.Forget(s.process(ctx, batch, remover(s.confirm).claim))
	return true
}

// reserve keeps workers from receiving more than a limit needs.
func (s *scan) reserve(want int) int {
	over := int(s.reserved.Add(int64(want))) - s.Limit
	if s.Limit == 0 || s.Match != nil || over <= 0 {
		return want
	}
	over = min(over, want)
	s.reserved.Add(int64(-over))
	return want - over
}

func (s *scan) confirm(ctx context.Context, messages []backend.Message) []error {
	return explainGone(s.receiver.Confirm(ctx, s.queue, s.holds.Receipts(messages)), "its hold had ended")
}

// account says what the scan did not see. The counts are approximate and lag,
// so it takes two to agree: fewer were read than the queue had at the start,
// and the queue still has more than this scan holds.
func (s *scan) account(ctx context.Context, before backend.Queue) error {
	if before.Error != "" {
		return backend.Errorf(backend.Partial, "cannot tell whether that was all of %s: %s", s.queue, before.Error)
	}
	// What a lost reply or a killed run left hidden comes back within one hold.
	patience := time.Now().Add(s.hold + s.limits.ShortestPoll)
	for announced := false; s.counts.Read < Total(before); announced = true {
		now, err := s.inquirer.InquireQueue(ctx, s.queue)
		if err != nil {
			return backend.Errorf(backend.Partial, "cannot tell whether that was all: %w", err)
		}
		held := int64(s.holds.Len())
		if Total(now) <= held {
			break
		}
		hidden := max(0, now.InFlight.N-held)
		if hidden == 0 && (now.Depth.N == 0 || now.FIFO && held > 0) || !s.Remove || time.Now().After(patience) {
			return s.incomplete(before, now, hidden)
		}
		if !announced {
			s.notef("waiting up to %s for %d that are hidden from this run", s.hold, Total(now)-held)
		}
		s.drain(ctx, now)
		if s.isOver(ctx) {
			break
		}
	}
	return nil
}

func (s *scan) incomplete(before, now backend.Queue, hidden int64) error {
	err := backend.Errorf(backend.Partial,
		"saw %d of about %d messages; %d are in flight with other readers, %d delayed, and %d visible",
		s.counts.Read, Total(before), hidden, now.Delayed.N, now.Depth.N)
	if now.FIFO && s.holds.Len() > 0 {
		return backend.Errorf(backend.Partial, "saw the heads of %d groups: %d of about %d messages", s.holds.groups(),
			s.counts.Read, Total(before)).
			WithHint("a FIFO queue shows nothing behind a message that stays; to see everything, move it to a local queue")
	}
	return err.WithHint("run it again when they are back")
}

// Total counts a queue's messages, hidden ones included.
func Total(queue backend.Queue) int64 { return queue.Depth.N + queue.InFlight.N + queue.Delayed.N }
