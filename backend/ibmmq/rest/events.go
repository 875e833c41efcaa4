package rest

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
)

// A queue is nearly full from the high mark until it is below the low one, so that one at the mark does not flap.
const (
	highPercent = 80
	lowPercent  = 70
)

// condition is something wrong with one object. The zero condition is that nothing is.
type condition struct {
	name    string
	class   backend.Class
	summary string
}

// watch follows the conditions of one kind of object.
type watch struct {
	// object is the row's key for the object's name, and qualifier what to display.
	object, qualifier string
	judge             func(row backend.Fields, was condition) condition
	ended             condition
	active            map[string]condition
	failing           bool
}

// Events derives entries from the status of queues and channels, since REST cannot read event messages.
// What is wrong at the start is told too; what comes and goes between two looks is missed.
func (c *Client) Events(ctx context.Context) iter.Seq2[backend.Entry, error] {
	return func(yield func(backend.Entry, error) bool) {
		watches := []*watch{
			{object: "queue", qualifier: "qlocal", judge: judgeQueue,
				ended: condition{"QUEUE.DEPTH_NORMAL", backend.ClassInfo, "is no longer nearly full"}},
			{object: "channel", qualifier: "chstatus", judge: judgeChannel,
				ended: condition{"CHANNEL.CLEARED", backend.ClassInfo, "is no longer retrying or stopped"}},
		}
		for {
			for _, w := range watches {
				reply, err := c.run(ctx, mqsc.Command{Verb: "display", Qualifier: w.qualifier, Name: "*"}, true)
				for _, entry := range w.changes(reply, err) {
					if ctx.Err() != nil || !yield(entry, nil) {
						return
					}
				}
			}
			if backend.Pause(ctx, c.watchInterval) != nil {
				return
			}
		}
	}
}

func judgeQueue(row backend.Fields, was condition) condition {
	depth, known := row.Get("curdepth").Int64()
	limit, _ := row.Get("maxdepth").Int64()
	figures := fmt.Sprintf(": %d of %d messages", depth, limit)
	switch {
	case !known || limit <= 0:
		return was
	case depth >= limit:
		return condition{"QUEUE.FULL", backend.ClassError, "is full" + figures}
	case depth*100 >= limit*highPercent, was.name != "" && depth*100 >= limit*lowPercent:
		return condition{"QUEUE.NEARLY_FULL", backend.ClassWarn, "is nearly full" + figures}
	}
	return condition{}
}

func judgeChannel(row backend.Fields, was condition) condition {
	switch row.Get("status").String() {
	case "RETRYING":
		return condition{"CHANNEL.RETRYING", backend.ClassError, "is retrying"}
	case "STOPPED":
		return condition{"CHANNEL.STOPPED", backend.ClassWarn, "is stopped"}
	case "BINDING", "STARTING", "INITIALIZING":
		return was // each retry passes through these
	}
	return condition{}
}

// changes compares a reply with the one before.
func (w *watch) changes(reply mqsc.Reply, err error) []backend.Entry {
	failures := slices.DeleteFunc(reply.Failures, mqsc.Failure.MatchedNothing)
	if len(failures) > 0 && len(reply.Rows) == 0 {
		err = mqsc.ReasonError(failures[0].Reason, "display "+w.qualifier)
	}
	entries := w.outage(err)
	if err != nil {
		return entries
	}
	now := w.conditions(reply.Rows)
	for name, was := range w.active {
		// An object that is missing from a partial reply may be the one that failed.
		if _, listed := now[name]; !listed && len(failures) > 0 {
			now[name] = was
		} else if !listed {
			now[name] = condition{}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if state := now[name]; state.name != w.active[name].name {
			if state.name == "" {
				state = w.ended
			}
			entry := derived(state.class, state.name+"."+name, w.object+" "+name+" "+state.summary)
			entry.Fields.Add(w.object, backend.Text(name))
			entries = append(entries, entry)
		}
	}
	maps.DeleteFunc(now, func(_ string, state condition) bool { return state.name == "" })
	w.active = now
	return entries
}

// conditions judges each object. A channel has a row for each instance, and the worst counts.
func (w *watch) conditions(rows []backend.Fields) map[string]condition {
	now := map[string]condition{}
	for _, row := range rows {
		if name := row.Get(w.object).String(); now[name].class != backend.ClassError {
			if state := w.judge(row, w.active[name]); state.name != "" || now[name].name == "" {
				now[name] = state
			}
		}
	}
	return now
}

// outage tells once that the status cannot be read, and once that it can again.
func (w *watch) outage(err error) []backend.Entry {
	if w.failing == (err != nil) {
		return nil
	}
	kind := strings.ToUpper(w.object)
	if w.failing = err != nil; w.failing {
		return []backend.Entry{
			derived(backend.ClassWarn, "STATUS.UNAVAILABLE."+kind, fmt.Sprintf("cannot watch %ss: %v", w.object, err)),
		}
	}
	return []backend.Entry{
		derived(backend.ClassInfo, "STATUS.AVAILABLE."+kind, fmt.Sprintf("watching %ss again", w.object)),
	}
}

func derived(class backend.Class, name, summary string) backend.Entry {
	return backend.Entry{
		Time: time.Now(), Class: class, Source: backend.SourceMQ, Name: name, Summary: summary + " (derived from status)",
		Fields: backend.Fields{{Name: "derived", Value: backend.Bool(true)}},
	}
}
