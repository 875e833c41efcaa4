package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"qdesk/backend/backendtest"
)

// TestCopybookSetsDecodeAsCobrixDoes runs the real program on each recorded set.
func TestCopybookSetsDecodeAsCobrixDoes(t *testing.T) {
	for _, set := range []struct {
		folder, page, option string
		records              int
		sortedBy, complaint  string
	}{
		{folder: "test1", records: 10},
		{folder: "test3", records: 1000},
		{folder: "test6", option: "floats: ieee", records: 100, sortedBy: "ID"},
		{folder: "test7", records: 1000, sortedBy: "AMOUNT"},
		{folder: "test9", records: 1000},
		{folder: "test9", page: "_cp273", option: "ccsid: 273", records: 1000},
		{folder: "test9", page: "_cp500", option: "ccsid: 500", records: 1000},
		{folder: "test9", page: "_cp1140", option: "ccsid: 1140", records: 1000},
		{folder: "test10", option: "ccsid: 819", records: 1},
		{folder: "test16", records: 50},
		{folder: "test19", records: 7, complaint: "record 7: it does not fit copybook set: WS-INPUT-RECORD.WS-DATE-NUM at byte 0"},
		{folder: "test21", option: "ccsid: 819", records: 5},
	} {
		t.Run(set.folder+set.page, func(t *testing.T) {
			t.Parallel()
			folder, home := backendtest.SharedPath(t, "copybooks/"+set.folder), t.TempDir()
			settings := filepath.Join(home, "formats.yaml")
			format := fmt.Sprintf("{type: copybook, schema: %q, %s}", filepath.Join(folder, "copybook.cob"), set.option)
			must(t, os.WriteFile(settings, []byte("formats: {set: "+format+"}"), 0o600))
			command := commandIn(home, "qdesk", "--config", settings,
				"decode", "--as", "set", filepath.Join(folder, "data.bin"), "-o", "jsonl")
			var stderr strings.Builder
			command.Stderr = &stderr
			output, _ := command.Output()
			if code := command.ProcessState.ExitCode(); code != 0 || !strings.Contains(stderr.String(), set.complaint) {
				t.Fatalf("exit code %d: %s", code, &stderr)
			}
			var got []map[string]any
			for _, record := range jsonRecords(t, output) {
				for _, fields := range record.(map[string]any) { // under the name of the 01 level
					got = append(got, fields.(map[string]any))
				}
			}
			if lines := bytes.Count(output, []byte("\n")); lines != set.records || len(got) != set.records {
				t.Fatalf("%d records on %d lines", len(got), lines)
			}
			if set.sortedBy != "" {
				slices.SortStableFunc(got, func(a, b map[string]any) int {
					return exactly(a[set.sortedBy].(json.Number)).Cmp(exactly(b[set.sortedBy].(json.Number)))
				})
			}
			cobrix := cobrixOutput{zeroForNull: set.folder == "test6" || set.folder == "test19", omitsInvalid: set.folder == "test19"}
			for i, want := range jsonRecords(t, backendtest.SharedData(t, "copybooks/"+set.folder+"/expected"+set.page+".txt")) {
				if inner, nested := want.(map[string]any)["RECORD"]; nested {
					want = inner
				}
				if err := cobrix.compare(got[i], want); err != nil {
					t.Fatalf("record %d%v", i, err)
				}
			}
		})
	}
}

// jsonRecords reads one array, or values that follow each other.
func jsonRecords(t *testing.T, text []byte) (records []any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for decoder.UseNumber(); decoder.More(); {
		var value any
		must(t, decoder.Decode(&value))
		if list, isList := value.([]any); isList {
			return list
		}
		records = append(records, value)
	}
	return records
}

// cobrixOutput is how an expected file differs from the values in its records.
type cobrixOutput struct{ zeroForNull, omitsInvalid bool }

func (c cobrixOutput) compare(got, want any) error {
	same := false
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		return c.compareGroup(fields, want)
	case []any:
		list, _ := got.([]any)
		same = len(list) == len(want)
		for i := 0; same && i < len(want); i++ {
			if err := c.compare(list[i], want[i]); err != nil {
				return fmt.Errorf("[%d]%w", i, err)
			}
		}
	case string:
		text, isText := got.(string)
		same = isText && withoutControls(text) == withoutControls(want)
	case json.Number:
		number, isNumber := got.(json.Number)
		same = isNumber && exactly(number).Cmp(exactly(want)) == 0 || c.zeroForNull && got == nil && exactly(want).Sign() == 0
	}
	if !same {
		return fmt.Errorf(": got %#v, want %#v", got, want)
	}
	return nil
}

func (c cobrixOutput) compareGroup(got, want map[string]any) error {
	fields := map[string]any{}
	for name, value := range got {
		name = strings.ReplaceAll(name, "-", "_")
		if _, expected := want[name]; c.omitsInvalid && !expected && value != nil {
			return fmt.Errorf(".%s: got %v, want none", name, value)
		}
		fields[name] = value
	}
	for name, value := range want {
		if name == "File_Id" || name == "Record_Id" || strings.HasSuffix(name, "_NT") {
			continue
		}
		if _, found := fields[name]; !found {
			return fmt.Errorf(".%s is missing", name)
		}
		if err := c.compare(fields[name], value); err != nil {
			return fmt.Errorf(".%s%w", name, err)
		}
	}
	return nil
}

// withoutControls is needed since Cobrix's tables blank most of them, and turn CR into LF.
func withoutControls(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
}

func exactly(number json.Number) *big.Rat {
	exact, _ := new(big.Rat).SetString(string(number))
	return exact
}
