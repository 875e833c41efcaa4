package actions

import (
	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/codec/tuple"
	"qdesk/messages/content"
	"qdesk/nodes/sinkdoc"
)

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
