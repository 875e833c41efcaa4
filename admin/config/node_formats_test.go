package config

import (
	"strings"
	"testing"

	"qdesk/backend"
)

func TestANodesFormatsAreCheckedWithTheirLine(t *testing.T) {
	const (
		input   = "nodes:\n  n:\n    kind: input\n    subject: A\n    to: {queue: q}\n    "
		output  = "nodes:\n  n:\n    kind: output\n    subject: A\n    "
		formats = "\nformats: {csv: {type: csv, columns: [a]}, old: {type: command, decode: [./absent]}}"
	)
	for text, want := range map[string]string{
		input + "parse: Old" + formats:                      "",
		input + "parse: csv\n    deliver: json" + formats:   "",
		output + "encode: csv\n    validate: old" + formats: "",
		output + "encode: xml\n    validate: json":          "",
		input + "parse: olde" + formats:                     `:6: node n: parse: "olde" is not defined under formats, and is not one of csv, old,`,
		output + "validate: olde" + formats:                 `:5: node n: validate: "olde" is not defined`,
		output + "encode: old" + formats:                    ":5: node n: encode: the format old can be read, but not written",
		output + "encode: csv":                              ":5: node n: encode: csv is not defined under formats",
		input + "deliver: json":                             ":6: node n: deliver: json needs parse",
		input + "parse: csv\n    deliver: json":             ":7: node n: deliver: json needs the names of the columns",
		input + "deliver: yaml":                             `deliver "yaml" is not one of body, json`,
		input + "encode: xml":                               "encode is a key of output nodes",
	} {
		_, err := parse(text)
		if want == "" && err != nil || want != "" && (backend.KindOf(err) != backend.Invalid || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
