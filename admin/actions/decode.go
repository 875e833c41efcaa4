package actions

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"io"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/codec/textfile"
	"qdesk/codec/tuple"
	"qdesk/messages/content"
	"qdesk/messages/dump"
	"qdesk/nodes/sinkdoc"
)

// The kinds of file that decode shows in a way of their own.
const decodeAsTibrv, decodeAsMQ, decodeAsBytes = "tibrv", "mq", "bytes"

var decode = &admin.Action{
	Command: "decode", Group: admin.Inspect, Summary: "Print a file of message bytes readably", Global: true,
	Help: "A dump, of any kind that queue load reads, is shown message by message; -o jsonl prints each with its content.\n" +
		"Without --as, any other file is one body, which is read as a queue's would be. With a format of the settings it may hold many records, " +
		"and -o jsonl prints each one's value on a line.\n" +
		"With --as tibrv, the file holds Rendezvous messages or daemon frames, one after another; each is printed as RvXML. " +
		"With --as mq, it holds one IBM MQ message; without --format, a leading descriptor, header or PCF is recognised. " +
		"With --as bytes, it holds the body of one bytes message of a sink, which is read by its access specification.",
	Examples: []string{
		"decode body.bin", "decode dmpmqmsg.txt", "decode --as account accounts.dat -o jsonl",
		"decode --as tibrv message.bin", "decode --as tibrv --hex - < frame.hex", "decode --as mq dead-letter.bin",
		"decode --as mq --format MQSTR --ccsid 500 body.bin",
		"decode --as bytes --connection-document etc/connections.xml --access orders body.bin",
	},
	Params: append([]admin.Param{
		{Name: "file", Type: admin.InputFile, Positional: true, Required: true, Help: "the file; - is standard input"},
		{
			Name: "as", Role: admin.BodyFormat,
			Suggest: func() []string { return []string{decodeAsTibrv, decodeAsMQ, decodeAsBytes} },
			Help:    "what the bytes are: a format of the settings, tibrv, mq or bytes",
		},
		{
			Name: "decode", Type: admin.Bool, Advanced: true,
			Help: "tibrv, mq, bytes: print the values, as for any other format",
		},
		{Name: "hex", Type: admin.Bool, Help: "the file holds hex digits"},
		{Name: "format", Advanced: true, Help: "mq: the descriptor's format, such as MQDEAD, MQHRF2 or MQSTR"},
		{
			Name: "encoding", Type: admin.Int, Min: 1, Max: 0xFFF, Advanced: true,
			Help: "mq: the descriptor's encoding: 273 is big-endian, 546 (the default) little-endian",
		},
		{
			Name: "ccsid", Type: admin.Int, Min: 1, Max: 0xFFFF, Advanced: true,
			Help: "mq: the descriptor's character set (default 1208)",
		},
		{
			Name: "body-ccsid", Type: admin.Int, Min: 1, Max: 0xFFFF, Advanced: true,
			Help: "mq: read the body as text in this character set, whatever the headers say",
		},
		{Name: "datetime-format", Advanced: true, Help: "tibrv: how to write times, such as dd.MM.yyyy HH:mm:ss"},
		{Name: "string-encoding", Advanced: true, Help: "tibrv: the character set of strings (default UTF-8)"},
		{
			Name: "little-endian", Type: admin.Bool, Advanced: true,
			Help: "bytes: numbers have their low byte first, as under MQ encoding 546",
		},
	}, RowFormatParams(false)...),
	Plan: planDecode,
}

func planDecode(_ context.Context, call *admin.Call) (_ admin.Plan, err error) {
	name, as, reader := call.Args.Text("file"), strings.ToLower(call.Args.Text("as")), call.Reader
	reader.CCSID = int32(call.Args.Int("body-ccsid"))
	if call.Args.Has("as") && as != decodeAsMQ && as != decodeAsBytes {
		if reader.As, err = reader.Named(as); err != nil {
			return admin.Plan{}, err
		}
		if call.Args.Has("ccsid") && !call.Args.Has("format") {
			return admin.Plan{}, backend.Errorf(backend.Invalid,
				"--ccsid describes an IBM MQ message, so with --as %s it needs --format", as).
				WithHint("a copybook's character set is the ccsid of its format, in the settings")
		}
	}
	run := func(ctx context.Context) error {
		input, err := call.Open(name)
		if err != nil {
			return err
		}
		defer input.Close()
		if as == decodeAsBytes {
			if reader.As, err = RowFormat(call.Args); err != nil {
				return err
			}
		}
		isDump, whole := dump.Recognise(input, call.Core.Settings().Drivers, 2*kit.MaxBodyBytes)
		if isDump {
			return (&decodedDump{call: call, reader: reader}).run(ctx, name, whole)
		}
		data, err := readEncoded(call, name, whole)
		if err != nil {
			return err
		}
		file := &decodedFile{call: call, reader: reader, data: data}
		hasOwnPage := as == decodeAsTibrv || as == decodeAsMQ || as == decodeAsBytes
		var result admin.Result
		switch {
		case !call.Tabular && call.Stdout != nil && (!hasOwnPage || call.Args.Bool("decode")):
			result, err = file.values()
		case as == decodeAsTibrv && !call.Args.Bool("decode"):
			result, err = file.rvXML()
		case as == decodeAsMQ || reader.As == nil && file.hasMQHeader():
			result, err = file.mqPage()
		default:
			result, err = file.page(cmp.Or(as, "body"))
		}
		if err != nil {
			err = backend.Errorf(cmp.Or(file.kind, backend.Invalid), "%s: %w", name, err)
		}
		if result != nil {
			err = cmp.Or(call.Show(result), err)
		}
		return err
	}
	return admin.Plan{Effect: "decode " + name, Run: run}, nil
}

func readEncoded(call *admin.Call, name string, source io.Reader) ([]byte, error) {
	if call.Args.Bool("hex") {
		source = textfile.NewReader(source)
	}
	data, err := kit.ReadBody(source)
	if err != nil || !call.Args.Bool("hex") {
		return data, err
	}
	if data, err = hex.AppendDecode(nil, bytes.Join(bytes.Fields(data), nil)); err != nil {
		return nil, backend.Errorf(backend.Invalid,
			"%s is not pairs of hex digits: it goes wrong after %d bytes", name, len(data))
	}
	return data, nil
}

// RowFormatParams are what RowFormat reads. Unless they are an action's whole point, they are optional.
func RowFormatParams(required bool) []admin.Param {
	return []admin.Param{
		{
			Name: "connection-document", Type: admin.InputFile, Required: required, Advanced: !required,
			Help: "bytes: the sink's connections.xml",
		},
		{
			Name: "access", Required: required, Advanced: !required,
			Help: "bytes: the access specification that the body was written by",
		},
		{
			Name: "schema", Advanced: !required,
			Help: "bytes: the tuple type, such as 'int32 id, rstring name' (default: the native schema)",
		},
	}
}

// RowFormat reads the document that the arguments name.
func RowFormat(args admin.Args) (*content.Format, error) {
	document, access := args.Text("connection-document"), args.Text("access")
	if document == "" || document == admin.Stdio || access == "" {
		return nil, backend.Errorf(backend.Invalid,
			"a bytes body has no field names of its own: it needs --connection-document, naming a file, and --access")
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
