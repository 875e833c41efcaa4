package kit

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyASteadySourceIsWaitedFor(t *testing.T) {
	slow := func(yield func(int, error) bool) {
		for i := 0; i < 5 && yield(i, nil); i++ {
			time.Sleep(time.Second)
		}
	}
	for steady, want := range map[bool][]int{true: {2, 2, 1}, false: {1, 1, 1, 1, 1}} {
		synctest.Test(t, func(t *testing.T) {
			var sizes []int
			for batch, err := range Batches(t.Context(), slow, 2, steady) {
				if err != nil {
					t.Fatal(err)
				}
				sizes = append(sizes, len(batch))
			}
			if !slices.Equal(sizes, want) {
				t.Errorf("with steady %t the batches have %v, want %v", steady, sizes, want)
			}
		})
	}
}
