package sinkdoc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Factory says how to reach a queue manager as a client: by Channel and Connection, or by CCDT.
type Factory struct {
	QueueManager        string
	Channel, Connection string
	CCDT                string
	Cipher, PeerName    string
	// Local marks a factory for local bindings, which has no client address.
	Local bool
}

// object is one entry of a JNDI store.
type object struct {
	place
	class      string
	properties map[string]property
}

// get returns the first of the named properties that has a value.
func (o *object) get(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(o.properties[name].value); value != "" && value != "null" {
			return value
		}
	}
	return ""
}

// store is a .bindings file by object name. It is nil if the file could not be read.
type store map[string]*object

var (
	// A scheme of one letter would be a Windows drive.
	urlScheme    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:`)
	windowsDrive = regexp.MustCompile(`^/[A-Za-z]:`)
	propertyKey  = regexp.MustCompile(`^(.+)/RefAddr/\d+/Type$`)
)

func newStore(properties map[string]property) store {
	objects := store{}
	for key, p := range properties {
		if name, isClass := strings.CutSuffix(key, "/ClassName"); isClass {
			objects[name] = &object{p.place, strings.TrimSpace(p.value), map[string]property{}}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if match := propertyKey.FindStringSubmatch(key); match != nil && objects[match[1]] != nil {
			objects[match[1]].properties[strings.TrimSpace(properties[key].value)] = properties[strings.TrimSuffix(key, "Type")+
				"Content"]
		}
	}
	return objects
}

// bindingsFile turns an initial_context into a path. Its errors leave out the URL, which may hold a password.
func bindingsFile(context, document string) (string, error) {
	scheme, path, _ := strings.Cut(context, ":")
	if !strings.EqualFold(scheme, "file") {
		return "", fmt.Errorf("initial_context has the scheme %s, and only a file: store can be read", scheme)
	}
	if rest, hasHost := strings.CutPrefix(path, "//"); hasHost {
		if path = strings.TrimPrefix(rest, "localhost"); !strings.HasPrefix(path, "/") {
			return "",
				errors.New("initial_context names a host; write file:///var/jndi/ with three slashes, or file:etc/jndi/ with none")
		}
	}
	isRelative := !strings.HasPrefix(path, "/")
	if windowsDrive.MatchString(path) {
		path = path[1:]
	}
	file := filepath.FromSlash(unescape(path))
	if folder := filepath.Dir(document); isRelative && !filepath.IsAbs(file) && isEtc(folder) {
		file = filepath.Join(folder, "..", file)
	}
	if info, err := os.Stat(file); strings.HasSuffix(path, "/") || err == nil && info.IsDir() {
		file = filepath.Join(file, ".bindings")
	}
	return file, nil
}

// isEtc reports whether the folder above this one is an application's. Otherwise the working folder is.
func isEtc(folder string) bool {
	absolute, err := filepath.Abs(folder)
	return err == nil && filepath.Base(absolute) == "etc"
}

func (d *document) openStore(xms *element) (file string, objects store) {
	context := xms.get("initial_context")
	if !urlScheme.MatchString(context) {
		return "", nil
	}
	file, err := bindingsFile(context, xms.file)
	if err != nil {
		d.addf(xms.place, "%v", err)
		return "", nil
	}
	objects, opened := d.stores[file]
	if opened {
		return file, objects
	}
	if data, err := readFile(file, maxBindingsBytes); err != nil {
		d.addf(xms.place, "the JNDI file %s %v", file, err)
	} else {
		objects = newStore(d.readProperties(file, data))
	}
	d.stores[file] = objects
	return file, objects
}

// lookUp returns the IBM MQ object whose class has one of the endings, or nil if a problem has been reported.
func (d *document) lookUp(
	resolved *Resolved, xms *element, name string, at place, what string, endings ...string,
) *object {
	if xms == nil || name == "" {
		return nil
	}
	file, objects := d.openStore(xms)
	if objects == nil {
		return nil
	}
	resolved.Bindings = file
	found := objects[name]
	switch {
	case found == nil:
		d.addf(at, "%s has no %q; it has %s", file, name, list(slices.Sorted(maps.Keys(objects))))
	case !strings.HasPrefix(found.class, "com.ibm.mq.") ||
		!slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(found.class, end) }):
		d.addf(found.place, "%s is a %s, not an IBM MQ %s", name, found.class, what)
	default:
		return found
	}
	return nil
}

func (d *document) resolveFactory(resolved *Resolved, xms *element) {
	found := d.lookUp(resolved, xms, xms.get("connection_factory"), xms.place, "connection factory", "ConnectionFactory")
	if found == nil {
		return
	}
	factory := &resolved.Factory
	factory.QueueManager = found.get("QMGR", "XMSC_WMQ_QUEUE_MANAGER")
	// A factory has a host and a channel even when it does not use them.
	if factory.Local = found.get("TRAN", "XMSC_WMQ_CONNECTION_MODE") == "0"; factory.Local {
		return
	}
	if factory.CCDT = found.get("CCDTURL", "XMSC_WMQ_CCDTURL"); factory.CCDT != "" {
		return
	}
	factory.Channel = found.get("CHAN", "XMSC_WMQ_CHANNEL")
	factory.Connection = found.get("CRSHOSTS", "XMSC_WMQ_CONNECTION_NAME_LIST_INT")
	if host := found.get("HOST"); factory.Connection == "" && host != "" {
		factory.Connection = host + "(" + cmp.Or(found.get("PORT"), "1414") + ")"
	}
	factory.Cipher = found.get("SCPHS", "XMSC_WMQ_SSL_CIPHER_SUITE")
	factory.PeerName = found.get("SPEER", "XMSC_WMQ_SSL_PEER_NAME")
	if factory.Channel == "" || factory.Connection == "" {
		d.addf(found.place, "%s needs a channel (CHAN) and a host (HOST or CRSHOSTS), or a channel table (CCDTURL)",
			xms.get("connection_factory"))
	}
}
