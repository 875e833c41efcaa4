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

	"qdesk/admin/alerts"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/backend/nats"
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
	err = d.decodeStructs(entry{"settings", root, root}, entries, reflect.ValueOf(settings).Elem(),
		reflect.ValueOf(&deferred).Elem())
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(d.checkNames(entries, "nodes", node.ValidateName),
		d.checkNames(entries, "formats", formats.ValidateName)); err != nil {
		return nil, err
	}
	if err := alerts.CheckLabels(settings.Alerts); err != nil {
		section, _ := find(entries, "alerts")
		return nil, d.errorAt(section.at, "alerts: %w", err)
	}
	settings.BodyFormats = formats.New(settings.Formats, filepath.Dir(paths.Settings))
	if err := d.checkNodes(settings, entries); err != nil {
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
