package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/codec/xmldoc"
	"qdesk/messages/content"
	"qdesk/messages/formats"
	"qdesk/messages/search"
)

// orderJSON is an order of about 200 bytes, and 60 more for each line.
func orderJSON(n, lines int) []byte {
	items := make([]string, lines)
	for i := range items {
		items[i] = fmt.Sprintf(`{"sku":"SKU-%05d","name":"Part number %d","qty":%d,"price":%d.50}`, (n+i)%50000, i, 1+i%9, 1+i%200)
	}
	return fmt.Appendf(nil, `{"id":%d,"customer":"customer-%d","status":"accepted","note":"Leave it at the back door, and ring twice","lines":[%s]}`,
		n, n%977, strings.Join(items, ","))
}

func writeDump(tb testing.TB, count int, body func(n int) []byte) string {
	messages := make([]backend.Message, count)
	for n := range messages {
		messages[n] = backend.Message{
			ID: fmt.Sprint(n), Body: body(n), SentAt: time.Unix(1_800_000_000+int64(n), 0), Attributes: []backend.Attribute{backend.TextAttribute("shop", "north")},
		}
	}
	lines, err := backend.DumpLines(messages)
	path := filepath.Join(tb.TempDir(), "dump.jsonl")
	must(tb, err, os.WriteFile(path, lines, 0o600))
	return path
}

// medianTime runs a program three times, and expects so many lines of it.
func medianTime(b *testing.B, lines int, program string, args ...string) float64 {
	times := make([]float64, 3)
	for i := range times {
		command := exec.CommandContext(b.Context(), program, args...)
		command.Env = append(os.Environ(), "QDESK_HOME="+b.TempDir())
		began := time.Now()
		out, err := command.Output()
		times[i] = time.Since(began).Seconds()
		if err != nil || bytes.Count(out, []byte("\n")) != lines {
			b.Fatalf("%s printed %.200s: %v", args, out, err)
		}
	}
	slices.Sort(times)
	return times[1]
}

func BenchmarkJQOnADump(b *testing.B) {
	if _, err := exec.LookPath("jq"); err != nil {
		b.Skip("jq is not installed")
	}
	for name, size := range map[string]struct{ count, lines int }{"small": {100_000, 2}, "large": {400, 1600}} {
		dump := writeDump(b, size.count, func(n int) []byte { return orderJSON(n, size.lines) })
		theirs := medianTime(b, 1, "jq", "-c", "select(.body | fromjson | .id == 77)", dump)
		ours := medianTime(b, 1, "qdesk", "queue", "browse", "--from-file", dump, "--jq", ".id == 77", "-o", "jsonl")
		b.ReportMetric(theirs/ours, name+"-speed-over-jq")
	}
}

var orderSchemas = map[string]string{
	"protobuf": `syntax = "proto3"; message Order { int64 id = 1; string customer = 2; string status = 3; string note = 4; repeated Line lines = 5;
		message Line { string sku = 1; string name = 2; int32 qty = 3; double price = 4; } }`,
	"avro": `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"customer","type":"string"},{"name":"status","type":"string"},
		{"name":"note","type":"string"},{"name":"lines","type":{"type":"array","items":{"type":"record","name":"Line","fields":[
		{"name":"sku","type":"string"},{"name":"name","type":"string"},{"name":"qty","type":"int"},{"name":"price","type":"double"}]}}}]}`,
	"copybook": `05 id PIC 9(9) COMP. 05 customer PIC X(16). 05 status PIC X(8). 05 note PIC X(48). 05 size PIC 9(4) COMP.
05 lines OCCURS 0 TO 2000 DEPENDING ON size.
10 sku PIC X(9). 10 name PIC X(20). 10 qty PIC 9. 10 price PIC S9(5)V99 COMP-3.`,
	"json": `{"required":["id"],"properties":{"lines":{"items":{"properties":{"qty":{"minimum":1}}}}}}`,
}

// orderIn is an order in one way of writing it, with the reader that it needs.
func orderIn(b *testing.B, way string, order []byte) (reader content.Reader, body []byte, err error) {
	switch way {
	case "plain":
		return reader, order, nil
	case "gzip-base64":
		var zipped bytes.Buffer
		writer := gzip.NewWriter(&zipped)
		_, err = writer.Write(order)
		must(b, writer.Close())
		return reader, base64.StdEncoding.AppendEncode(nil, zipped.Bytes()), err
	case "xml":
		body, err = xmldoc.FromJSON(fmt.Appendf(nil, `{"order":%s}`, order))
		return reader, body, err
	case "tibrv":
		body, err = content.Tibrv.Write(order)
		return reader, body, err
	case "protobuf-guessed":
		_, body, err = orderIn(b, "protobuf", order)
		return reader, body, err
	}
	settings := formats.Settings{Type: way, Schema: backend.Path(filepath.Join(b.TempDir(), "order.proto"))}
	must(b, os.WriteFile(string(settings.Schema), []byte(orderSchemas[way]), 0o600))
	if way == "csv" {
		settings.Columns, order = []string{"sku", "name", "qty", "price"}, order[bytes.IndexByte(order, '['):len(order)-1]
	}
	reader.As = formats.New(map[string]formats.Settings{way: settings}, b.TempDir())[0]
	body, err = reader.As.Write(order)
	return reader, body, err
}

// BenchmarkSearchByFormat gives each format's time over that of the same orders as plain JSON. No message matches.
func BenchmarkSearchByFormat(b *testing.B) {
	for _, size := range []struct {
		name         string
		count, lines int
	}{{"small", 2000, 2}, {"large", 20, 1600}} {
		plain := map[string]float64{}
		for _, way := range strings.Fields("plain gzip-base64 json xml tibrv protobuf protobuf-guessed avro copybook csv") {
			b.Run(size.name+"/"+way, func(b *testing.B) {
				reader, body, err := orderIn(b, way, orderJSON(7, size.lines))
				must(b, err, reader.Read(backend.Message{Body: body}).Err)
				for name, filter := range map[string][2]string{"grep": {"Müller", ""}, "jq": {"", `any(.[]; . == "x")`}} {
					query, err := search.Compile(filter[0], filter[1])
					must(b, err)
					began := time.Now()
					for range size.count {
						if found, err := query.Test(reader.Read(backend.Message{Body: body}), nil); found || err != nil {
							b.Fatal(found, err)
						}
					}
					each := float64(time.Since(began).Microseconds()) / float64(size.count)
					if way == "plain" {
						plain[name] = each
						b.ReportMetric(each, name+"-µs")
					}
					b.ReportMetric(each/plain[name], name+"-over-plain")
				}
			})
		}
	}
}
