package backend

import "github.com/dustin/go-humanize"

// Counted writes a number, with commas between thousands, and its noun, in the plural unless it is 1.
func Counted[N ~int | ~int64 | ~uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
