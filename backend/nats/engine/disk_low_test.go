package engine

import (
	"testing"

	"qdesk/durable"
)

func TestADiskIsLowBeforeItIsFull(t *testing.T) {
	const gib = 1 << 30
	for room, want := range map[durable.Room]bool{
		{Free: 2 * gib, Total: 1000 * gib}: false, {Free: gib, Total: 1000 * gib}: true,
		{Free: gib / 2, Total: gib}: false, {Free: 2 * maxHeadroom, Total: gib}: true,
	} {
		if isLow(room) != want {
			t.Errorf("%+v: want %t", room, want)
		}
	}
}
