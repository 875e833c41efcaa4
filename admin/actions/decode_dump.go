package actions

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/safetext"
	"qdesk/messages/content"
	"qdesk/messages/dump"
)

// decodedPartBytes is how much of a decoded dump is gathered before it is printed.
const decodedPartBytes = 1 << 20

// decodedDump shows each message of a dump: as a page, or as JSON with its content.
type decodedDump struct {
	call   *admin.Call
	reader content.Reader
	// These have been gathered and not yet shown.
	page   strings.Builder
	values []backend.Value
	bytes  int
}

func (d *decodedDump) run(ctx context.Context, name string, file io.Reader) error {
	for _, flag := range []string{"hex", "format", "encoding", "ccsid"} {
		if d.call.Args.Has(flag) {
			return backend.Errorf(backend.Invalid,
				"%s is a dump, whose messages describe themselves, so it takes no --%s", name, flag).
				WithHint("--body-ccsid reads their bodies in another character set")
		}
	}
	var count, bad int
	var first, stopped error
	for message, err := range dump.ReadAsItIs(file, d.call.Core.Settings().Drivers) {
		if stopped = cmp.Or(ctx.Err(), err); stopped != nil {
			break
		}
		count++
		body := d.reader.Read(message)
		if problem := cmp.Or(message.Unreadable, body.Err); problem != nil {
			bad, first = bad+1, cmp.Or(first, fmt.Errorf("message %d: %w", count, problem))
		}
		if stopped = d.add(count, body); stopped != nil {
			break
		}
	}
	if count > 0 || stopped == nil {
		stopped = cmp.Or(d.show(valueLayout.List), stopped)
	}
	switch {
	case stopped != nil:
		return fmt.Errorf("%s: %w", name, stopped)
	case count == 0:
		d.call.Notef("%s is a dump of no messages", name)
	case bad == count:
		return backend.Errorf(backend.Invalid, "%s: %w", name, first)
	case bad > 0:
		return backend.Errorf(backend.Partial, "%s: %d of %d messages could not be read whole; %w", name, bad, count, first)
	}
	return nil
}

func (d *decodedDump) printsJSON() bool { return !d.call.Tabular && d.call.Stdout != nil }

func (d *decodedDump) add(number int, body *content.Content) error {
	if d.printsJSON() {
		object, err := admin.WithContent(body.Message(), d.reader)
		if err != nil {
			return err
		}
		d.values, d.bytes = append(d.values, backend.Document(object)), d.bytes+len(object)
	} else {
		writeMessage(&d.page, number, body)
		d.bytes = d.page.Len()
	}
	switch {
	case d.call.Stdout != nil && d.bytes >= decodedPartBytes:
		return d.show(valueLayout.Part)
	case d.bytes > maxDecodedBytes:
		return backend.AsInvalid(errDecodesTooFar)
	}
	return nil
}

func (d *decodedDump) show(list func([]backend.Value) admin.Result) error {
	result := pageOf("dump", d.page.String())
	if d.printsJSON() {
		result = list(d.values)
	}
	d.page.Reset()
	d.values, d.bytes = nil, 0
	if result == nil {
		return nil
	}
	return d.call.Show(result)
}

func writeMessage(page *strings.Builder, number int, body *content.Content) {
	message := body.Message()
	if number > 1 {
		page.WriteString("\n")
	}
	fmt.Fprintf(page, "Message %d: %s\n", number, safetext.Line(message.ID))
	if problem := cmp.Or(message.Unreadable, body.Err); problem != nil {
		page.WriteString("Problem: " + safetext.Line(problem.Error()) + "\n")
	}
	if message.GroupID != "" {
		page.WriteString("Group: " + safetext.Line(message.GroupID) + "\n")
	}
	if len(message.Attributes) > 0 {
		page.WriteString("Attributes: " + safetext.Line(content.AttributesLine(message)) + "\n")
	}
	if md, isMQ := mqmsg.Describe(message); isMQ {
		writeFields(page, content.Words(md.Field()), "")
		writeMQ(page, body)
		return
	}
	writeDecoded(page, body)
}
