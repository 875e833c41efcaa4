package actions

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/codec/textfile"
	"qdesk/codec/tibrv"
	"qdesk/codec/tuple"
	"qdesk/messages/content"
	"qdesk/nodes/sinkdoc"
)

var decodeAs = []string{"tibrv", "mq", "bytes"}

var decode = &admin.Action{
	Command: "decode", Summary: "Print a file of message bytes readably", Global: true,
	Help: "With --as tibrv, the file holds Rendezvous messages or daemon frames, one after another; each is printed as RvXML. " +
		"With --as mq, it holds one IBM MQ message; without --format, a leading descriptor, header or PCF is recognised. " +
		"With --as bytes, it holds the body of one bytes message of a sink, which is read by its access specification.",
	Examples: []string{
		"decode --as tibrv message.bin", "decode --as tibrv --hex - < frame.hex", "decode --as mq dead-letter.bin", "decode --as mq --format MQSTR --ccsid 500 body.bin",
		"decode --as bytes --connection-document etc/connections.xml --access orders body.bin",
	},
	Params: append([]admin.Param{
		{Name: "file", Type: admin.InputFile, Positional: true, Required: true, Help: "the file; - is standard input"},
		{Name: "as", Required: true, Suggest: func() []string { return decodeAs }, Help: "what the bytes are: tibrv, mq or bytes"},
		{Name: "hex", Type: admin.Bool, Help: "the file holds hex digits"},
		{Name: "format", Advanced: true, Help: "mq: the descriptor's format, such as MQDEAD, MQHRF2 or MQSTR"},
		{Name: "encoding", Type: admin.Int, Min: 1, Max: 0xFFF, Advanced: true, Help: "mq: the descriptor's encoding: 273 is big-endian, 546 (the default) little-endian"},
		{Name: "ccsid", Type: admin.Int, Min: 1, Max: 0xFFFF, Advanced: true, Help: "mq: the descriptor's character set (default 1208)"},
		{Name: "body-ccsid", Type: admin.Int, Min: 1, Max: 0xFFFF, Advanced: true, Help: "mq: read the body as text in this character set, whatever the headers say"},
		{Name: "datetime-format", Advanced: true, Help: "tibrv: how to write times, such as dd.MM.yyyy HH:mm:ss"},
		{Name: "string-encoding", Advanced: true, Help: "tibrv: the character set of strings (default UTF-8)"},
		{Name: "little-endian", Type: admin.Bool, Advanced: true, Help: "bytes: numbers have their low byte first, as under MQ encoding 546"},
	}, RowFormatParams(false)...),
	Plan: planDecode,
}

func planDecode(_ context.Context, call *admin.Call) (admin.Plan, error) {
	name, reader := call.Args.Text("file"), call.Core.Reader()
	choices := admin.Param{Name: "as", Choices: slices.Clone(decodeAs)}
	for _, format := range reader.Formats {
		choices.Choices = append(choices.Choices, format.Name)
	}
	as, err := choices.Check(call.Args.Text("as"))
	if err != nil {
		return admin.Plan{}, err
	}
	run := func(context.Context) error {
		data, err := readEncoded(call, name)
		if err != nil {
			return err
		}
		var page admin.Page
		var problem error
		switch as {
		case "tibrv":
			page, problem = decodeTibrv(call.Args, data)
		case "mq":
			page, problem = decodeMQ(reader, call.Args, data)
		case "bytes":
			if reader.As, err = RowFormat(call.Args); err != nil {
				return err
			}
			page, problem = decodeFields(reader.As, as, data)
		default:
			reader.As = reader.Formats[slices.Index(choices.Choices, as)-len(decodeAs)]
			page, problem = decodeFields(reader.As, as, data)
		}
		if page.Text != "" {
			err = call.Show(admin.Object(page))
		}
		if problem != nil {
			return backend.Errorf(backend.Invalid, "%s: %w", name, problem)
		}
		return err
	}
	return admin.Plan{Effect: "decode " + name, Run: run}, nil
}

func readEncoded(call *admin.Call, name string) ([]byte, error) {
	file, err := call.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var source io.Reader = file
	if call.Args.Bool("hex") {
		source = textfile.NewReader(file)
	}
	data, err := kit.ReadBody(source)
	if err != nil || !call.Args.Bool("hex") {
		return data, err
	}
	if data, err = hex.AppendDecode(nil, bytes.Join(bytes.Fields(data), nil)); err != nil {
		return nil, backend.Errorf(backend.Invalid, "%s is not pairs of hex digits: it goes wrong after %d bytes", name, len(data))
	}
	return data, nil
}

// decodeFields prints a body in the format that was chosen, and in no other.
func decodeFields(format *content.Format, as string, data []byte) (admin.Page, error) {
	body := content.Reader{As: format}.Read(backend.Message{Body: data})
	if body.Format() != format {
		return admin.Page{}, cmp.Or(body.Err, fmt.Errorf("it is not %s", format))
	}
	var page strings.Builder
	writeFields(&page, *body.Tree, "")
	return admin.Page{Format: as, Text: page.String()}, nil
}

func decodeTibrv(args admin.Args, data []byte) (admin.Page, error) {
	format := tibrv.Format{Datetime: args.Text("datetime-format"), Encoding: args.Text("string-encoding")}
	var documents []byte
	for offset := 0; offset == 0 || offset < len(data); {
		frame, err := tibrv.Read(bytes.NewReader(data[offset:]))
		if err != nil {
			frame = data[offset:] // Decode says more exactly what is wrong with it
		}
		message, err := tibrv.Decode(frame)
		if err != nil {
			return admin.Page{}, fmt.Errorf("at byte %d: %w", offset, err)
		}
		document, err := format.ToXML(message)
		if err != nil {
			return admin.Page{}, err
		}
		if documents, offset = append(documents, document...), offset+len(frame); len(documents) > 4*kit.MaxBodyBytes {
			return admin.Page{}, fmt.Errorf("it decodes to more than the limit of %d MiB", 4*kit.MaxBodyBytes>>20)
		}
	}
	return admin.Page{Format: "rvxml", Text: string(documents)}, nil
}

// RowFormatParams are what RowFormat reads. Unless they are an action's whole point, they are optional.
func RowFormatParams(required bool) []admin.Param {
	return []admin.Param{
		{Name: "connection-document", Type: admin.InputFile, Required: required, Advanced: !required, Help: "bytes: the sink's connections.xml"},
		{Name: "access", Required: required, Advanced: !required, Help: "bytes: the access specification that the body was written by"},
		{Name: "schema", Advanced: !required, Help: "bytes: the tuple type, such as 'int32 id, rstring name' (default: the native schema)"},
	}
}

// RowFormat reads the document that the arguments name.
func RowFormat(args admin.Args) (*content.Format, error) {
	document, access := args.Text("connection-document"), args.Text("access")
	if document == "" || document == admin.Stdio || access == "" {
		return nil, backend.Errorf(backend.Invalid, "a bytes body has no field names of its own: it needs --connection-document, naming a file, and --access")
	}
	layout, problems := sinkdoc.LayoutOf(config.ExpandHome(document), access, args.Text("schema"))
	if len(problems) > 0 {
		return nil, sinkdoc.Error(problems)
	}
	if layout.Class != tuple.Bytes {
		return nil, backend.Errorf(backend.Invalid, "access %s writes %s messages, not bytes", access, layout.Class)
	}
	layout.LittleEndian = args.Bool("little-endian")
	return content.Rows(access, layout)
}
