package actions

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"qdesk/admin"
	"qdesk/codec/body"
	"qdesk/codec/mq"
	"qdesk/codec/safetext"
)

// decodeMQ returns, with any error, the part of the message that could be read.
func decodeMQ(args admin.Args, data []byte) (admin.Page, error) {
	if len(data) == 0 {
		return admin.Page{}, errors.New("it is empty")
	}
	var fields []mq.Field
	md := mq.NewDescriptor()
	switch {
	case args.Has("format"):
		md.Format = strings.ToUpper(strings.TrimSpace(args.Text("format")))
	case mq.StartsWithDescriptor(data):
		var err error
		if md, data, err = mq.CutDescriptor(data); err != nil {
			return admin.Page{}, err
		}
		fields = append(fields, md.Field())
	default:
		if md.Format = mq.DetectFormat(data); md.Format == mq.FormatNone && args.Has("ccsid") {
			md.Format = mq.FormatString
		}
	}
	md.Encoding, md.CCSID = cmp.Or(int32(args.Int("encoding")), md.Encoding), cmp.Or(int32(args.Int("ccsid")), md.CCSID)

	reading := mq.Read(md, data, int32(args.Int("body-ccsid")))
	var page strings.Builder
	writeMQFields(&page, append(fields, reading.HeaderFields()...), "")
	fmt.Fprintf(&page, "Body: %s, %s\n", admin.Plural(len(reading.Body), "byte"), safetext.Line(reading.Describe()))
	if reading.Summary != "" {
		writeMQFields(&page, []mq.Field{{Name: "event", Value: reading.Summary}}, "  ")
	}
	switch {
	case reading.Kind != "":
		writeMQFields(&page, reading.Fields, "  ")
	case body.Detect(reading.Data) == body.Binary:
		writeHex(&page, reading.Body, reading.Content.Characters(reading.Body))
	default:
		page.WriteString(strings.TrimSuffix(string(reading.Data), "\n") + "\n")
	}
	return admin.Page{Format: "mq", Text: page.String()}, reading.Problem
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

// writeMQFields keeps each field to one line, so that a value cannot pass for another field.
func writeMQFields(page *strings.Builder, fields []mq.Field, indent string) {
	for _, field := range fields {
		page.WriteString(indent + safetext.Line(strings.TrimSpace(field.Name+": "+field.Value)) + "\n")
		writeMQFields(page, field.Children, indent+"  ")
	}
}
