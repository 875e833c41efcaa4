package config

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-yaml/ast"

	"qdesk/backend"
)

// Context is one named connection.
type Context struct {
	Name string `yaml:"-"`
	// Type is the kind of system, which decides the other keys. It is required.
	Type string `yaml:"type"`
	// ReadOnly refuses every change on the context, to every role.
	ReadOnly bool `yaml:"read_only" safety:"true"`
	// Production makes every front end say so wherever the context is shown or touched.
	Production bool `yaml:"production" safety:"true"`
	// Trash keeps a copy of each message that is removed from the context.
	// Default: `true`
	Trash *bool `yaml:"trash" safety:"true"`
	// Connection holds the keys that belong to the type.
	Connection backend.Settings `yaml:"-"`
}

// KeepsTrash reports whether messages removed from the context are copied to the trash.
func (c Context) KeepsTrash() bool { return c.Trash == nil || *c.Trash }

// NodeContexts are the engine, and those that a node listens on, reads from or writes to.
func (s *Settings) NodeContexts(name string) []string {
	return append(s.Nodes[name].Contexts(), cmp.Or(s.Nodes[name].Context, Local), Local)
}

// ProductionAmong returns those of the named contexts that are production, each once.
func (s *Settings) ProductionAmong(names ...string) []string {
	var found []string
	for i := range s.Contexts {
		if context := &s.Contexts[i]; context.Production && slices.Contains(names, context.Name) {
			found = append(found, context.Name)
		}
	}
	return found
}

var contextName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
})

func (d *decoder) decodeContexts(node ast.Node, local Context, drivers []backend.Driver) ([]Context, error) {
	entries, err := d.entries("contexts", node)
	if err != nil {
		return nil, err
	}
	contexts := []Context{local}
	for _, e := range entries {
		if e.key == Local {
			return nil, d.errorAt(e.at, "the name %s belongs to the engine", Local).WithHint("give this context another name")
		}
		if !contextName().MatchString(e.key) {
			return nil, d.errorAt(e.at,
				"a context's name is up to 64 letters, digits, dots, dashes and underscores, not %q", e.key)
		}
		context, err := d.decodeContext(e, drivers)
		if err != nil {
			return nil, err
		}
		contexts = append(contexts, context)
	}
	return contexts, nil
}

func (d *decoder) decodeContext(e entry, drivers []backend.Driver) (Context, error) {
	keys, err := d.entries("the context "+e.key, e.value)
	if err != nil {
		return Context{}, err
	}
	context := Context{Name: e.key}
	problem, at := "has no type", e.at
	if typeKey, found := find(keys, "type"); found {
		if err := d.decode(typeKey, reflect.ValueOf(&context.Type).Elem()); err != nil {
			return Context{}, err
		}
		problem, at = fmt.Sprintf("has the unknown type %q", context.Type), typeKey.at
	}
	var types []string
	for _, driver := range drivers {
		if driver.Type == context.Type {
			context.Connection = driver.NewSettings()
			err := d.decodeStructs(e, keys, reflect.ValueOf(&context).Elem(), reflect.ValueOf(context.Connection).Elem())
			if key := backend.FeaturesOf(context.Connection).ChangingKey; key != "" && err == nil && context.ReadOnly {
				err = d.errorAt(e.at, "the context %s is read-only, and %s would change it", e.key, key)
			}
			return context, err
		}
		types = append(types, driver.Type)
	}
	return Context{}, d.errorAt(at, "the context %s %s; the types are %s", e.key, problem, strings.Join(types, ", "))
}
