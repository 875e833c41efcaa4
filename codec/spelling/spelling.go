// Package spelling finds the names that a typed word may mean. Case never counts.
package spelling

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// mostGuesses is as many names as a person takes in from one line.
const mostGuesses = 3

// Matching returns, once each, the names that hold what was typed: the very name,
// then those that start with it, then the rest, each in the order given.
func Matching(typed string, names []string) []string {
	var whole, start, inside []string
	part, seen := strings.ToLower(typed), map[string]bool{}
	for _, name := range names {
		at := strings.Index(strings.ToLower(name), part)
		switch {
		case at < 0 || seen[name]:
			continue
		case name == typed:
			whole = append(whole, name)
		case at == 0:
			start = append(start, name)
		default:
			inside = append(inside, name)
		}
		seen[name] = true
	}
	return slices.Concat(whole, start, inside)
}

// Nearest returns the name that the fewest slips turn into the word, however many. There must be a name.
func Nearest(word string, names []string) string {
	return slices.MinFunc(names, func(a, b string) int { return slips(word, a) - slips(word, b) })
}

// Guesses returns the few other names that the word is most likely a misspelling of, or else a part of.
// There may be none.
func Guesses(word string, names []string) []string {
	var guesses []string
	fewest := min(1+len(word)/6, 3)
	for _, name := range names {
		if name == word || max(len(name)-len(word), len(word)-len(name)) > fewest || slices.Contains(guesses, name) {
			continue
		}
		switch n := slips(word, name); {
		case n >= len(word): // nothing of the word is left
		case n < fewest:
			guesses, fewest = []string{name}, n
		case n == fewest && len(guesses) < mostGuesses:
			guesses = append(guesses, name)
		}
	}
	if len(guesses) == 0 && len(word) > 1 {
		guesses = slices.DeleteFunc(Matching(word, names), func(name string) bool { return name == word })
	}
	return guesses[:min(len(guesses), mostGuesses)]
}

// Ask is such as "did you mean orders?", or "" if there are no [Guesses].
func Ask(word string, names []string) string {
	guesses := Guesses(word, names)
	if len(guesses) == 0 {
		return ""
	}
	return "did you mean " + english.WordSeries(guesses, "or") + "?"
}

// Hint is [Ask], and then what is worth saying in any case.
func Hint(word string, names []string, anyway string) string {
	return strings.TrimSpace(Ask(word, names) + " " + anyway)
}

// slips counts the characters to add, drop, change or swap with their neighbours.
func slips(word, name string) int {
	a, b := []rune(strings.ToLower(word)), []rune(strings.ToLower(name))
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
