package alerts

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"qdesk/admin/findings"
	"qdesk/backend"
)

// ErrTaken says that another process sends the alerts of a folder.
var ErrTaken = errors.New("another process sends the alerts of this state folder")

// Reading is the findings of one context at one moment, ranked.
type Reading struct {
	Context  string
	Findings []findings.Finding
	// Conceals reports whether a finding may be missing only because it could not be seen.
	Conceals func(id string) bool
	// Command is the line that fits a finding.
	Command func(findings.Finding) string
	// Settle is how long a finding must last, or be gone, to be told.
	Settle time.Duration
}

type timing struct {
	backOff  backend.BackOff
	patience time.Duration
}

// Dispatcher turns readings into events, and sends them. Only Observe may be called concurrently.
type Dispatcher struct {
	folder string
	timing timing
	log    *slog.Logger
	lock   *flock.Flock

	mu      sync.Mutex
	senders map[string]*sender
}

type sender struct {
	*route
	stop    context.CancelFunc
	stopped chan struct{}
}

// Open takes the folder for this process, or returns [ErrTaken]. A process that dies gives it up.
func Open(folder string, log *slog.Logger) (*Dispatcher, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, ErrTaken
	}
	return &Dispatcher{
		folder: folder, log: log, lock: lock, senders: map[string]*sender{},
		timing: timing{backend.BackOff{First: time.Second, Most: time.Minute}, answerPatience},
	}, nil
}

// Configure sends to these webhooks from now on. A removed one keeps its outbox, and goes on from there if it returns.
func (d *Dispatcher) Configure(webhooks []Webhook) {
	d.mu.Lock()
	removed := d.senders
	d.senders = map[string]*sender{}
	for _, webhook := range webhooks {
		if kept := removed[webhook.Label()]; kept != nil {
			kept.configure(webhook)
			d.senders[webhook.Label()] = kept
			delete(removed, webhook.Label())
		} else {
			d.startSender(webhook)
		}
	}
	d.mu.Unlock()
	for _, each := range removed {
		each.stop()
	}
	for _, each := range removed {
		<-each.stopped
	}
}

func (d *Dispatcher) startSender(webhook Webhook) {
	opened, err := openRoute(d.folder, webhook, d.timing, d.log)
	if err != nil {
		err = errors.Join(err, opened.files.writeFailure(failure{Since: time.Now(), Cause: err.Error()}))
		opened.log.Error("nothing is sent to a webhook until this is mended and the settings are reloaded", "error", err)
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	started := &sender{opened, stop, make(chan struct{})}
	d.senders[webhook.Label()] = started
	go func() {
		defer close(started.stopped)
		started.send(ctx)
	}()
}

func (d *Dispatcher) current() []*sender {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.senders))
}

// Observe takes a reading. It waits for the disk, and for no webhook.
func (d *Dispatcher) Observe(reading Reading) {
	for _, each := range d.current() {
		each.observe(reading, time.Now())
	}
}

// KeepTo ends the alerts of every context that is not watched.
func (d *Dispatcher) KeepTo(watched func(context string) bool) {
	for _, each := range d.current() {
		each.keepTo(watched, time.Now())
	}
}

// Close gives the requests under way a moment to be answered, and leaves the folder to the next process.
func (d *Dispatcher) Close() {
	d.Configure(nil)
	_ = d.lock.Unlock() // it also ends with the process
}
