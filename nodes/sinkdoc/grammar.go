package sinkdoc

import (
	"encoding/xml"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	namespace         = "http://www.ibm.com/xmlns/prod/streams/adapters"
	instanceNamespace = "http://www.w3.org/2001/XMLSchema-instance"
)

// rule is what an element may hold. Its children stand in the order given.
type rule struct {
	name               string
	needed, repeats    bool
	required, optional []string
	children           []rule
}

var (
	connectionRule = rule{name: "connection_specification", repeats: true, required: []string{"name"}, children: []rule{
		{
			name: "XMS", needed: true, required: []string{"initial_context", "connection_factory"},
			optional: []string{"user", "password"},
		},
	}}
	accessRule = rule{name: "access_specification", repeats: true, required: []string{"name"}, children: []rule{
		{
			name: "destination", needed: true, required: []string{"identifier", "message_class"},
			optional: []string{"delivery_mode", "root_element", "nsURI"},
		},
		{name: "uses_connection", needed: true, repeats: true, required: []string{"connection"}},
		{name: "native_schema", children: []rule{
			{name: "attribute", needed: true, repeats: true, required: []string{"name", "type"}, optional: []string{"length"}},
		}},
	}}
	rootRule = rule{name: "connections", children: []rule{
		{name: "connection_specifications", children: []rule{connectionRule}},
		{name: "access_specifications", children: []rule{accessRule}},
	}}

	ncName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN\pM_.·-]*$`) })
)

// checkRoot reports whether the document is worth reading further.
func (d *document) checkRoot(root *element) bool {
	if root.name.Local != rootRule.name {
		d.addf(root.place, "the root element is <%s>, and must be <connections>", root.name.Local)
		return false
	}
	if root.name.Space != namespace ||
		slices.ContainsFunc(root.children, func(e *element) bool { return e.name.Space == namespace }) {
		d.addf(root.place, `the root alone is in the adapters' namespace: write it as <st:connections xmlns:st=%q>`,
			namespace)
	}
	d.checkElement(root, rootRule)
	return true
}

func (d *document) checkElement(e *element, r rule) {
	if d.foreign[e] {
		return
	}
	if e.hasText {
		d.addf(e.place, "<%s> holds text, and takes none", r.name)
	}
	d.checkAttributes(e, r)
	reached := 0
	seen := make([]bool, len(r.children))
	for _, child := range e.children {
		at := slices.IndexFunc(r.children, func(r rule) bool { return r.name == child.name.Local })
		switch {
		case at < 0:
			d.addf(child.place, "<%s> does not belong in <%s>", child.name.Local, r.name)
			continue
		case child.name.Space != "" && child.name.Space != e.name.Space:
			d.addf(child.place, "<%s> must be in no namespace", child.name.Local)
		case seen[at] && !r.children[at].repeats:
			d.addf(child.place, "<%s> takes only one <%s>", r.name, child.name.Local)
		case at < reached:
			d.addf(child.place, "<%s> must come before <%s>", child.name.Local, r.children[reached].name)
		}
		reached, seen[at] = max(reached, at), true
		d.checkElement(child, r.children[at])
	}
	for at, child := range r.children {
		if child.needed && !seen[at] {
			d.addf(e.place, "<%s> has no <%s>", r.name, child.name)
		}
	}
}

func (d *document) checkAttributes(e *element, r rule) {
	known := slices.Concat(r.required, r.optional)
	seen := map[xml.Name]bool{}
	for _, attribute := range e.attributes {
		switch name := attribute.Name; {
		case name.Space == "xmlns" || name.Local == "xmlns" || name.Space == instanceNamespace:
		case name.Space != "" || !slices.Contains(known, name.Local):
			d.addf(e.place, "<%s> takes no attribute %s", r.name, name.Local)
		case seen[name]:
			d.addf(e.place, "<%s> has the attribute %s twice", r.name, name.Local)
		default:
			d.checkValue(e, name.Local)
		}
		seen[attribute.Name] = true
	}
	for _, name := range r.required {
		if e.get(name) == "" {
			d.addf(e.place, "<%s> needs a value for %s", r.name, name)
		}
	}
}

func (d *document) checkValue(e *element, name string) {
	switch value := e.get(name); name {
	case "name", "connection":
		if value != "" && e.name.Local != "attribute" && !ncName().MatchString(value) {
			d.addf(e.place, "%q is not a name that XML allows", value)
		}
	case "length":
		if _, err := strconv.Atoi(value); err != nil {
			d.addf(e.place, "the length %q is not a whole number", value)
		}
	case "delivery_mode":
		if mode := Delivery(value); mode != Persistent && mode != NonPersistent {
			d.addf(e.place, "delivery_mode is %s or %s, not %q", Persistent, NonPersistent, value)
		}
	case "initial_context":
		if value != "" && !urlScheme.MatchString(value) {
			d.addf(e.place, "initial_context has no URL scheme; write it as file:///var/jndi/ or file:etc/jndi/")
		}
	}
}

// foreignElement is the element that makes a connection one of another toolkit, or nil.
func foreignElement(connection *element) *element {
	if connection.first("XMS") != nil {
		return nil
	}
	for _, child := range connection.children {
		if slices.Contains([]string{"JMS", "ODBC"}, strings.ToUpper(child.name.Local)) {
			return child
		}
	}
	return nil
}
