package copybook

import (
	"encoding/hex"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/itchyny/gojq"

	"qdesk/codec/jsondoc"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// orderJSON is what testdata/write_order.cob moves into testdata/order.cpy.
const orderJSON = `{"ORDER-RECORD":{"ORDER-ID":4812,"CUSTOMER":"Miller","BRANCH":"NW","STATE":"A",` +
	`"ZONED":{"TRAILS":-123.40,"LEADS":705,"APART":-1.5,"BEHIND":12,"THOUSANDS":45000},` +
	`"PACKED":{"HUGE":-123456789012345678901.23,"EVEN":1234,"TINY":0.123},"FLAG":"Y","ON-WORD":-70000,` +
	`"HALF":-2,"LONG":9007199254740993.01,"MACHINE":65000,"RATE":1.5,"RATIO":-1024.125,` +
	`"PRINTED":{"DOLLARS":-1234.50,"CHEQUE":12.05,"DELTA":-7.5,"OWED":-0.05},` +
	`"DUE":20270131,"DUE-PARTS":{"DUE-YEAR":2027,"DUE-DAY":"0131"},"LINE-COUNT":2,` +
	`"ORDER-LINE":[{"SKU":"A1","QUANTITY":3},{"SKU":"B22","QUANTITY":-40}]}}`

// must stops a test whose own input is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func layoutOf(source string, options Options) *Layout {
	return must(Parse([]byte(source), options))
}

func orderSource() string { return string(must(os.ReadFile("testdata/order.cpy"))) }

func fromHex(text string) []byte { return must(hex.DecodeString(strings.ReplaceAll(text, " ", ""))) }

func toJSON(value any) string { return string(must(json.Marshal(value))) }

// MarshalJSON keeps the order of the fields.
func (g Group) MarshalJSON() ([]byte, error) {
	members := make([]string, len(g))
	for i, field := range g {
		members[i] = toJSON(field.Name) + ":" + toJSON(field.Value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func fromJSON(text string) any { return must(jsondoc.Parse([]byte(text))) }

// fieldsOf takes a record with a flaw too.
func fieldsOf(l *Layout, stored []byte) map[string]any {
	record, err := l.Decode(stored)
	if record == nil {
		panic(err)
	}
	return plain(record).(map[string]any)
}

func rewrite(l *Layout, stored []byte, expression string) ([]byte, error) {
	value, _ := must(gojq.Parse(expression)).Run(fieldsOf(l, stored)).Next()
	return l.Encode(fromJSON(toJSON(value)), stored)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
