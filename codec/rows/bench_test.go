package rows

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"runtime"
	"testing"
	"time"

	"qdesk/codec/tuple"
)

func staffFile(count int) (file []byte) {
	names := []string{"Ada,Montgomery", "Grace,Li", "Konstantinos,Papadopoulos", "Joe,Ward"}
	for i := range count {
		file = fmt.Appendf(file, "%d,%s,%d,%c,%d.%d,%d.%d\n", i+1, names[i%4], 20+i%50, "MF"[i%2], i%100, i%10, i%1000, i%7)
	}
	return file
}

// convertStaff turns rows into bodies of the class bytes, and counts them up to the first failure.
func convertStaff(input io.Reader) (rows int) {
	schema := must(tuple.ParseSchema("int32 id, rstring fname, rstring lname, int32 age, rstring gender, float32 score, float64 total"))
	layout := tuple.Layout{Class: tuple.Bytes, Schema: schema}
	for i, length := range []int{0, 15, 20, 0, 1, 0, 0} {
		layout.Attributes = append(layout.Attributes, tuple.Attribute{Name: schema[i].Name, Type: schema[i].Type.Native(), Length: length, HasLength: length > 0})
	}
	codec := must(tuple.NewCodec(layout))
	var body []byte
	for reader := must(NewReader(input, schema, Options{})); ; rows++ {
		record, err := reader.Next()
		if err != nil || record.Err != nil {
			return rows
		}
		if body, _, err = codec.Append(body[:0], record.Row); err != nil || len(body) != 56 {
			return rows
		}
	}
}

func onlyRead(input io.Reader) (rows int) {
	for reader := csv.NewReader(input); ; rows++ {
		if _, err := reader.Read(); err != nil {
			return rows
		}
	}
}

// The goal is a ratio of at most 2. Each side's best of three rounds counts, which keeps other load out.
func BenchmarkBytesAgainstEncodingCSV(b *testing.B) {
	const count = 1_000_000
	file := staffFile(count)
	timed := func(run func(io.Reader) int) time.Duration {
		start := time.Now()
		if rows := run(bytes.NewReader(file)); rows != count {
			b.Fatalf("stopped after %d rows", rows)
		}
		return time.Since(start)
	}
	ours, theirs := time.Hour, time.Hour
	for b.Loop() {
		for range 3 {
			ours, theirs = min(ours, timed(convertStaff)), min(theirs, timed(onlyRead))
		}
	}
	b.ReportMetric(float64(ours)/float64(theirs), "convert-to-read-ratio")
	b.ReportMetric(count/ours.Seconds(), "rows/s")
}

// heapWatch notes the largest heap in use, garbage included, that any read sees.
type heapWatch struct {
	io.Reader
	peak uint64
}

func (h *heapWatch) Read(p []byte) (int, error) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	h.peak = max(h.peak, stats.HeapInuse)
	return h.Reader.Read(p)
}

// The goal is that ten times the rows take at most 1.5 times the memory.
func BenchmarkPeakHeap(b *testing.B) {
	const blockRows = 10_000
	block := staffFile(blockRows)
	peak := func(count int) float64 {
		var blocks []io.Reader
		for range count / blockRows {
			blocks = append(blocks, bytes.NewReader(block))
		}
		runtime.GC()
		watch := &heapWatch{Reader: io.MultiReader(blocks...)}
		if rows := convertStaff(watch); rows != count {
			b.Fatalf("stopped after %d rows", rows)
		}
		return float64(watch.peak)
	}
	for b.Loop() {
		small, large := peak(100_000), peak(1_000_000)
		b.ReportMetric(large/small, "peak-heap-ratio")
		b.ReportMetric(large/(1<<20), "peak-MiB")
	}
}
