// Package config reads the settings file. Every mistake in it is an error that
// names its line.
package config

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"qdesk/admin/alerts"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/backend/nats"
	"qdesk/codec/textfile"
	"qdesk/messages/content"
	"qdesk/messages/formats"
	"qdesk/messages/trash"
	"qdesk/nodes/node"
)

const (
	// Local is the context that always exists: the engine.
	Local = "local"
	// ContextVariable names the context of a shell's commands.
	ContextVariable = "QDESK_CONTEXT"
	// version is the newest format of the file, and that of a file that names none.
	version = 1
	// maxFileBytes is far more than a thousand contexts and nodes take.
	maxFileBytes = 4 << 20
)

// Settings are the whole settings file.
type Settings struct {
	// Version is the format of the file.
	// Default: `1`
	Version int `yaml:"version"`
	// Engine names the nats context that stands in for the embedded engine, if any does.
	Engine string `yaml:"engine"`
	// Embedded tunes the embedded engine. A change counts from its next start.
	Embedded Embedded `yaml:"embedded_engine"`
	// Nodes are the running endpoints, by name.
	Nodes map[string]node.Settings `yaml:"nodes"`
	// Formats say how to read the bodies that cannot tell that themselves, by name.
	Formats map[string]formats.Settings `yaml:"formats"`
	// Trash bounds the copies that are kept of removed messages.
	Trash trash.Limits `yaml:"trash"`
	// Findings are the thresholds of the Overview and of `check`.
	Findings findings.Thresholds `yaml:"findings"`
	// Alerts are the webhooks to which `qdesk serve` sends the start and end of findings.
	Alerts []alerts.Webhook `yaml:"alerts"`
	// Metrics is how `qdesk serve` offers figures to Prometheus. Without it none are offered.
	Metrics *Metrics `yaml:"metrics"`
	// UI is how the console looks, and which keys run its actions.
	UI UI `yaml:"ui"`
	// SSH is how `qdesk serve` lets people in. Without it nobody is served.
	SSH *SSH `yaml:"ssh"`

	// Contexts are in the file's order, after Local.
	Contexts []Context `yaml:"-"`
	Paths    Paths     `yaml:"-"`
	// BodyFormats are made from Formats.
	BodyFormats []*content.Format `yaml:"-"`
	// Drivers are those that the settings were read with.
	Drivers []backend.Driver `yaml:"-"`
}

// Load reads the settings file. One that nobody named need not exist.
func Load(paths Paths, drivers []backend.Driver) (*Settings, error) {
	file, err := os.Open(paths.Settings)
	if errors.Is(err, fs.ErrNotExist) && !paths.Named {
		return Parse(strings.NewReader(""), paths, drivers)
	}
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "read the settings: %w", err)
	}
	defer file.Close()
	return Parse(file, paths, drivers)
}

// Parse reads settings as if they were the file at paths.Settings.
func Parse(r io.Reader, paths Paths, drivers []backend.Driver) (*Settings, error) {
	d := newDecoder(paths.Settings)
	root, entries, err := d.document("the settings", r)
	if err != nil {
		return nil, err
	}
	settings := &Settings{Paths: paths, Drivers: drivers}
	var deferred struct {
		Contexts undecoded `yaml:"contexts"`
	}
	err = d.decodeStructs(entry{"settings", root, root}, entries, reflect.ValueOf(settings).Elem(), reflect.ValueOf(&deferred).Elem())
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(d.checkNames(entries, "nodes", node.ValidateName), d.checkNames(entries, "formats", formats.ValidateName)); err != nil {
		return nil, err
	}
	if err := alerts.CheckLabels(settings.Alerts); err != nil {
		section, _ := find(entries, "alerts")
		return nil, d.errorAt(section.at, "alerts: %w", err)
	}
	settings.BodyFormats = formats.New(settings.Formats, filepath.Dir(paths.Settings))
	if err := cmp.Or(d.checkNodeFormats(settings, entries), d.checkNodeLoops(settings, entries)); err != nil {
		return nil, err
	}
	if err := d.readTheme(&settings.UI, entries); err != nil {
		return nil, err
	}
	local := Context{Name: Local, Type: nats.Driver.Type, Connection: embeddedConnection{settings.EngineConfig()}}
	settings.Contexts, err = d.decodeContexts(deferred.Contexts.node, local, drivers)
	if err != nil {
		return nil, err
	}
	for _, context := range settings.Contexts {
		if login, takesCodes := context.Connection.(backend.CodeLogin); takesCodes {
			login.KeepSessionsIn(paths.Sessions())
		}
	}
	if err := checkUserContexts(settings); err != nil {
		return nil, err
	}
	return settings, d.moveEngine(settings, entries)
}

// document reads a file's top-level keys, if it is of a format that this program knows.
func (d *decoder) document(name string, r io.Reader) (ast.Node, []entry, error) {
	root, err := d.parse(r)
	if err != nil {
		return nil, nil, err
	}
	entries, err := d.entries(name, root)
	return root, entries, cmp.Or(err, d.checkVersion(entries))
}

func (d *decoder) parse(r io.Reader) (ast.Node, error) {
	limited := &io.LimitedReader{R: r, N: maxFileBytes + 1}
	whole, err := textfile.ReadAll(limited)
	if limited.N == 0 {
		return nil, backend.Errorf(backend.Invalid, "%s is larger than the limit of %d bytes", d.file, maxFileBytes)
	}
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "read %s: %w", d.file, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(whole)
	if err := d.checkUTF8(text); err != nil {
		return nil, err
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		// The library's own text quotes the lines around the mistake, secrets included.
		return nil, backend.Errorf(backend.Invalid, "%s:%d: %s", d.file, syntax.GetToken().Position.Line, syntax.GetMessage()).
			WithHint("the file is YAML: indent with spaces, and put quotes around values with : or #")
	}
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "%s is not YAML", d.file)
	}
	var root ast.Node
	for _, document := range file.Docs {
		if isNull(document.Body) || document.Body.Type() == ast.CommentType || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, d.errorAt(document.Body, "a second YAML document starts here; the settings are one")
		}
		root = document.Body
		if err := d.collectAnchors(root); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// checkUTF8 refuses the bytes that the parser would replace in silence. A comment may hold any.
func (d *decoder) checkUTF8(text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	for _, word := range lexer.Tokenize(text) {
		if word.Type != token.CommentType && strings.ContainsRune(word.Value, utf8.RuneError) {
			return Place{d.file, word.Position.Line}.Errorf("this line is not UTF-8").WithHint("save the file as UTF-8")
		}
	}
	return nil
}

func (d *decoder) collectAnchors(root ast.Node) error {
	for _, node := range ast.Filter(ast.AnchorType, root) {
		if anchor, ok := node.(*ast.AnchorNode); ok {
			name := anchor.Name.GetToken().Value
			if d.anchors[name] != nil {
				return d.errorAt(anchor, "an earlier anchor has the same name; give this one another")
			}
			d.anchors[name] = anchor.Value
		}
	}
	return nil
}

// checkVersion comes before the other keys, which a newer format may have changed.
func (d *decoder) checkVersion(entries []entry) error {
	e, found := find(entries, "version")
	if !found {
		return nil
	}
	var written uint32
	if err := d.decode(e, reflect.ValueOf(&written).Elem()); err != nil {
		return err
	}
	if written > version {
		return d.errorAt(e.at, "these settings are in format %d, and this qdesk reads up to %d", written, version).
			WithHint("upgrade qdesk")
	}
	return nil
}

func find(entries []entry, key string) (entry, bool) {
	i := slices.IndexFunc(entries, func(e entry) bool { return e.key == key })
	if i < 0 {
		return entry{}, false
	}
	return entries[i], true
}

// checkNames checks the keys of a section, which the settings under them cannot see.
func (d *decoder) checkNames(top []entry, key string, validate func(name string) error) error {
	section, _ := find(top, key)
	named, err := d.entries(key, section.value)
	for _, e := range named {
		if err := validate(e.key); err != nil {
			return d.errorAt(e.at, "%w", err)
		}
	}
	return err
}
