package e2e

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestBodiesPastALimitAreRefusedUnderACap(t *testing.T) {
	deflated := func(size int) string {
		var out bytes.Buffer
		writer, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
		_, err := writer.Write(bytes.Repeat([]byte("a"), size))
		must(t, err, writer.Close())
		return base64.StdEncoding.EncodeToString(out.Bytes())
	}
	marshal := func(value any) string {
		document, err := json.Marshal(value)
		must(t, err)
		return string(document)
	}
	nested := "{}"
	for range 12 {
		nested = marshal([]string{nested})
	}
	for body, why := range map[string]string{
		deflated(64 << 20): "inflates past 16 MiB",
		marshal(slices.Repeat([]string{deflated(4 << 20)}, 500)): "inflates past 16 MiB",
		marshal(slices.Repeat([]string{"[]"}, 900_000)):          "50000 of its strings",
		nested: "more than 8 layers",
		"<a>" + strings.Repeat("<b/>", 2_000_000) + "</a>": "expected an object but got: string",
	} {
		dump := writeDump(t, 1, func(int) []byte { return []byte(body) })
		command := commandIn(t.TempDir(), "sh", "-c", `ulimit -d 500000 && exec qdesk queue browse --from-file "$0" --jq .b`, dump)
		if output, err := command.CombinedOutput(); err == nil || !strings.Contains(string(output), why) {
			t.Errorf("%.20s: %v: %.500s", body, err, output)
		}
	}
}
