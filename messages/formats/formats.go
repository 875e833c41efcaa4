// Package formats makes the body formats that the settings define. A schema is read when a body first
// needs it, so that one that is missing or wrong stops only the work that depends on it.
package formats

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/codec/pattern"
	"qdesk/messages/content"
)

// Settings are one format.
type Settings struct {
	// Type is protobuf, avro, copybook, csv, json or command.
	Type string `yaml:"type"`
	// Queues are patterns, such as orders* or prod/invoices. Their dead letters have the format too.
	// The closest pattern wins.
	Queues []pattern.Pattern `yaml:"queues"`
	// Topics are patterns, such as READINGS.>. An SNS envelope names its topic too.
	Topics []pattern.Pattern `yaml:"topics"`
	// Schema is a .proto file or a descriptor set, an Avro schema, a copybook or a JSON Schema.
	Schema backend.Path `yaml:"schema" for:"protobuf avro copybook json"`

	// Message is the full name of the Protobuf message, unless the schema has only one.
	Message string `yaml:"message" for:"protobuf"`
	// Imports are more folders in which to look for the .proto files that the schema imports.
	Imports []backend.Path `yaml:"imports" for:"protobuf"`

	// CCSID is the character set of a copybook's text and zoned numbers.
	// Default: the MQ message's own, or else `37`
	CCSID int32 `yaml:"ccsid" for:"copybook"`
	// ByteOrder is big or little, for binary fields.
	ByteOrder string `yaml:"byte_order" for:"copybook"`
	// Floats is hex or ieee, for COMP-1 and COMP-2.
	Floats string `yaml:"floats" for:"copybook"`
	// Arrays is full or used: the room that OCCURS DEPENDING ON takes.
	Arrays string `yaml:"arrays" for:"copybook"`
	// Overpunch is letters or native: how a sign is written into an ASCII digit.
	Overpunch string `yaml:"overpunch" for:"copybook"`

	// Columns name the values of a CSV row.
	Columns []string `yaml:"columns" for:"csv"`
	// Delimiter stands between them.
	// Default: `,`
	Delimiter string `yaml:"delimiter" for:"csv"`

	// Decode is a program with its arguments. It reads a body, and prints its value as JSON.
	Decode []string `yaml:"decode" for:"command"`
	// Encode does the reverse. Without it, such bodies cannot be changed.
	Encode []string `yaml:"encode" for:"command"`
}

// kind is a type of format. Its constructor does no I/O.
type kind struct {
	title string
	check func(Settings) error
	new   func(Settings, *schemaFiles) *content.Format
}

var kinds = map[string]kind{
	"protobuf": {"Protobuf", needsSchema, newProtobuf},
	"avro":     {"Avro", needsSchema, newAvro},
	"copybook": {"copybook", checkCopybook, newCopybook},
	"csv":      {"CSV", checkCSV, newCSV},
	"json":     {"JSON", needsSchema, newJSON},
	"command":  {"command", checkCommand, newCommand},
}

// Validate refuses the keys of another type, which would be ignored.
func (s *Settings) Validate() error {
	kind, known := kinds[s.Type]
	if !known {
		return fmt.Errorf("type must be one of %s", strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	for field, value := range reflect.ValueOf(*s).Fields() {
		if types := field.Tag.Get("for"); types != "" && !value.IsZero() && !slices.Contains(strings.Fields(types), s.Type) {
			return fmt.Errorf("%s is not a key of a %s format", field.Tag.Get("yaml"), s.Type)
		}
	}
	return kind.check(*s)
}

func needsSchema(s Settings) error {
	if s.Schema == "" {
		return fmt.Errorf("a %s format needs a schema", s.Type)
	}
	return nil
}

// reserved are the words that --as and a node's parse have meanings of their own for.
var reserved = []string{"tibrv", "mq", "bytes", "none"}

// ValidateName refuses a name that could not be chosen.
func ValidateName(name string) error {
	if name == "" || slices.Contains(reserved, strings.ToLower(name)) {
		return fmt.Errorf("a format cannot be named %q; %s are taken", name, strings.Join(reserved, ", "))
	}
	return nil
}

// New makes the formats of valid settings, in order of name.
func New(all map[string]Settings, folder string) []*content.Format {
	var formats []*content.Format
	for _, name := range slices.Sorted(maps.Keys(all)) {
		s, files := all[name], &schemaFiles{folder: folder}
		format := kinds[s.Type].new(s, files)
		format.Files = func() content.FileSums {
			if format.Load != nil {
				_ = format.Load() // a schema that fails differs from any that works
			}
			return files.sums()
		}
		format.Name, format.Type, format.Title = name, s.Type, kinds[s.Type].title+" "+name
		format.Claims = func(place content.Place) int {
			if place.Topic != "" {
				return pattern.Closeness(s.Topics, place.Context, place.Topic)
			}
			return pattern.Closeness(s.Queues, place.Context, place.Queue)
		}
		formats = append(formats, format)
	}
	return formats
}
