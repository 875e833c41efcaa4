package ui

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// wordReach is how far from a difference the rest of its word still counts as part of it.
const wordReach = 10

// How much a character of a name is needed, the most first.
const (
	firstDifference = iota
	nearFirstDifference
	lastDifference
	nearLastDifference
	filler
)

// letter is one character of a name that is being cut.
type letter struct {
	offset, width int
	inWord, kept  bool
	// need and then distance say which letters are kept first.
	need, distance int
}

// clipApart shortens a name so that it can still be told from the others: it keeps the words in which it
// differs from each, and then as much of its two ends as fits.
func (l Line) clipApart(width int, others []string) Line {
	name := l.String()
	if l.Width() <= width || width < 8 || !slices.ContainsFunc(others, func(other string) bool { return other != name }) {
		return l.ClipMiddle(width)
	}
	letters := lettersOf(name)
	for _, other := range others {
		if other == name {
			continue
		}
		same := min(len(name), len(other))
		head, tail := 0, 0
		for head < same && name[head] == other[head] {
			head++
		}
		for tail < same-head && name[len(name)-1-tail] == other[len(other)-1-tail] {
			tail++
		}
		markWord(letters, head, firstDifference, nearFirstDifference)
		markWord(letters, len(name)-1-tail, lastDifference, nearLastDifference)
	}
	keepNeeded(letters, width)
	dropStubs(letters)

	var clipped Line
	for at, cell := 0, 0; at < len(letters); {
		from, kept := cell, letters[at].kept
		for ; at < len(letters) && letters[at].kept == kept; at++ {
			cell += letters[at].width
		}
		if kept {
			clipped = append(clipped, l.cut(from, cell)...)
		} else {
			clipped = append(clipped, Muted("…"))
		}
	}
	return clipped
}

func lettersOf(name string) []letter {
	letters := make([]letter, 0, len(name))
	for offset := 0; offset < len(name); {
		cluster, width := ansi.FirstGraphemeCluster(name[offset:], ansi.WcWidth)
		first, _ := utf8.DecodeRuneInString(cluster)
		letters = append(letters, letter{
			offset: offset, width: width, inWord: unicode.IsLetter(first) || unicode.IsDigit(first),
		})
		offset += len(cluster)
	}
	for i := range letters {
		letters[i].need, letters[i].distance = filler, min(i, len(letters)-1-i)
	}
	return letters
}

// markWord raises the need of the letter at a byte offset, and of the word that it is in or begins.
func markWord(letters []letter, offset, need, needNearby int) {
	at, exact := slices.BinarySearchFunc(letters, offset, func(l letter, offset int) int { return l.offset - offset })
	if !exact {
		at = max(at-1, 0)
	}
	if letters[at].need <= need && letters[at].distance == 0 {
		return
	}
	raise := func(l *letter, need, distance int) {
		if cmp.Or(need-l.need, distance-l.distance) < 0 {
			l.need, l.distance = need, distance
		}
	}
	raise(&letters[at], need, 0)
	for _, step := range []int{-1, 1} {
		for distance := 1; distance <= wordReach; distance++ {
			i := at + step*distance
			if i < 0 || i >= len(letters) || !letters[i].inWord {
				break
			}
			raise(&letters[i], needNearby, distance)
		}
	}
}

// keepNeeded keeps letters while they fit, with a cell for each run of those that are left out.
func keepNeeded(letters []letter, width int) {
	order := make([]int, len(letters))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(letters[a].need-letters[b].need, letters[a].distance-letters[b].distance, b-a)
	})
	used := 1
	for _, i := range order {
		cost := letters[i].width - 1
		for _, beside := range []int{i - 1, i + 1} {
			if beside >= 0 && beside < len(letters) && !letters[beside].kept {
				cost++
			}
		}
		if used+cost <= width {
			letters[i].kept, used = true, used+cost
		}
	}
}

// dropStubs leaves out the ends of short words that were kept only to fill the room, and the separators beside a gap.
func dropStubs(letters []letter) {
	isNeeded := func(l letter) bool { return l.need != filler }
	for from, to := 0, 0; from < len(letters); from = to {
		for to = from + 1; to < len(letters) && letters[from].inWord && letters[to].inWord; {
			to++
		}
		word := letters[from:to]
		isCut := slices.ContainsFunc(word, func(l letter) bool { return !l.kept })
		if isCut && len(word) <= wordReach && !slices.ContainsFunc(word, isNeeded) {
			for i := range word {
				word[i].kept = false
			}
		}
	}
	for i := 1; i < len(letters)-1; i++ {
		if !letters[i].inWord && !isNeeded(letters[i]) && letters[i-1].kept != letters[i+1].kept {
			letters[i].kept = false
		}
	}
}
