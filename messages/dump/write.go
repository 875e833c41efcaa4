package dump

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
	"qdesk/messages/transfer"
)

// Format is a kind of dump that can be written.
type Format struct {
	Name string
	// Drops is what such a file has no place for.
	Drops backend.Drops
	// heading may be nil.
	heading func(queue string) string
	encode  func(backend.Message) ([]byte, error)
}

// The formats. Own is qdesk's: one JSON message a line.
var (
	Own = Format{Name: "jsonl", encode: func(message backend.Message) ([]byte, error) {
		return backend.DumpLines([]backend.Message{message})
	}}
	Dmpmqmsg = Format{
		Name: "dmpmqmsg", heading: dmpmqmsgHeading, encode: dmpmqmsgLines,
		Drops: backend.Drops{Queue: backend.GroupPart | backend.TracePart, Why: "IBM MQ has no place for them"},
	}
)

// To starts a file, of messages that belong on a queue if that is known. The tally may be nil.
// The writer's owner makes it durable.
func (f Format) To(w io.Writer, queue string, tally *transfer.Tally) (_ transfer.Destination, err error) {
	if f.heading != nil {
		_, err = io.WriteString(w, f.heading(queue))
	}
	return &file{format: f, w: w, tally: tally}, err
}

type file struct {
	format Format
	tally  *transfer.Tally
	mu     sync.Mutex
	w      io.Writer
}

func (f *file) Store(_ context.Context, messages []backend.Message) []error {
	errs := make([]error, len(messages))
	texts := make([][]byte, len(messages))
	for i, message := range messages {
		if texts[i], errs[i] = f.format.encode(message); errs[i] == nil {
			f.tally.Add(message, f.format.Drops, false)
		}
	}
	batch := slices.Concat(texts...)
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, err := f.w.Write(batch); err != nil {
		return slices.Repeat([]error{err}, len(messages))
	}
	return errs
}

// dmpmqmsgHeading starts as dmpmqmsg's own does, since that reads no other file.
func dmpmqmsgHeading(queue string) string {
	heading := "* DMPMQMSG Version:9.0.0.0 Created:" + time.Now().Format(time.ANSIC) + "\n* Written by qdesk\n"
	if name, manager, _ := strings.Cut(queue, "@"); name != "" && !strings.ContainsAny(queue, lineEnds) {
		if manager != "" {
			heading += "* Qmgr  = " + manager + "\n"
		}
		heading += "* Queue = " + name + "\n"
	}
	return heading + "\n"
}

const (
	lineEnds = "\r\n"
	// hexWidth is how many bytes dmpmqmsg puts on a line.
	hexWidth = 25
	// unknownApplication is MQAT_UNKNOWN.
	unknownApplication = -1
)

func dmpmqmsgLines(message backend.Message) (lines []byte, _ error) {
	// What was stored somewhere stays durable, as in a load, unless its descriptor says otherwise.
	message.Durable = !message.Details.Get(mqmsg.DescriptorDetail).Known()
	md, data, hasContext, err := mqmsg.Stored(message)
	if err != nil {
		return nil, err
	}
	if !hasContext {
		giveContext(&md, cmp.Or(message.SentAt, time.Now()).UTC())
	}
	version := int32(2)
	fields := descriptorFields(&md, &version)
	if stated, _ := message.Details.Get(versionDetail).Int64(); stated == 1 {
		version, fields = 1, fields[:len(fields)-version2Fields]
	}
	for _, f := range fields {
		switch {
		case f.number != nil:
			lines = fmt.Appendf(lines, "A %s %d\n", f.code, *f.number)
		case f.raw != nil:
			lines = fmt.Appendf(lines, "A %s %X\n", f.code, f.raw)
		case f.hexCode != "":
			lines = fmt.Appendf(lines, "A %s %X\n", f.hexCode, f.padded())
		case strings.ContainsAny(*f.text, lineEnds):
			return nil, backend.Errorf(backend.Invalid, "its %s holds a line end, which dmpmqmsg's format cannot", f.name)
		default:
			lines = fmt.Appendf(lines, "A %s %s\n", f.code, f.padded())
		}
	}
	if len(data) == 0 {
		lines = append(lines, "X \n"...)
	}
	for part := range slices.Chunk(data, hexWidth) {
		lines = fmt.Appendf(lines, "X %X\n", part)
	}
	return append(lines, '\n'), nil
}

func (f field) padded() string { return (*f.text + strings.Repeat(" ", f.size))[:f.size] }

// giveContext fills in what a queue manager would: dmpmqmsg puts the file's context, however blank.
func giveContext(md *mq.Descriptor, at time.Time) {
	md.PutApplType, md.PutApplName = unknownApplication, "qdesk"
	md.PutDate, md.PutTime = at.Format("20060102"), strings.Replace(at.Format("150405.00"), ".", "", 1)
}
