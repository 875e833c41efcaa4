package tibrv

import (
	"encoding/json"
	"io"
	"reflect"
	"testing"
	"time"
)

// sample is one record, which each codec takes from and back to these Go values.
type sample struct {
	ID       int64
	Customer string
	Note     string
	Total    float64
	Paid     bool
	At       time.Time
	Lines    []int32
	Address  struct{ Street, City string }
}

func order() sample {
	s := sample{
		ID: 1376549, Customer: "Example Trading Ltd", Note: "leave at the loading dock, second door", Total: 1249.95, Paid: true,
		At: time.Date(2026, 6, 21, 10, 9, 8, 0, time.UTC), Lines: []int32{12344987, 12399874, 12388754, 12357774},
	}
	s.Address.Street, s.Address.City = "1 Harbour Road", "Zürich"
	return s
}

func (s sample) message() Message {
	lines := make([]Field, 0, 8)
	for _, line := range s.Lines {
		lines = append(lines, Int("", TypeI32, int64(line)))
	}
	return Message{
		Int("ID", TypeI64, s.ID), String("Customer", s.Customer), String("Note", s.Note), Float("Total", TypeF64, s.Total),
		Bool("Paid", s.Paid), Datetime("At", s.At), Array("Lines", TypeI32Array, lines...),
		Nested("Address", Message{String("Street", s.Address.Street), String("City", s.Address.City)}),
	}
}

func sampleOf(m Message) (s sample) {
	get := func(m Message, name string) Field { field, _ := m.Get(name); return field }
	s.ID, s.Customer, s.Note = get(m, "ID").Int(), get(m, "Customer").Text(), get(m, "Note").Text()
	s.Total, s.Paid = get(m, "Total").Float(), get(m, "Paid").Bool()
	s.At, _ = get(m, "At").Time()
	lines, address := get(m, "Lines"), get(m, "Address").Message()
	s.Lines = make([]int32, lines.Len())
	for i := range s.Lines {
		s.Lines[i] = int32(lines.Index(i).Int())
	}
	s.Address.Street, s.Address.City = get(address, "Street").Text(), get(address, "City").Text()
	return s
}

// speedup compares the best of many alternating rounds, which other work on the machine disturbs least.
func speedup(baseline, ours func()) float64 {
	best := [2]time.Duration{time.Hour, time.Hour}
	for range 40 {
		for i, work := range []func(){baseline, ours} {
			began := time.Now()
			for range 5_000 {
				work()
			}
			best[i] = min(best[i], time.Since(began))
		}
	}
	return float64(best[0]) / float64(best[1])
}

// Each codec encodes from, and decodes to, its natural form: a Message, or a struct. Decoding also reads every value.
func BenchmarkAgainstJSON(b *testing.B) {
	want := order()
	message := want.message()
	wire, document := must(Append(nil, message)), must(json.Marshal(want))
	var ours, theirs sample
	b.ReportMetric(speedup(func() { theirs = fromJSON[sample](document) }, func() { ours = sampleOf(must(Decode(wire))) }), "decode-speedup-ratio")
	if !reflect.DeepEqual(ours, want) || !reflect.DeepEqual(theirs, want) {
		b.Fatalf("decoded %+v and %+v", ours, theirs)
	}
	buffer, encoder := make([]byte, 0, len(wire)), json.NewEncoder(io.Discard) // neither allocates its output
	b.ReportMetric(speedup(func() { _ = encoder.Encode(&want) }, func() { must(Append(buffer, message)) }), "encode-speedup-ratio")
}
