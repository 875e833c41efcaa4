package repair

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestEachHunkOfADiffIsWhereItSays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var before, after []string
		for n := range 40 {
			line := fmt.Sprint("line ", n%(1+random.IntN(40)))
			before = append(before, line)
			after = append(after, [][]string{nil, {"other"}, {line, "more"}, {line}}[min(random.IntN(20), 3)]...)
		}
		if slices.Equal(before, after) {
			continue
		}
		diff := diffTexts([]byte(strings.Join(before, "\n")), []byte(strings.Join(after, "\n")))
		var old, now int
		for _, line := range diff[2:] {
			var size int
			if n, _ := fmt.Sscanf(line, "@@ -%d,%d +%d", &old, &size, &now); n == 3 {
				continue
			}
			if line[0] != '+' && before[old-1] != line[1:] || line[0] != '-' && after[now-1] != line[1:] {
				t.Fatalf("%q is not at %d and %d in\n%s", line, old, now, strings.Join(diff, "\n"))
			}
			if line[0] != '+' {
				old++
			}
			if line[0] != '-' {
				now++
			}
		}
	}
}
