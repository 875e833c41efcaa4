package triage

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strings"
)

const (
	// A trait is in at least leastShare of a cause's messages, and in at most mostElsewhere of the rest.
	leastShare    = 0.9
	mostElsewhere = 0.2
	// mostChance is how likely it may be that so many messages share a value by luck.
	mostChance = 0.01
	mostTraits = 8
	// mostCandidates is more than mostFields / leastShare, so that the vote cannot lose a trait.
	mostCandidates = 128
)

// Trait is a value that nearly all the messages of a cause have, and the others lack.
type Trait struct {
	// Field is a path as jq takes it.
	Field string `json:"field"`
	Value string `json:"value"`
	// Share is of the cause's messages, and RestShare of all the others, from 0 to 1.
	Share     float64 `json:"share"`
	RestShare float64 `json:"rest_share"`
}

// Name is the field as a person would say it.
func (t Trait) Name() string {
	name := strings.TrimPrefix(strings.TrimPrefix(t.Field, "$attributes"), "$message")
	return strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(name, ".details"), "."), `"`, "")
}

// String never rounds a share to all or none.
func (t Trait) String() string {
	share, rest := math.Floor(100*t.Share+1e-9), math.Abs(math.Ceil(100*t.RestShare-1e-9))
	return fmt.Sprintf("%.0f%% have %s %s, against %.0f%% of the rest", share, t.Name(), t.Value, rest)
}

// item is the hash of a field with its value.
type item uint64

var seed = maphash.MakeSeed()

func itemOf(field []byte) item { return item(maphash.Bytes(seed, field)) }

// traitTally has, after a first pass, the few items that may be traits of one cause, and after a second their counts.
type traitTally struct{ items map[item]int64 }

// vote is Misra and Gries's count of frequent items, in bounded memory.
func (t *traitTally) vote(fields []byte) {
	if t.items == nil {
		t.items = map[item]int64{}
	}
	for field := range eachField(fields) {
		if voted := itemOf(field); len(t.items) < mostCandidates || t.items[voted] > 0 {
			t.items[voted]++
			continue
		}
		for other, votes := range t.items {
			t.items[other]--
			if votes == 1 {
				delete(t.items, other)
			}
		}
	}
}

// traitCensus counts each candidate over all the messages.
type traitCensus map[item]*candidate

type candidate struct {
	field string
	count int64
}

func newTraitCensus(tallies []*tally) traitCensus {
	census := traitCensus{}
	for _, t := range tallies {
		if t.count == 1 {
			t.items = nil
		}
		for voted := range t.items {
			t.items[voted], census[voted] = 0, &candidate{}
		}
	}
	return census
}

func (c traitCensus) count(own *traitTally, fields []byte) {
	for field := range eachField(fields) {
		seen := itemOf(field)
		known := c[seen]
		if known == nil {
			continue
		}
		known.count++
		if known.count == 2 {
			known.field = string(field) // what only one message has is no trait
		}
		if _, is := own.items[seen]; is {
			own.items[seen]++
		}
	}
}

func (c traitCensus) traits(own *traitTally, size, rest int64) []Trait {
	traits := []Trait{}
	for seen, count := range own.items {
		elsewhere := c[seen].count - count
		share, restShare := min(1, float64(count)/float64(size)), float64(elsewhere)/float64(max(rest, 1))
		chance := math.Pow(float64(elsewhere+1)/float64(rest+2), float64(count-1))
		if rest > 0 && share >= leastShare && restShare <= mostElsewhere && chance < mostChance {
			field, value, _ := bytes.Cut([]byte(c[seen].field), []byte{0})
			traits = append(traits, Trait{string(field), string(value), rounded(share), rounded(restShare)})
		}
	}
	slices.SortFunc(traits, func(a, b Trait) int {
		return cmp.Or(cmp.Compare(b.Share-b.RestShare, a.Share-a.RestShare), strings.Compare(a.Field, b.Field),
			strings.Compare(a.Value, b.Value))
	})
	return traits[:min(len(traits), mostTraits)]
}

func rounded(share float64) float64 { return math.Round(share*1e6) / 1e6 }
