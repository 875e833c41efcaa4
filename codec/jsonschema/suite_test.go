package jsonschema

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestOfficialSuite runs a checkout of github.com/json-schema-org/JSON-Schema-Test-Suite.
func TestOfficialSuite(t *testing.T) {
	suite := os.Getenv("QDESK_TEST_JSON_SCHEMA_SUITE")
	if suite == "" {
		t.Skip("QDESK_TEST_JSON_SCHEMA_SUITE names no checkout of the JSON Schema Test Suite")
	}
	var ran, remote int
	for folder, dialect := range map[string]string{
		"draft4": "draft-04", "draft6": "draft-06", "draft7": "draft-07", "draft2019-09": "", "draft2020-12": "",
	} {
		paths, _ := filepath.Glob(filepath.Join(suite, "tests", folder, "*.json"))
		for _, path := range append(paths, filepath.Join(suite, "tests", folder, "optional", "bignum.json")) {
			for _, group := range readSuiteFile(t, path) {
				text := string(group.Schema)
				if rest, isObject := strings.CutPrefix(text, "{"); isObject && dialect != "" && strings.Contains(rest, `"`) {
					text = `{"$schema":"` + dialect + `",` + rest
				}
				schema, err := load(map[string]string{"schema.json": text})
				if err != nil && (strings.Contains(err.Error(), "is not fetched") || strings.Contains(err.Error(), fs.ErrNotExist.Error())) ||
					filepath.Base(path) == "vocabulary.json" {
					remote += len(group.Tests)
					continue
				} else if err != nil {
					t.Errorf("%s: %s: %v", path, group.Description, err)
					continue
				}
				for _, test := range group.Tests {
					if ran++; (check(schema, string(test.Data)) == "") != test.Valid {
						t.Errorf("%s: %s: %s: got %q", path, group.Description, test.Description, check(schema, string(test.Data)))
					}
				}
			}
		}
	}
	t.Logf("%d cases ran, and %d need a schema from the network", ran, remote)
}

type suiteGroup struct {
	Description string
	Schema      json.RawMessage
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

func readSuiteFile(t *testing.T, path string) (groups []suiteGroup) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &groups)
	}
	if err != nil {
		t.Fatal(err)
	}
	return groups
}
