package rv

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/codec/subject"
	"qdesk/codec/tibrv"
)

// The advisories that a client raises itself.
const (
	connected       = "RVD.CONNECTED"
	disconnected    = "RVD.DISCONNECTED"
	reconnectFailed = "RVD.RECONNECT_FAILED"
	slowConsumer    = "CLIENT.SLOWCONSUMER"
)

const (
	systemAdvisories = "_RV.*.SYSTEM.>"
	// Any program on the network can send an advisory, so what one may put in the log is bounded.
	maxAdvisoryFields = 64
	maxAdvisoryText   = 512
)

// summaries go by the start of an advisory's name. {field} stands for a field's value.
var summaries = []struct{ name, text string }{
	{connected, "connected to the daemon"},
	{disconnected, "lost the daemon, and what is published meanwhile is missed: {reason}"},
	{reconnectFailed, "still trying: {reason}"},
	{slowConsumer, "{dropped} messages were dropped: they came faster than they were read"},
	{"HOST.STATUS.", "daemon {hostaddr} is up {up} s: {ms} messages sent, {mr} received, {pm} packets missed"},
	{"HOST.START.", "daemon {hostaddr} started"},
	{"HOST.STOP.", "daemon {hostaddr} stopped"},
	{"SESSION.START.", "{userid} connected on {hostaddr}"},
	{"SESSION.STOP.", "{userid} left {hostaddr}"},
	{"LISTEN.START.", "{id} listens on {sub}"},
	{"LISTEN.STOP.", "{id} no longer listens on {sub}"},
	{"UNREACHABLE.TRANSPORT.", "transport {tport} has gone"},
	{"DATALOSS.", "data was lost: {lost} packets, host {host}"},
}

// Events yields the SYSTEM advisories. The first entry tells the state of the connection.
func (c *Conn) Events(ctx context.Context) iter.Seq2[backend.Entry, error] {
	return func(yield func(backend.Entry, error) bool) {
		t, s, err := c.listen(ctx, systemAdvisories)
		defer t.Close() //nolint:staticcheck // there is a tail during an outage too
		if err == nil {
			err = s.flush(ctx)
		}
		f := c.advisory(backend.ClassInfo, connected)
		if err != nil {
			f = c.advisory(backend.ClassWarn, disconnected, reason(err))
		}
		for reported := int64(0); ctx.Err() == nil && yield(entryOf(f), nil); {
			if dropped := t.Dropped(); dropped > reported && len(t.waiting) == 0 {
				f = c.advisory(backend.ClassError, slowConsumer, tibrv.Int("dropped", tibrv.TypeI64, dropped-reported))
				reported = dropped
			} else if f, err = t.next(ctx); err != nil && ctx.Err() == nil {
				yield(backend.Entry{}, err)
				return
			}
		}
	}
}

func advisorySubject(class backend.Class, name string) string {
	return "_RV." + string(class) + ".SYSTEM." + name
}

func reason(err error) tibrv.Field {
	return tibrv.String("reason", strings.ReplaceAll(err.Error(), "\x00", ""))
}

func (c *Conn) advisory(class backend.Class, name string, more ...tibrv.Field) frame {
	body := bodyOf(append(tibrv.Message{
		tibrv.String("ADV_CLASS", string(class)), tibrv.String("ADV_SOURCE", string(backend.SourceSystem)),
		tibrv.String("ADV_NAME", name),
		tibrv.String("daemon", c.transport.address),
	}, more...)...)
	return frame{
		Frame: tibrv.Frame{Kind: advisoryFrame, Subject: advisorySubject(class, name), Body: body}, arrived: time.Now(),
		size: int64(len(body)),
	}
}

// raise hands an advisory to the tails that ask for advisories by name. It is
// not sent, and a node that listens on > does not take it for a message.
func (c *Conn) raise(class backend.Class, name string, more ...tibrv.Field) {
	c.log.Debug("rendezvous advisory", "name", name)
	f := c.advisory(class, name, more...)
	for _, t := range c.listening() {
		if subject.IsReserved(t.pattern) && subject.Match(t.pattern, f.Subject) {
			t.offer(f)
		}
	}
}

// entryOf takes class and name from the subject, which matches systemAdvisories.
func entryOf(f frame) backend.Entry {
	elements := strings.SplitN(f.Subject, ".", 4)
	entry := backend.Entry{
		Time: f.arrived, Class: backend.Class(elements[1]), Source: backend.SourceSystem, Name: clip(elements[3]),
		Task: "AdvisoryMessage",
	}
	if entry.Class != backend.ClassInfo && entry.Class != backend.ClassError {
		entry.Class = backend.ClassWarn
	}
	data, err := tibrv.Decode(f.Body)
	if err != nil {
		entry.Summary = "its fields cannot be read: " + clip(err.Error())
		return entry
	}
	for _, field := range data[:min(len(data), maxAdvisoryFields)] {
		if name := clip(strings.ToLower(field.Name)); name != "adv_class" && name != "adv_source" && name != "adv_name" {
			entry.Fields.Add(name, valueOf(field))
		}
	}
	entry.Summary = summarize(entry)
	return entry
}

func clip(text string) string { return strings.Clone(text[:min(len(text), maxAdvisoryText)]) }

// valueOf leaves out what could be a message's body.
func valueOf(field tibrv.Field) backend.Value {
	switch t := field.Type; {
	case t == tibrv.TypeMsg || t == tibrv.TypeOpaque || t == tibrv.TypeXML || t.Element() != 0:
		return backend.Text(fmt.Sprintf("(%s)", t))
	case t >= tibrv.TypeI8 && t <= tibrv.TypeIPPort16:
		return backend.Document([]byte(field.Display()))
	}
	return backend.Text(clip(field.Display()))
}

// summarize lists the fields where there is no sentence, or the advisory lacks one of the sentence's fields.
func summarize(entry backend.Entry) string {
	var pairs, listed []string
	for _, field := range entry.Fields {
		pairs = append(pairs, "{"+field.Name+"}", field.Value.String())
		listed = append(listed, field.Name+"="+field.Value.String())
	}
	for _, summary := range summaries {
		if strings.HasPrefix(entry.Name, summary.name) {
			if text := strings.NewReplacer(pairs...).Replace(summary.text); !strings.Contains(text, "{") {
				return text
			}
		}
	}
	return clip(strings.Join(listed, " "))
}
