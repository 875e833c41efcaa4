// Package activity writes and selects the entries of the activity log.
package activity

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"qdesk/backend"
)

// Filter chooses the entries that a reader sees. The zero Filter matches all.
type Filter struct {
	// Class and Source are compared in any case, and Node exactly.
	Class, Source, Node string
	// Grep is looked for in the name, summary, context, node, task and field values.
	Grep *regexp.Regexp
}

// Match reports whether the entry passes every part of the filter.
func (f Filter) Match(entry backend.Entry) bool {
	return (f.Class == "" || strings.EqualFold(f.Class, string(entry.Class))) &&
		(f.Source == "" || strings.EqualFold(f.Source, string(entry.Source))) &&
		(f.Node == "" || f.Node == string(entry.Node)) &&
		(f.Grep == nil || f.greps(entry))
}

func (f Filter) greps(entry backend.Entry) bool {
	texts := []string{entry.Name, entry.Summary, string(entry.Context), string(entry.Node), string(entry.Task)}
	return slices.ContainsFunc(texts, f.Grep.MatchString) ||
		slices.ContainsFunc(entry.Fields, func(field backend.Field) bool { return f.Grep.MatchString(field.Value.String()) })
}

// The values that a Selection takes.
var (
	Types  = []string{"none", "system", "cm", "all"}
	Levels = []string{"error", "warn", "all"}
)

// Selection is the advisories that a node writes. Values are read in any case, and empty means all.
type Selection struct {
	// Types are the sources to log: none, system, cm or all.
	// Default: `all`
	Types string `json:"types" yaml:"types"`
	// Level is the least serious class to log: error, warn or all.
	// Default: `all`
	Level string `json:"level" yaml:"level"`
}

// Validate refuses values outside Types and Levels.
func (s Selection) Validate() error {
	return cmp.Or(checkChoice("types", s.Types, Types), checkChoice("level", s.Level, Levels))
}

func checkChoice(key, value string, choices []string) error {
	if value == "" || slices.Contains(choices, strings.ToLower(value)) {
		return nil
	}
	return backend.Errorf(backend.Invalid, "advisory %s %q is not one of %s", key, value, strings.Join(choices, ", "))
}

// Allows reports whether the entry is to be written. Admin entries always are.
func (s Selection) Allows(entry backend.Entry) bool {
	return entry.Source == backend.SourceAdmin || s.allowsSource(entry.Source) && s.allowsClass(entry.Class)
}

func (s Selection) allowsSource(source backend.Source) bool {
	switch strings.ToLower(s.Types) {
	case "none":
		return false
	case "system":
		return source == backend.SourceSystem
	case "cm":
		return source == backend.SourceRVCM
	}
	return true
}

func (s Selection) allowsClass(class backend.Class) bool {
	switch strings.ToLower(s.Level) {
	case "error":
		return class == backend.ClassError
	case "warn":
		return class != backend.ClassInfo
	}
	return true
}
