package copybook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
	"pgregory.net/rapid"
)

var drawnOptions = []Options{
	{}, {CCSID: 819}, {CCSID: 1208, ByteOrder: "little", Overpunch: "letters"}, {CCSID: 273, Floats: "ieee"},
}

// drawnFields each hold the numbers from -99.9 to 99.9.
var drawnFields = []struct {
	clauses string
	size    int
}{
	{"PIC S99V9", 3}, {"PIC S99V9 LEADING", 3}, {"PIC S99V9 TRAILING SEPARATE", 4}, {"PIC S9(30)V9 COMP-3", 16},
	{"PIC S999V9 COMP-3", 3}, {"PIC S99V9 COMP", 2}, {"PIC S9(17)V9 COMP-5", 8}, {"COMP-1", 4}, {"COMP-2", 8},
	{"PIC $$$9.9CR", 8}, {"PIC ---.--", 6}, {"PIC +**,***.9", 9}, {"PIC ZZVZ-", 4}, {"PIC X(5)", 5}, {"PIC N(5)", 10},
}

// Any bytes will do as a record: what is not a number reads as null, and must stay too.
func TestOnlyTheChangedFieldIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var source strings.Builder
		offsets := []int{0}
		for i, field := range rapid.SliceOfN(rapid.SampledFrom(drawnFields), 1, 8).Draw(t, "fields") {
			fmt.Fprintf(&source, "05 F%d %s.\n05 FILLER PIC X.\n", i, field.clauses)
			offsets = append(offsets, offsets[i]+field.size+1)
		}
		layout := layoutOf(source.String(), rapid.SampledFrom(drawnOptions).Draw(t, "options"))
		stored := rapid.SliceOfN(rapid.Byte(), layout.root.size, layout.root.size+3).Draw(t, "record")
		for range 6 {
			value := fieldsOf(layout, stored)
			if again, err := layout.Encode(value, stored); !bytes.Equal(again, stored) {
				t.Fatalf("written back as %X, %v", again, err)
			}
			i := rapid.IntRange(0, len(offsets)-2).Draw(t, "field")
			name, number := fmt.Sprint("F", i), fmt.Sprint(float64(rapid.IntRange(-999, 999).Draw(t, "tenths"))/10)
			if _, isText := value[name].(string); isText {
				value[name] = number
			} else {
				value[name] = json.Number(number)
			}
			changed := must(layout.Encode(value, stored))
			start, end := offsets[i], offsets[i+1]-1
			if !bytes.Equal(changed[:start], stored[:start]) || !bytes.Equal(changed[end:], stored[end:]) {
				t.Fatalf("%X became %X", stored, changed)
			}
			if got := fieldsOf(layout, changed)[name]; !isSame(got, value[name]) {
				t.Fatalf("%s reads back as %v", number, got)
			}
			stored = changed
		}
	})
}

func TestResizedArrayEqualsANewRecord(t *testing.T) {
	source := orderSource() + "           05 AFTER PIC X(3)."
	rapid.Check(t, func(t *rapid.T) {
		options := rapid.SampledFrom(drawnOptions).Draw(t, "options")
		options.Arrays = rapid.SampledFrom([]string{"full", "used"}).Draw(t, "arrays")
		layout, value := layoutOf(source, options), fromJSON(orderJSON)
		order := value.(map[string]any)["ORDER-RECORD"].(map[string]any)
		order["AFTER"] = "end"
		stored := must(layout.Encode(value, nil))
		for range 3 {
			lines := []any{}
			for _, n := range rapid.SliceOfN(rapid.IntRange(-2, 2), 0, 4).Draw(t, "lines") {
				lines = append(lines, map[string]any{"SKU": fmt.Sprint(n), "QUANTITY": fromJSON(fmt.Sprint(n))})
			}
			order["ORDER-LINE"], order["LINE-COUNT"] = lines, fromJSON(fmt.Sprint(len(lines)))
			stored = must(layout.Encode(value, stored))
			if built := must(layout.Encode(value, nil)); !bytes.Equal(stored, built) {
				t.Fatalf("resized %X\nbuilt   %X", stored, built)
			}
		}
	})
}

// exercise checks what must hold for any layout and any bytes.
func exercise(t *testing.T, layout *Layout, stored []byte) {
	for range layout.Records(stored) {
		continue
	}
	record, _ := layout.Decode(stored)
	if record == nil || stored == nil {
		return
	}
	value := plain(record)
	if again, err := layout.Encode(value, stored); !bytes.Equal(again, stored) {
		t.Fatalf("%X was written back as %X, %v", stored, again, err)
	}
	if built, err := layout.Encode(value, nil); err == nil {
		_, _ = layout.Encode(value, built)
	}
	for _, change := range changes {
		changed, _ := change.Run(plain(record)).Next()
		if data, err := layout.Encode(fromJSON(toJSON(changed)), stored); err == nil {
			if again, err := layout.Decode(data); again == nil {
				t.Fatalf("%s made %X of %X: %v", change, data, stored, err)
			}
		}
	}
}

var changes = []*gojq.Query{
	must(gojq.Parse(`walk(if type == "array" then .[1:] else . end)`)),
	must(gojq.Parse(`walk(if type == "array" then . + [.[0]] else . end)`)),
	must(gojq.Parse(`walk(if type == "number" then 1 elif type == "array" then reverse else . end)`)),
}

const tangled = `01 A. 05 N PIC 9. 05 G OCCURS 3 DEPENDING N. 10 M PIC 9. 10 X PIC X OCCURS 2 DEPENDING M.
 10 S PIC 9 COMP SYNC. 10 T PIC X. 05 FILLER PIC X OCCURS 3 DEPENDING N.
01 B. 05 K PIC 9. 05 D PIC X(4). 05 R REDEFINES D. 10 E PIC S9 OCCURS 4 DEPENDING K. 05 F PIC 9 OCCURS 2 DEPENDING K.`

func FuzzParse(f *testing.F) {
	for _, source := range []string{orderSource(), counted, overlaid, twoForms, tangled} {
		f.Add(source, []byte("1201"))
	}
	f.Fuzz(func(t *testing.T, source string, stored []byte) {
		layout, err := Parse([]byte(source), ascii)
		if err != nil || layout.root.size > 1<<12 {
			return
		}
		exercise(t, layout, stored)
		if built, err := layout.Encode(map[string]any{}, nil); err == nil {
			exercise(t, layout, built)
		}
	})
}

func FuzzDecode(f *testing.F) {
	var layouts []*Layout
	for _, options := range drawnOptions {
		for _, source := range []string{orderSource(), counted, overlaid, twoForms, tangled} {
			layout := layoutOf(source, options)
			f.Add(uint8(len(layouts)), must(layout.Encode(map[string]any{}, nil)))
			layouts = append(layouts, layout)
		}
	}
	f.Add(uint8(0), must(layouts[0].Encode(fromJSON(orderJSON), nil)))
	f.Fuzz(func(t *testing.T, which uint8, stored []byte) { exercise(t, layouts[int(which)%len(layouts)], stored) })
}
