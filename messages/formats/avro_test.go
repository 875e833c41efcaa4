package formats

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

func avroRig(tb testing.TB, schema string) formatRig {
	return newFormatRig(tb, Settings{Type: "avro", Schema: "a.avsc"}, map[string]string{"a.avsc": schema})
}

func avroBytes(digits string) string {
	data, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
	if err != nil {
		panic(err)
	}
	return string(data)
}

func avroLong(n int64) string { return string(binary.AppendVarint(nil, n)) }

var avroHeaders = []string{"", avroBytes("c301" + everyAvroFingerprint), avroBytes("00 00000107")}

func TestAvroAgreesWithFastavroInEveryFraming(t *testing.T) {
	for _, schema := range savedForms(strings.ReplaceAll(everyAvroType, "\n", "\r\n")) {
		r := avroRig(t, schema)
		for _, header := range avroHeaders {
			every, changed := header+avroBytes(everyAvroHex), header+avroBytes(changedAvroHex)
			r.wantValue(every, everyAvroJSON)
			r.wantValue(changed, changedAvroJSON)
			r.wantValue(base64.StdEncoding.EncodeToString([]byte(every)), everyAvroJSON)
			r.wantRewritten(every, changedAvroJSON, changed)
			r.wantRecords(every+changed+every[:len(header)+9], everyAvroJSON, changedAvroJSON,
				fmt.Sprintf(".ok, byte %d: the body ends too soon: it needs 1 bytes, and has 0", len(every+changed+header)+9))
		}
	}
}

func TestAvroMisfitsNameFieldAndByte(t *testing.T) {
	r, every := avroRig(t, everyAvroType), avroBytes(everyAvroHex)
	for body, want := range map[string]string{
		every[:25]:                                  ".who, byte 22: the body ends too soon: it needs 7 bytes, and has 2",
		avroHeaders[2] + every[:25]:                 ".who, byte 27: ",
		every + "\n":                                fmt.Sprintf("byte %d: the value ends here", len(every)),
		every[:len(every)-1] + "\x04":               fmt.Sprintf(".next.next.next, byte %d: there is no union branch 2", len(every)-1),
		strings.Replace(every, "y", "\xff", 1):      ".tags[1], byte 39: it is not UTF-8",
		strings.Replace(every, "m\x04", "m\x08", 1): `.stock."m", byte 58: there is no union branch 4`,
		"\xc3\x0112345678" + every:                  "fingerprint 3132333435363738, and this one has " + everyAvroFingerprint,
	} {
		r.wantError(r.read(body).Fits(), want)
	}
}

func TestAvroRefusesWhatItCannotStore(t *testing.T) {
	r := avroRig(t, everyAvroType)
	for _, c := range [][3]string{
		{"id", `9223372036854775808`, "out of the range of the type long"},
		{"id", `1.5`, "not a whole number"},
		{"id", `"1"`, `it takes a number, not "1"`},
		{"id", `1e999999999`, "more than 1000 digits"},
		{"count", `2147483648`, "out of the range of the type int"},
		{"ratio", `16777217`, "the nearest is 16777216"},
		{"mass", `1e400`, "out of the range"},
		{"who", `null`, "it takes a string, not null"},
		{"blob", `"*"`, "not base64"},
		{"state", `"paid"`, "not one of NEW, PAID"},
		{"hash", `"YQ=="`, "it takes 2 bytes, not 1"},
		{"tags", `["x",1]`, "[1]: it takes a string"},
		{"price", `0.001`, "more than 2 decimals"},
		{"fee", `100000`, "more than 5 digits before the point"},
		{"at", `1772600767`, `it takes a time such as "2025-12-31T23:59:00.000Z"`},
		{"at", `"2026-01-01T00:00:00.0001Z"`, "finer than 1ms"},
		{"day", `"2026-02-30"`, "not a time such as 2025-12-31"},
		{"next", `7`, "it takes null or an object, not 7"},
		{"next", `{"n":1}`, ".next.next: it is missing"},
		{"next", `{"n":1,"next":{"m":1}}`, ".next.next.m: Link has no such field"},
		{"extra", `1`, "Every has no such field"},
	} {
		value, _ := r.parse(everyAvroJSON).(map[string]any)
		value[c[0]] = r.parse(c[1])
		_, err := r.rewrite(avroBytes(everyAvroHex), string(jsondoc.Marshal(value)))
		r.wantError(err, "."+c[0])
		r.wantError(err, c[2])
	}
}

func TestAvroWritesTheNaNOfItsSpecification(t *testing.T) {
	body, err := avroRig(t, `"double"`).Write([]byte(`"NaN"`))
	if want := avroBytes("000000000000f87f"); err != nil || string(body) != want {
		t.Errorf("got %x, %v; want %x", body, err, want)
	}
}

func TestANewAvroBodyTakesDefaults(t *testing.T) {
	r := avroRig(t, everyAvroType)
	given, _, _ := strings.Cut(changedAvroJSON, `,"was"`)
	given = strings.Replace(given, `"z":"one","m":3,"b":8589934592`, "", 1)
	body, err := r.Write([]byte(given + "}"))
	if err != nil {
		t.Fatal(err)
	}
	r.wantValue(string(body), given+`,"was":"PAID","sum":"/wE=","next":null}`)
}

func TestAvroRewritesKeepBlocksAndBranches(t *testing.T) {
	r := avroRig(t, `{"type":"array","items":["int","long"]}`)
	// A block with its size holds 1 as a long and 2 as an int. A plain one holds 3, spelled too long.
	body := avroBytes("03 08 0202 0004   02 008600   00")
	r.wantValue(body, "[1,2,3]")
	r.wantRewritten(body, "[64,2,3]", avroBytes("03 0a 028001 0004   02 008600   00"))
	r.wantRewritten(body, "[2,3]", avroBytes("01 04 0004   02 008600   00"))
	r.wantRewritten(body, "[1,2,3,4]", avroBytes("03 08 0202 0004   04 008600 0008   00"))
	r.wantRewritten(body, "[3,1]", avroBytes("04 008600 0202   00"))
	r.wantRewritten(body, "[1,2,2147483648]", avroBytes("03 08 0202 0004   02 028080808010   00"))
	r.wantRewritten(body, "[]", "\x00")
	r.wantError(r.read(avroBytes("01 06 0002 00")).Fits(), "a block of 2 bytes says that it has 3")
}

func TestAvroLogicalTypesAtTheirEdges(t *testing.T) {
	for _, c := range [][3]string{
		{`"long","logicalType":"timestamp-millis"`, avroLong(1<<63 - 1), `9223372036854775807`},
		{`"long","logicalType":"timestamp-nanos"`, avroLong(-1 << 63), `"1677-09-21T00:12:43.145224192Z"`},
		{`"long","logicalType":"time-micros"`, avroLong(-1), `-1`},
		{`"string","logicalType":"date"`, "\x02a", `"a"`},
		{`"fixed","name":"U","size":16,"logicalType":"uuid"`, "0123456789abcdef", `"30313233-3435-3637-3839-616263646566"`},
		{`"bytes","logicalType":"decimal","precision":3`, "\x04\x00\x80", `128`},
		{`"bytes","logicalType":"decimal","precision":3`, "\x02\x80", `-128`},
	} {
		r := avroRig(t, `{"type":`+c[0]+`}`)
		r.wantValue(c[1], c[2])
		if body, err := r.Write([]byte(c[2])); string(body) != c[1] || err != nil {
			t.Errorf("%s is written as %q, %v", c[2], body, err)
		}
	}
	r := avroRig(t, `{"type":"long","logicalType":"timestamp-millis"}`)
	r.wantRewritten("\x02", `"1970-01-01T01:00:02+01:00"`, avroLong(2000))
}

func TestAListOfAvroTypesIsAUnionOrItsLastType(t *testing.T) {
	r := avroRig(t, `[{"type":"enum","name":"a.E","symbols":["X","Y"]},
		{"type":"record","name":"R","namespace":"a","fields":[{"name":"s","type":"string"},{"name":"e","type":"E"}]}]`)
	r.wantValue("\x00\x02", `"Y"`)
	r.wantRewritten("\x02\x04ab\x02", `{"s":"c","e":"X"}`, "\x02\x02c\x00")
	r.wantRewritten("\x04ab\x02", `{"s":"abc","e":"X"}`, "\x06abc\x00")
}

func TestAvroContainersOfEveryCodec(t *testing.T) {
	r := avroRig(t, smallAvroType)
	for codec, digits := range avroContainers {
		file := avroBytes(digits)
		r.wantValue(file, `[{"n":1},{"n":2},{"n":3}]`)
		r.wantRecords(file, `{"n":1}`, `{"n":2}`, `{"n":3}`)
		r.wantStable([]byte(file))
		r.wantError(r.read(file[:len(file)-1]+"x").Fits(), "does not end with the file's sync marker")

		changed, err := r.rewrite(file, `[{"n":1},{"n":2},{"n":300}]`)
		firstBlockEnd := strings.LastIndex(file[:len(file)-1], "0123456789abcdef") + avroSyncBytes
		if err != nil || !strings.HasPrefix(changed, file[:firstBlockEnd]) {
			t.Fatalf("%s: the header and the first block changed: %q, %v", codec, changed, err)
		}
		reader, err := ocf.NewReader(strings.NewReader(changed))
		var last map[string]any
		for i := 0; i < 3 && err == nil; i++ {
			err = reader.Decode(&last)
		}
		if err != nil || last["n"] != int32(300) {
			t.Errorf("%s: another reader gets %v, %v", codec, last, err)
		}
		reader.Close()

		lone, _ := r.rewrite(file, `[{"n":3}]`)
		lone, _ = r.rewrite(lone, `{"n":4}`)
		r.wantValue(lone, `{"n":4}`)
	}
	other := avroRig(t, strings.Replace(smallAvroType, `"int"`, `"string"`, 1)).read(avroBytes(avroContainers["null"]))
	if r.wantError(other.Fits(), "its own schema is not compatible"); other.Tree == nil {
		t.Error("a container of another schema is not shown")
	}
}

func avroContainerOf(schema, codec string, count int64, data []byte) string {
	const sync = "0123456789abcdef"
	header := []byte(avroContainerMark + "\x04")
	for _, text := range []string{"avro.schema", schema, "avro.codec", codec} {
		header = appendAvroBytes(header, []byte(text))
	}
	return string(header) + "\x00" + sync + avroLong(count) + string(appendAvroBytes(nil, data)) + sync
}

func TestAvroPastALimitIsRefusedInLittleMemory(t *testing.T) {
	const nulls = `{"type":"array","items":"null"}`
	zeros, _ := ocf.DeflateCodec(1).Compress(make([]byte, content.MaxInflated+1))
	longName := `{"type":"record","name":"R","fields":[{"type":"null","name":"` + strings.Repeat("n", 100_000) + `"}]}`
	for _, c := range []struct {
		schema, body, want string
		isLimit            bool
		megabytes          uint64
	}{
		{nulls, avroLong(1<<40) + "\x00", "limit of 1000000 values", true, 1},
		{nulls, avroLong(-1<<63) + "\x00\x00", "elements cannot be", false, 1},
		{`{"type":"array","items":"int"}`, avroLong(900_000), "900000 elements cannot be in the 0 bytes", false, 1},
		{`"string"`, avroLong(1 << 40), "it needs 1099511627776 bytes", false, 1},
		{`{"type":"record","name":"R","fields":[{"name":"r","type":["null","R"]}]}`, strings.Repeat("\x02", 1000), "nested deeper", true, 1},
		{`{"type":"bytes","logicalType":"decimal","precision":9}`, avroLong(999) + strings.Repeat("\x01", 999), "a decimal", true, 1},
		{`"null"`, avroContainerOf(`"null"`, "null", 1<<40, nil), "limit of 1000000 values", true, 1},
		{`"null"`, avroContainerOf(longName, "null", 10_000, nil), "its names take more", true, 10},
		{`"int"`, avroContainerOf(`"int"`, "deflate", 1, zeros), "inflates past 16 MiB", true, 100},
	} {
		r := avroRig(t, c.schema)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := r.read(c.body).Err
		runtime.ReadMemStats(&after)
		r.wantError(err, c.want)
		if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > c.megabytes || content.PastLimit(err) != c.isLimit {
			t.Errorf("%s: it took %d MiB, and gave %.300v", c.want, used, err)
		}
	}
}

func TestAWrongAvroSchemaNamesItsLine(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"bytes","logicalType":"decimal","precision":"9"}`: "a.avsc: a size, precision or scale must be a whole number",
		"{\n\"type\":\n}": "a.avsc: it is not JSON at line 3",
		strings.Replace(everyAvroType, `"type": "State"`, `"type": "Stat"`, 1): "a.avsc: line 21",
	} {
		r := avroRig(t, schema)
		r.wantError(r.Load(), want)
	}
}

// TestAvroRewriteOfOneFieldIsWhatTheLibraryWrites compares with an encoder that knows nothing of the old bytes.
func TestAvroRewriteOfOneFieldIsWhatTheLibraryWrites(t *testing.T) {
	r, schema, random := avroRig(t, everyAvroType), avro.MustParse(everyAvroType), rand.New(rand.NewPCG(3, 4))
	var native map[string]any
	if _, err := schema.Decode([]byte(avroBytes(everyAvroHex)), &native); err != nil {
		t.Fatal(err)
	}
	native["stock"] = map[string]any{"only": "one"} // the library writes a map in any order
	encode := func() string {
		data, err := schema.Encode(native)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	for range 1000 {
		header, n := avroHeaders[random.IntN(len(avroHeaders))], int64(random.Uint64())>>random.IntN(64)
		body := header + encode()
		if !r.wantStable([]byte(body)) {
			t.Fatalf("%q does not fit", body)
		}
		value, _ := r.read(body).Tree.Value().(map[string]any)
		switch random.IntN(5) {
		case 0:
			native["id"], value["id"] = n, json.Number(fmt.Sprint(n))
		case 1:
			native["price"], value["price"] = big.NewRat(n, 100), json.Number(big.NewRat(n, 100).FloatString(2))
		case 2:
			native["fee"], value["fee"] = big.NewRat(n%1e8, 1000), json.Number(big.NewRat(n%1e8, 1000).FloatString(3))
		case 3:
			f := random.NormFloat64() * float64(n)
			native["mass"], value["mass"] = f, json.Number(fmt.Sprint(f))
		default:
			tags := slices.Repeat([]any{fmt.Sprint(n % 3)}, random.IntN(4))
			native["tags"], value["tags"] = tags, tags
		}
		r.wantRewritten(body, string(jsondoc.Marshal(value)), header+encode())
	}
}

func FuzzAvro(f *testing.F) {
	for _, header := range avroHeaders {
		f.Add([]byte(header + avroBytes(everyAvroHex)))
	}
	for _, digits := range avroContainers {
		f.Add([]byte(avroBytes(digits)))
	}
	f.Add([]byte(avroContainerOf(everyAvroType, "null", 1, []byte(avroBytes(changedAvroHex)))))
	formats := []*content.Format{avroRig(f, everyAvroType).Format, avroRig(f, smallAvroType).Format}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, format := range formats {
			if r := (formatRig{t, format}); r.wantStable(body) && !isAvroContainer(body) {
				_, _ = r.rewrite(string(body), changedAvroJSON) // it may be refused, but must not panic
			}
			count := 0
			for range format.Records(body) {
				if count++; count > 100 {
					break
				}
			}
		}
	})
}
