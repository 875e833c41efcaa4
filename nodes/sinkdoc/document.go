package sinkdoc

import (
	"cmp"
	"slices"
	"strings"
)

// document is a connection document that is being checked.
type document struct {
	report
	request               Request
	root                  *element
	connections, accesses []*element
	// foreign holds the JMS and ODBC connections, and the accesses that use no
	// others. They follow other toolkits' rules, and are not checked.
	foreign map[*element]bool
	stores  map[string]store
}

// open reads the document and checks its structure. Its root is nil if nothing more can be checked.
func open(request Request) *document {
	d := &document{request: request, foreign: map[*element]bool{}, stores: map[string]store{}}
	root := d.readDocument(cmp.Or(request.Document, DefaultDocument))
	if root == nil {
		return d
	}
	d.connections = root.all("connection_specifications", connectionRule.name)
	d.accesses = root.all("access_specifications", accessRule.name)
	isForeign := map[string]bool{}
	for _, connection := range slices.Backward(d.connections) { // of two with one name, the first counts
		d.foreign[connection] = foreignElement(connection) != nil
		isForeign[connection.get("name")] = d.foreign[connection]
	}
	for _, access := range d.accesses {
		used := uses(access)
		d.foreign[access] = len(used) > 0 && !slices.ContainsFunc(used, func(name string) bool { return !isForeign[name] })
	}
	if d.checkRoot(root) {
		d.root = root
	}
	return d
}

// uses names the connections that an access may be used with.
func uses(access *element) []string { return values(access.all("uses_connection"), "connection") }

func values(elements []*element, attribute string) (found []string) {
	for _, e := range elements {
		if value := e.get(attribute); value != "" {
			found = append(found, value)
		}
	}
	return found
}

// find returns the specification of that name, or reports at a place that there is none.
func (d *document) find(kind string, among []*element, name string, at place) (found *element) {
	for _, e := range among {
		switch {
		case e.get("name") != name:
		case found == nil:
			found = e
		default:
			d.addf(e.place, "the %s %s is on line %d already", kind, name, found.line)
		}
	}
	if found == nil {
		d.addf(at, "there is no %s %q; the document has %s", kind, name, list(values(among, "name")))
	}
	return found
}

// choose returns the named specification, or the only candidate.
func (d *document) choose(kind string, among []*element, name string, candidates []string) *element {
	switch {
	case name != "":
		return d.find(kind, among, name, d.root.place)
	case len(candidates) == 1:
		return d.find(kind, among, candidates[0], d.root.place)
	case len(candidates) == 0:
		d.addf(d.root.place, "there is no %s to use", kind)
	default:
		d.addf(d.root.place, "choose the %s with --%s: %s", kind, kind, list(candidates))
	}
	return nil
}

// chosenPair returns what the request names. What it leaves out follows from the rest, if only one fits.
func (d *document) chosenPair() (connection, access *element) {
	fitting := slices.DeleteFunc(slices.Clone(d.accesses), func(access *element) bool {
		if d.request.Connection == "" {
			return d.foreign[access]
		}
		return !slices.Contains(uses(access), d.request.Connection)
	})
	if len(fitting) == 0 {
		fitting = d.accesses
	}
	access = d.choose("access", d.accesses, d.request.Access, values(fitting, "name"))
	var candidates []string
	if access != nil {
		candidates = uses(access)
	}
	if d.request.Connection != "" || len(candidates) > 0 {
		connection = d.choose("connection", d.connections, d.request.Connection, candidates)
	}
	if connection != nil && len(candidates) > 0 && !slices.Contains(candidates, connection.get("name")) {
		d.addf(access.place, "the access %s has no uses_connection for %s; it uses %s", access.get("name"),
			connection.get("name"), list(candidates))
	}
	return connection, access
}

func (d *document) refuseForeign(connection *element) {
	if e := foreignElement(connection); e != nil {
		d.addf(e.place, "the connection %s is %s, and the sink needs an XMS one", connection.get("name"), e.name.Local)
	}
}

// list names the first few, for a message.
func list(names []string) string {
	const most = 10
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and more"
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
