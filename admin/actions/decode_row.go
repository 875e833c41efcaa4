package actions

import (
	"fmt"
	"strings"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/codec/mq"
	"qdesk/codec/tuple"
	"qdesk/nodes/sinkdoc"
)

// RowDecoder reads the bodies of a sink's bytes messages back into fields.
type RowDecoder struct {
	// Access names the access specification.
	Access                  string
	bigEndian, littleEndian *tuple.Codec
}

// RowDecoderParams are what NewRowDecoder reads. Unless they are an action's whole point, they are optional.
func RowDecoderParams(required bool) []admin.Param {
	return []admin.Param{
		{Name: "connection-document", Type: admin.InputFile, Required: required, Advanced: !required, Help: "bytes: the sink's connections.xml"},
		{Name: "access", Required: required, Advanced: !required, Help: "bytes: the access specification that the body was written by"},
		{Name: "schema", Advanced: !required, Help: "bytes: the tuple type, such as 'int32 id, rstring name' (default: the native schema)"},
	}
}

// NewRowDecoder reads the document that the arguments name.
func NewRowDecoder(args admin.Args) (*RowDecoder, error) {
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
	decoder := &RowDecoder{Access: access}
	var err error
	if decoder.bigEndian, err = tuple.NewCodec(layout); err != nil {
		return nil, err
	}
	layout.LittleEndian = true
	decoder.littleEndian, err = tuple.NewCodec(layout)
	return decoder, err
}

// Fields returns a body's values, or why it is not a row of this access specification.
func (d *RowDecoder) Fields(body []byte, littleEndian bool) ([]mq.Field, error) {
	codec := d.bigEndian
	if littleEndian {
		codec = d.littleEndian
	}
	values, err := codec.Decode(body)
	if err != nil {
		return nil, fmt.Errorf("the body does not fit access %s: %w", d.Access, err)
	}
	fields := make([]mq.Field, len(values))
	for i, value := range values {
		fields[i] = mq.Field{Name: value.Name, Value: value.Format(value.Type)}
	}
	return fields, nil
}

func (d *RowDecoder) page(args admin.Args, data []byte) (admin.Page, error) {
	fields, err := d.Fields(data, args.Bool("little-endian"))
	var page strings.Builder
	writeMQFields(&page, fields, "")
	return admin.Page{Format: "bytes", Text: page.String()}, err
}
