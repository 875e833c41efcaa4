package mq

import (
	"runtime"
	"slices"
	"testing"
)

// fuzz fails a decoder that panics, or allocates more than a fixed multiple of its input.
func fuzz(f *testing.F, decode func(data []byte), seeds ...[]byte) {
	const fixed, perByte = 256 << 10, 512
	for _, ccsid := range allCCSIDs() {
		pageOf(ccsid) // made once, and not on a decoder's account
	}
	for _, seed := range seeds {
		f.Add(seed)
		for at := 0; at+4 <= len(seed); at += 4 { // any length or count may claim 128 MiB
			f.Add(slices.Concat(seed[:at], []byte{8, 0, 0, 8}, seed[at+4:]))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		decode(data)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > uint64(fixed+perByte*len(data)) {
			t.Fatalf("%d bytes allocated for %d of input", used, len(data))
		}
	})
}

func FuzzDescriptor(f *testing.F) {
	fuzz(f, func(data []byte) { md, _ := ParseDescriptor(data); md.Field() }, NewDescriptor().Bytes())
}

func FuzzDeadLetter(f *testing.F) {
	fuzz(f, func(data []byte) { h, _, _ := ParseDeadLetter(data, 819); h.Field() }, DeadLetter{}.Bytes(785, 500))
}

func FuzzRFH2(f *testing.F) {
	fuzz(f, func(data []byte) { h, _, _ := ParseRFH2(data, 819); h.Field() }, RFH2{Folders: []string{"<usr><a dt='i4'>1</a></usr>"}}.Bytes(273, 819))
}

func FuzzChain(f *testing.F) {
	fuzz(f, func(data []byte) {
		r := Read(described(DetectFormat(data), 546, 819), data, 0)
		r.HeaderFields()
		_, _ = r.Store(r.Data)
	}, chain(546, 819), chain(273, 500)[428:], sample("iih"), sample("rfh1"), sample("rfh2-attributes"), cicsHeader(2, 546, 819))
}

func FuzzPCF(f *testing.F) {
	fuzz(f, func(data []byte) { Read(described(FormatEvent, 546, 819), data, 0) }, everyParameter.Bytes(546, 819), everyParameter.Bytes(273, 500))
}

func FuzzFolder(f *testing.F) {
	fuzz(f, func(data []byte) { _, _ = ParseFolder(string(data)) }, []byte("<usr><a><b dt='i4'>1</b></a><c xsi:nil='true'/></usr>"))
}

func FuzzJMSBody(f *testing.F) {
	fuzz(f, func(data []byte) { _, _ = ParseJMSBody(string(data)) }, []byte(`<map><elt name="a" dt='i4'>1</elt></map>`))
}

func FuzzText(f *testing.F) {
	fuzz(f, func(data []byte) {
		for _, ccsid := range []int32{1208, 1200, 500, 943, 954, 5054, 970, 1392, 950, 1236} {
			must(DecodeText(ccsid, 546, data))
			Content{CCSID: ccsid}.Characters(data)
		}
	}, []byte("\xfe\xff\xd8\x3d\x00"))
}
