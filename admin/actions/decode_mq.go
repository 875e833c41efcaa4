package actions

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"qdesk/admin"
	"qdesk/codec/mq"
	"qdesk/codec/safetext"
	"qdesk/messages/content"
)

func (f *decodedFile) hasMQHeader() bool {
	args := f.call.Args
	return strings.EqualFold(args.Text("as"), decodeAsMQ) || args.Has("format") ||
		mq.StartsWithDescriptor(f.data) || mq.DetectFormat(f.data) != mq.FormatNone
}

// mqMessage is the file's data, with the descriptor that leads it or else the one that the arguments describe.
func (f *decodedFile) mqMessage() (md mq.Descriptor, data []byte, led *mq.Field, err error) {
	args := f.call.Args
	md, data = mq.NewDescriptor(), f.data
	switch {
	case len(data) == 0:
		err = errors.New("it is empty")
	case args.Has("format"):
		md.Format = strings.ToUpper(strings.TrimSpace(args.Text("format")))
	case mq.StartsWithDescriptor(data):
		md, data, err = mq.CutDescriptor(data)
		led = new(md.Field())
	default:
		md.Format = mq.DetectFormat(data)
		if md.Format == mq.FormatNone && args.Has("ccsid") {
			md.Format = mq.FormatString
		}
	}
	md.Encoding, md.CCSID = cmp.Or(int32(args.Int("encoding")), md.Encoding), cmp.Or(int32(args.Int("ccsid")), md.CCSID)
	return md, data, led, err
}

func (f *decodedFile) mqPage() (admin.Result, error) {
	md, data, led, err := f.mqMessage()
	if err != nil {
		return nil, err
	}
	var page strings.Builder
	if led != nil {
		writeFields(&page, content.Words(*led), "")
	}
	body := f.reader.ReadMQ(md, data)
	writeMQ(&page, body)
	return pageOf(decodeAsMQ, page.String()), body.MQ.Problem
}

func writeMQ(page *strings.Builder, body *content.Content) {
	reading := body.MQ
	writeFields(page, body.Headers(), "")
	fmt.Fprintf(page, "Body: %s, %s\n", admin.Plural(len(reading.Body), "byte"), safetext.Line(reading.Describe()))
	if reading.Summary != "" {
		page.WriteString("  event: " + safetext.Line(reading.Summary) + "\n")
	}
	switch {
	case reading.Kind != "":
		writeFields(page, *body.Tree, "  ")
	case content.Detect(reading.Data) == content.Binary:
		writeHex(page, reading.Body, reading.Content.Characters(reading.Body))
	default:
		page.WriteString(strings.TrimSuffix(string(reading.Data), "\n") + "\n")
	}
	if reading.Kind == "" && (body.Unwrapped || body.Tree != nil) && body.Format() != content.Binary {
		fmt.Fprintf(page, "Decoded: %s\n%s\n", safetext.Line(body.Steps()), body.Cell(len(reading.Data)+content.MaxInflated))
	}
}

// writeHex is laid out as hex.Dump, whose text column knows only ASCII.
func writeHex(page *strings.Builder, data []byte, text []rune) {
	const perLine = 16
	for at := 0; at < len(data); at += perLine {
		middle, end := min(at+perLine/2, len(data)), min(at+perLine, len(data))
		fmt.Fprintf(page, "%08x  %-24s %-24s |%s|\n",
			at, fmt.Sprintf("% x", data[at:middle]), fmt.Sprintf("% x", data[middle:end]), string(text[at:end]))
	}
}

// writeFields keeps each field to one line, so that a value cannot pass for another field.
func writeFields(page *strings.Builder, parent content.Node, indent string) {
	for i := range parent.Len {
		field := parent.Child(i)
		name := cmp.Or(field.Label, field.Name, fmt.Sprintf("[%d]", i))
		page.WriteString(indent + safetext.Line(strings.TrimSpace(name+": "+field.Text)) + "\n")
		writeFields(page, field, indent+"  ")
	}
}
