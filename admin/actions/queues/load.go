package queues

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/dump"
	"qdesk/messages/transfer"
)

const (
	// maxPipedBytes bounds the temporary file.
	maxPipedBytes = 4 << 30
	// keepLoadsFor is how long a load that was cut short can be resumed.
	keepLoadsFor = 30 * 24 * time.Hour
)

var queueLoad = &admin.Action{
	Command: "queue load", Group: admin.Repair, Label: "load", Key: "L", On: onQueue,
	Summary: "Put the messages of a file on a queue",
	Help: "The file is a dump, or comes from queue get, queue browse, aws sqs receive-message, a Lambda event, shoryuken, sqs-grep, " +
		"dmpmqmsg or amqsbcg. All of it is checked before anything is sent. If a load is cut short, the same command sends the rest.",
	Examples: []string{
		"queue load orders orders.jsonl",
		"queue load orders.fifo orders.jsonl -c prod --group replay",
		"queue load APP.IN dead.txt -c qm1 --strip-dlh --for APP.IN",
	},
	Params: append([]admin.Param{
		queueParam,
		{Name: "file", Type: admin.InputFile, Positional: true, Required: true, Help: "the file; - is standard input"},
		kit.GrepParam, kit.JQParam, kit.CauseParam, kit.ByParam, limitParam, admin.AsParam, rateParam,
		fillerGroupParam, fromStartParam,
	}, fileChangeParams()...),
	Streams:   true,
	Available: admin.Needs[backend.Sender]("put messages"),
	Plan:      planQueueLoad,
}

// loading is a transfer out of a file.
type loading struct {
	*transferPlan
	name        string
	destination *transfer.QueueDestination
	// bookmark is the path of this load's bookmark, once the file has been checked.
	bookmark string
	// checked is the hash of the file as it was then.
	checked []byte
}

func planQueueLoad(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	t, err := newTransfer(call)
	if err != nil {
		return admin.Plan{}, err
	}
	if err := cmp.Or(t.readChange(), t.chooseDestined()); err != nil {
		return admin.Plan{}, err
	}
	l := &loading{transferPlan: t, name: call.Args.Text("file")}
	queue := call.Args.Text("queue")
	if l.destination, err = t.addDestination(ctx, call.Context, queue); err != nil {
		return admin.Plan{}, err
	}
	what := t.chosen()
	// A file is checked now too, so that the dialog and --dry-run can count it. A pipe can be read only once.
	if call.IsRegularFile(l.name) {
		if err := l.withDump(ctx, func(io.Reader) error { return nil }); err != nil {
			return admin.Plan{}, err
		}
		earlier := &transfer.Bookmark{}
		if !hasLapsed(l.bookmark) {
			if earlier, err = transfer.ReadBookmark(l.bookmark); err != nil {
				return admin.Plan{}, err
			}
		}
		t.tellCensus()
		if meant, _, _ := strings.Cut(t.stripped.destination, "@"); meant != "" && meant != l.destination.Info.Name {
			t.warn("These were going to %s, not to %s.", t.stripped.destination, queue)
		}
		what = t.remaining(earlier, t.census.chosen)
	}
	t.tellFilter()
	t.setEffect(fmt.Sprintf("load %s from %s onto %s%s", what, l.name, kit.Where(call, queue), t.changeWords()))
	t.plan.Run = func(ctx context.Context) error {
		return l.withDump(ctx, func(file io.Reader) error { return l.send(ctx, file) })
	}
	return t.plan, nil
}

func (l *loading) send(ctx context.Context, file io.Reader) error {
	forgetOldLoads(l.call)
	bookmark, err := transfer.LockBookmark(l.bookmark)
	if err != nil {
		return err
	}
	defer bookmark.Close()
	counts, err := l.resume(ctx, bookmark, dump.Read(file, l.call.Core.Settings().Drivers), l.destination)
	// The next load of a file that is all there is a new one.
	if err == nil {
		if err := bookmark.Forget(); err != nil {
			l.call.Notef("the load is done, but the next of this file will need --from-start: %v", err)
		}
	}
	return l.show(counts, err)
}

// withDump checks the whole input and then hands it to use, by way of a private temporary file for a pipe.
func (l *loading) withDump(ctx context.Context, use func(io.Reader) error) error {
	input, err := l.call.Open(l.name)
	if err != nil {
		return err
	}
	defer input.Close()
	file, canSeek := input.(io.ReadSeeker)
	if !canSeek || !l.call.IsRegularFile(l.name) {
		spool, err := os.CreateTemp("", "qdesk-load-")
		if err != nil {
			return err
		}
		_ = os.Remove(spool.Name()) // so that a kill leaves no messages behind; Windows refuses until the close
		defer func() { _ = errors.Join(spool.Close(), os.Remove(spool.Name())) }()
		size, err := io.Copy(spool, io.LimitReader(input, maxPipedBytes+1))
		switch {
		case ctx.Err() != nil:
			return errLoadStopped(ctx)
		case err != nil:
			return backend.Errorf(backend.Invalid, "read %s: %w", l.name, err)
		case size > maxPipedBytes:
			return backend.Errorf(backend.Invalid, "the input is larger than the limit of %d GiB for a pipe", maxPipedBytes>>30).
				WithHint("load it in parts, or from a file")
		}
		file = io.NewSectionReader(spool, 0, size)
	}
	if err := l.checkIfChanged(ctx, file); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return use(file)
}

func errLoadStopped(ctx context.Context) error {
	return backend.Describe(fmt.Errorf("stopped while reading the input: %w", ctx.Err())).WithHint("nothing was sent")
}

// checkIfChanged spares a second reading of the file that the plan has checked.
func (l *loading) checkIfChanged(ctx context.Context, file io.ReadSeeker) error {
	if l.checked != nil {
		sum := sha256.New()
		if _, err := io.Copy(sum, file); err == nil && bytes.Equal(sum.Sum(nil), l.checked) {
			return nil
		}
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return err
		}
	}
	return l.check(ctx, file)
}

// check reads a whole dump, counts it, and finds its bookmark.
func (l *loading) check(ctx context.Context, file io.Reader) error {
	l.census = newCensus()
	l.filter.Misses.Reset()
	identity := sha256.New()
	for message, err := range dump.Read(io.TeeReader(file, identity), l.call.Core.Settings().Drivers) {
		switch {
		case ctx.Err() != nil:
			return errLoadStopped(ctx)
		case err != nil:
			return backend.Describe(fmt.Errorf("%s: %w", l.name, err)).WithHint("nothing was sent")
		case l.destination.Info.FIFO && message.GroupID == "" && l.destination.Group == "":
			return backend.Errorf(backend.Invalid, "%s is FIFO, and the message %s has no group",
				l.destination.Info.Name, message.ID).
				WithHint("nothing was sent; --group names the group for messages that have none")
		}
		l.census.read++
		if l.call.Args.Has("limit") && l.census.chosen >= int64(l.call.Args.Int("limit")) {
			continue
		}
		chosen, err := l.matchForCensus(message)
		if chosen {
			err = l.count(ctx, message)
		}
		if err != nil {
			return err
		}
	}
	l.census.whole, l.total, l.checked = true, backend.CountOf(l.census.read), identity.Sum(nil)
	fmt.Fprintf(identity, "%q %q %d", l.call.Args.Text("grep"), l.call.Args.Text("jq"), l.call.Args.Int("limit"))
	fmt.Fprint(identity, l.call.Args.Text("cause"), l.call.Args.Text("by"), l.call.Args.Text("as"),
		l.call.Args.Text(forParam.Name))
	l.bookmark = filepath.Join(loadsOnto(l.call, l.destination.Info.Name),
		hex.EncodeToString(identity.Sum(nil)[:16])+".jsonl")
	return l.checkOneDestination()
}

// loadsOnto is the folder of the bookmarks of the loads onto one queue of the call's context.
func loadsOnto(call *admin.Call, queue string) string {
	settings := call.Core.Settings()
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", settings.Canonical(call.Context), queue))
	return filepath.Join(settings.Paths.Loads(), hex.EncodeToString(sum[:16]))
}

// forgetLoads is for a queue that has been emptied: what an unfinished load had put there is there no more.
func forgetLoads(call *admin.Call, queue string) {
	if err := os.RemoveAll(loadsOnto(call, queue)); err != nil {
		call.Notef("a load onto %s that was cut short will need --from-start: %v", queue, err)
	}
}

func hasLapsed(bookmark string) bool {
	info, err := os.Stat(bookmark)
	return err == nil && time.Since(info.ModTime()) > keepLoadsFor
}

func forgetOldLoads(call *admin.Call) {
	paths, _ := filepath.Glob(filepath.Join(call.Core.Settings().Paths.Loads(), "*", "*"))
	for _, path := range paths {
		if hasLapsed(path) {
			_ = os.Remove(path) // the next load tries again
		}
	}
}
