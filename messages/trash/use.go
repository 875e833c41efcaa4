package trash

import "time"

// Use returns how much of the trash's limit is taken by entries that will not make room. It changes nothing.
func (t *Trash) Use() (taken, limit Size, err error) {
	usages, err := t.usages()
	for _, used := range usages {
		if time.Since(used.written) <= t.limits.MaxAge && !t.givesWay(used.id) {
			taken += used.size
		}
	}
	return taken, t.limits.MaxSize, err
}
