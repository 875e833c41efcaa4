// Package jsonschema checks JSON against a JSON Schema of drafts 4, 6, 7, 2019-09 or 2020-12, with exact numbers.
// It takes "format" for a note, as the later drafts do, and reads only files.
//
// The libraries for this either compile every draft's own schema when the program starts, which each command
// would wait for, or compare numbers as floats and do not say where a value is.
package jsonschema

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"qdesk/codec/jsondoc"
)

// Schema may be used by many goroutines.
type Schema struct {
	root *rules
	// tracks says that some rule asks which parts of a value the others have looked at.
	tracks bool
}

type draft int

// A schema that names no draft may mix the keywords of all.
const draft4, draft6, draft7, draft2019, draft2020, anyDraft draft = 4, 6, 7, 2019, 2020, 9999

var drafts = map[string]draft{
	"draft-04": draft4, "draft-06": draft6, "draft-07": draft7, "2019-09": draft2019, "2020-12": draft2020,
}

type file struct {
	path string
	text []byte
}

// place is a value in a schema's file.
type place struct {
	file  *file
	path  *step
	value any
}

func (p place) at(name string, value any) place { return place{p.file, p.path.to(name), value} }

func (p place) errorf(format string, args ...any) error {
	line := 1 + strings.Count(string(p.file.text[:p.path.offsetIn(p.file.text)]), "\n")
	return fmt.Errorf("%s: line %d: %s: %w", p.file.path, line, p.path, fmt.Errorf(format, args...))
}

// resource is a file, or a part of one with an id of its own.
type resource struct {
	place
	uri              *url.URL
	draft            draft
	anchors, dynamic map[string]*rules
}

func newResource(p place, uri *url.URL, d draft) *resource {
	return &resource{p, uri, d, map[string]*rules{}, map[string]*rules{}}
}

// reference is resolved once the ids of its file are known.
type reference struct {
	place
	from *resource
	ref  *url.URL
	set  func(*rules)
}

type loader struct {
	read      func(path string) ([]byte, error)
	files     map[string]*resource
	resources map[string]*resource
	compiled  map[string]*rules
	waiting   []reference
	tracks    bool
	err       error
}

// Load reads a schema and the files that it refers to. Read gives a file as UTF-8.
func Load(path string, read func(path string) ([]byte, error)) (*Schema, error) {
	l := loader{read: read, files: map[string]*resource{}, resources: map[string]*resource{}, compiled: map[string]*rules{}}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	first, err := l.open(path, anyDraft)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(l.waiting) && l.err == nil; i++ {
		r := l.waiting[i]
		target, err := l.resolve(r)
		if err != nil {
			return nil, r.errorf("%w", err)
		}
		r.set(target)
	}
	return &Schema{l.compile(first.place, first), l.tracks}, l.err
}

func (l *loader) open(path string, d draft) (*resource, error) {
	if known := l.files[path]; known != nil {
		return known, nil
	}
	text, err := l.read(path)
	if err != nil {
		return nil, err
	}
	value, err := jsondoc.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	uri := &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	whole := newResource(place{file: &file{path, text}, value: value}, uri, d)
	whole = l.compile(whole.place, whole).resource
	l.files[path], l.resources[uri.String()] = whole, whole
	return whole, l.err
}

func withoutFragment(uri *url.URL) *url.URL {
	bare := *uri
	bare.Fragment, bare.RawFragment = "", ""
	return &bare
}

func (l *loader) resolve(r reference) (*rules, error) {
	in := r.from
	if ref := withoutFragment(r.ref); ref.String() != "" {
		uri := in.uri.ResolveReference(ref)
		if in = l.resources[uri.String()]; in == nil {
			var err error
			if in, err = l.openBeside(r, uri); err != nil {
				return nil, err
			}
		}
	}
	if anchored := in.anchors[r.ref.Fragment]; anchored != nil {
		return anchored, nil
	}
	target, names := in.place, strings.Split(r.ref.Fragment, "/")
	found := names[0] == ""
	for i := 1; i < len(names) && found; i++ {
		target, found = target.child(strings.NewReplacer("~1", "/", "~0", "~").Replace(names[i]))
	}
	if !found {
		return nil, fmt.Errorf("there is nothing at %s", r.value)
	}
	return l.compile(target, in), nil
}

func (p place) child(name string) (_ place, found bool) {
	if list, isList := p.value.([]any); isList {
		i, err := strconv.Atoi(name)
		if err != nil || i < 0 || i >= len(list) {
			return p, false
		}
		return place{p.file, p.path.toElement(i), list[i]}, true
	}
	object, _ := p.value.(map[string]any)
	value, found := object[name]
	return p.at(name, value), found
}

// openBeside takes a relative reference for a file, whatever the id around it. An address on the network
// stands for the file of that name in the same folder, if that has the address for its id.
func (l *loader) openBeside(r reference, uri *url.URL) (*resource, error) {
	folder := filepath.Dir(r.file.path)
	if r.ref.Scheme == "" && r.ref.Host == "" && !path.IsAbs(r.ref.Path) {
		return l.open(filepath.Join(folder, filepath.FromSlash(r.ref.Path)), r.from.draft)
	}
	name := strings.TrimSuffix(filepath.Base(uri.Path), ".json") + ".json"
	if _, err := l.open(filepath.Join(folder, name), r.from.draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if found := l.resources[uri.String()]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("%s is not fetched: save it beside the schema as %s, with that $id", uri, name)
}
