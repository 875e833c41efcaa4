package jsondoc

import (
	"encoding/json"
	"reflect"
	"slices"
)

// mostCompared bounds the pairs of changed elements whose likeness is weighed.
const mostCompared = 250_000

// Same reports whether two values are equal, and their numbers spelled alike.
func Same(a, b any) bool { return reflect.DeepEqual(a, b) }

// Align says for each element of a changed list which of the old ones it was, or -1 if it is new. That
// lets a format keep what a value does not show, such as unknown fields, when elements move or go.
func Align(was, is []any) []int {
	from, taken := slices.Repeat([]int{-1}, len(is)), make([]bool, len(was))
	pair := func(j, i int) { from[j], taken[i] = i, true }
	if len(was) == len(is) {
		for i := range is {
			if Same(was[i], is[i]) {
				pair(i, i)
			}
		}
	}
	places := map[string][]int{}
	for i, element := range was {
		if !taken[i] {
			spelled := canonical(element)
			places[spelled] = append(places[spelled], i)
		}
	}
	var changed, left []int
	for j, element := range is {
		if from[j] >= 0 {
			continue
		}
		if spelled := canonical(element); len(places[spelled]) > 0 {
			pair(j, places[spelled][0])
			places[spelled] = places[spelled][1:]
		} else {
			changed = append(changed, j)
		}
	}
	for i := range was {
		if !taken[i] {
			left = append(left, i)
		}
	}
	for k, best := range mostAlike(was, is, left, changed) {
		from[changed[k]] = best
	}
	return from
}

// mostAlike pairs each changed element with one of those left. They stay in order unless another pairing is better.
func mostAlike(was, is []any, left, changed []int) []int {
	inOrder, score := slices.Repeat([]int{-1}, len(changed)), 0
	for k := range copy(inOrder, left) {
		score += likeness(was[left[k]], is[changed[k]])
	}
	if len(left)*len(changed) > mostCompared {
		return inOrder
	}
	type pair struct{ k, i, likeness int }
	var pairs []pair
	for k, j := range changed {
		for _, i := range left {
			pairs = append(pairs, pair{k, i, likeness(was[i], is[j])})
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return b.likeness - a.likeness })
	best, taken := slices.Repeat([]int{-1}, len(changed)), map[int]bool{}
	for _, p := range pairs {
		if best[p.k] < 0 && !taken[p.i] {
			best[p.k], taken[p.i], score = p.i, true, score-p.likeness
		}
	}
	if score < 0 {
		return best
	}
	return inOrder
}

// likeness counts the fields that two objects share.
func likeness(a, b any) (shared int) {
	these, _ := a.(map[string]any)
	those, _ := b.(map[string]any)
	for name, value := range these {
		if other, has := those[name]; has && Same(value, other) {
			shared++
		}
	}
	return shared
}

func canonical(value any) string {
	spelled, _ := json.Marshal(value) // a value always has a spelling
	return string(spelled)
}

// mostCopies bounds the search of [CopyOf].
const mostCopies = 100

// CopyOf is the place of the old element that a new one is a copy of, or -1.
func CopyOf(was []any, element any) int {
	return slices.IndexFunc(was[:min(len(was), mostCopies)], func(old any) bool { return Same(old, element) })
}
