package findings

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"qdesk/durable"
)

const (
	keptVersion = 1
	// maxKeptBytes holds over 20,000 queues with messages.
	maxKeptBytes = 32 << 20
)

// Kept is the file in which a [Tracker] outlasts its process. Each write replaces it whole,
// so of processes that write at once any one wins, and leaves a true reading.
type Kept struct{ path string }

type keptFile struct {
	Version int `json:"version"`
	memory
}

// KeptIn returns the file, in a folder that holds nothing else, for a key that says what was read.
func KeptIn(dir, key string) Kept {
	return Kept{filepath.Join(dir, fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(key))))}
}

// Tracker goes on from the kept reading, or starts afresh if that is missing, damaged or of another format.
func (k Kept) Tracker() Tracker {
	var kept keptFile
	err := durable.ReadJSON(k.path, keptVersion, &kept)
	if err != nil || kept.Version != keptVersion || kept.At.After(time.Now()) {
		return Tracker{}
	}
	return Tracker{kept.memory}
}

// Keep stores what a tracker knows, and removes the readings that are too old to be used.
func (k Kept) Keep(t Tracker) error {
	if err := durable.ReadJSON(k.path, keptVersion, new(keptFile)); durable.IsNewer(err) { // a damaged file is replaced
		return err
	}
	content, err := json.Marshal(keptFile{keptVersion, t.memory})
	if err != nil {
		return err
	}
	if len(content) > maxKeptBytes {
		return fmt.Errorf("it is larger than the limit of %d bytes", maxKeptBytes)
	}
	dir := filepath.Dir(k.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	others, _ := os.ReadDir(dir) // the next write tidies up
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > rememberFor {
			_ = os.Remove(filepath.Join(dir, other.Name()))
		}
	}
	return durable.Replace(k.path, content)
}
