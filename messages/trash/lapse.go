package trash

import (
	"os"
	"time"
)

// Lapses says when an entry expires, and whether it would go sooner if the trash needed its room.
func (t *Trash) Lapses(entry Entry) (at time.Time, givesWay bool, err error) {
	info, err := os.Stat(t.path(entry.ID, messagesFile))
	if err != nil {
		return time.Time{}, false, err
	}
	return info.ModTime().Add(t.limits.MaxAge), entry.wasShown(), nil
}
