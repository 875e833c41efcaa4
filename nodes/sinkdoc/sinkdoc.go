// Package sinkdoc reads the documents that say where a sink's rows go and in
// what form: a connections.xml, and the JNDI .bindings that it points to. It
// reads files of this machine and connects to nothing.
package sinkdoc

import (
	"cmp"
	"strconv"

	"qdesk/backend"
	"qdesk/codec/tuple"
)

// DefaultDocument is where an application keeps its connection document.
const DefaultDocument = "etc/connections.xml"

// Request names what to take from a document.
type Request struct {
	// Document is DefaultDocument if empty.
	Document string
	// Connection and Access may be empty where only one fits.
	Connection, Access string
	// Schema is that of the rows, such as "int32 id, rstring name". Without it the native schema is.
	Schema string
	// Event names a wbe or wbe22 event. It is the access's name if empty.
	Event string
	// SkipJNDI is for a caller that has a destination and a connection of its own.
	SkipJNDI bool
	// NeedFactory is for a caller with no connection of its own.
	NeedFactory bool
}

// Resolved is an access specification with its connection, ready to use.
type Resolved struct {
	Connection, Access string
	Layout             tuple.Layout
	// Delivery is the access's delivery mode, unless the destination overrides it.
	Delivery Delivery
	// Destination has its defaults and no name under SkipJNDI.
	Destination Destination
	// Factory is filled only under NeedFactory.
	Factory Factory
	// Bindings is the JNDI file that was read, if any.
	Bindings string
	// User and Password are set only if the document gives both.
	User     string
	Password backend.Secret
}

// Resolve checks the document and returns the chosen access. The result counts only if there are no problems.
func Resolve(request Request) (Resolved, []Problem) {
	d := open(request)
	if d.root == nil {
		return Resolved{}, d.sorted()
	}
	resolved := d.resolve(d.chosenPair())
	return resolved, d.sorted()
}

// Check is Resolve for a request that names a connection or an access. For any
// other, it resolves every access with each XMS connection that it uses.
func Check(request Request) ([]Resolved, []Problem) {
	if request.Connection != "" || request.Access != "" {
		resolved, problems := Resolve(request)
		return []Resolved{resolved}, problems
	}
	d := open(request)
	if d.root == nil {
		return nil, d.sorted()
	}
	var all []Resolved
	for _, access := range d.accesses {
		if !d.foreign[access] {
			all = append(all, d.resolveEach(access)...)
		}
	}
	if len(all) == 0 {
		for _, connection := range d.connections {
			d.refuseForeign(connection)
		}
		if len(d.problems) == 0 {
			d.addf(d.root.place, "there is no access to use")
		}
	}
	return all, d.sorted()
}

func (d *document) resolveEach(access *element) (all []Resolved) {
	d.find("access", d.accesses, access.get("name"), access.place)
	for _, use := range access.all("uses_connection") {
		if name := use.get("connection"); name != "" {
			if connection := d.find("connection", d.connections, name, use.place); !d.foreign[connection] {
				all = append(all, d.resolve(connection, access))
			}
		}
	}
	if len(all) == 0 {
		all = append(all, d.resolve(nil, access))
	}
	return all
}

// resolve checks as much as it can when the connection or the access is nil.
func (d *document) resolve(connection, access *element) Resolved {
	resolved := Resolved{Destination: defaultDestination}
	var xms *element
	if connection != nil {
		d.refuseForeign(connection)
		resolved.Connection, xms = connection.get("name"), connection.first("XMS")
	}
	if xms != nil {
		if password := xms.exact("password"); password != "" && xms.get("user") != "" {
			resolved.User, resolved.Password = xms.get("user"), backend.Secret{Literal: password}
		}
		if d.request.NeedFactory && !d.request.SkipJNDI {
			d.resolveFactory(&resolved, xms)
		}
	}
	if access == nil || d.foreign[access] || access.first("destination") == nil {
		return resolved
	}
	destination := access.first("destination")
	if !d.request.SkipJNDI {
		d.resolveDestination(&resolved, xms, destination)
	}
	resolved.Access = access.get("name")
	resolved.Delivery = cmp.Or(resolved.Destination.delivery, Delivery(destination.get("delivery_mode")), Persistent)
	resolved.Layout = d.layout(access, destination)
	resolved.Layout.LittleEndian = resolved.Destination.Encoding == littleEndian
	return resolved
}

func (d *document) layout(access, destination *element) tuple.Layout {
	layout := tuple.Layout{
		Class: tuple.Class(destination.get("message_class")), Event: cmp.Or(d.request.Event, access.get("name")),
	}
	var schemaErr error
	if d.request.Schema != "" {
		if layout.Schema, schemaErr = tuple.ParseSchema(d.request.Schema); schemaErr != nil {
			layout.Schema = nil
			d.addf(place{file: "--schema"}, "%v", schemaErr)
		}
	}
	var places []place
	for _, e := range access.all("native_schema", "attribute") {
		// The grammar has reported what is missing or not a number.
		if e.get("name") == "" || e.get("type") == "" {
			continue
		}
		length, err := strconv.Atoi(e.get("length"))
		layout.Attributes = append(layout.Attributes, tuple.Attribute{
			Name: e.get("name"), Type: tuple.Native(e.get("type")), Length: length, HasLength: err == nil,
		})
		places = append(places, e.place)
	}
	if layout.Class == "" || schemaErr != nil && len(places) == 0 {
		return layout
	}
	for _, problem := range layout.Check() {
		at := destination.place
		if problem.Attribute >= 0 {
			at = places[problem.Attribute]
		}
		d.addf(at, "%s", problem.Text)
	}
	return layout
}

// LayoutOf is for a reader of messages, to whom no connection or destination matters.
func LayoutOf(document, access, schema string) (tuple.Layout, []Problem) {
	d := open(Request{Document: document, Access: access, Schema: schema, SkipJNDI: true})
	if d.root == nil {
		return tuple.Layout{}, d.sorted()
	}
	resolved := d.resolve(nil, d.choose("access", d.accesses, access, nil))
	return resolved.Layout, d.sorted()
}
