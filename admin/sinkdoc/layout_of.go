package sinkdoc

import "qdesk/codec/tuple"

// LayoutOf is for a reader of messages, to whom no connection or destination matters.
func LayoutOf(document, access, schema string) (tuple.Layout, []Problem) {
	d := open(Request{Document: document, Access: access, Schema: schema, SkipJNDI: true})
	if d.root == nil {
		return tuple.Layout{}, d.sorted()
	}
	resolved := d.resolve(nil, d.choose("access", d.accesses, access, nil))
	return resolved.Layout, d.sorted()
}
