// Package audit keeps the private record of who changed what: one JSON object
// a line, appended and synced, by any number of processes.
package audit

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"qdesk/backend"
	"qdesk/durable"
)

// version is the format of a record.
const version = 1

// Phase is the moment at which a record was written.
type Phase string

// The phases.
const (
	// Intent comes before a change. One with no Result means that qdesk was killed meanwhile.
	Intent  Phase = "intent"
	Result  Phase = "result"
	Refused Phase = "refused"
)

// Target is an object that was touched.
type Target struct {
	Context string `json:"context"`
	Object  string `json:"object"`
}

// Record is one line. It holds no message bodies and no secrets.
type Record struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// ID ties a result to its intent.
	ID      string   `json:"id"`
	Phase   Phase    `json:"phase"`
	User    string   `json:"user"`
	Origin  string   `json:"origin"`
	Role    string   `json:"role"`
	Action  string   `json:"action"`
	Command string   `json:"command"`
	Danger  string   `json:"danger"`
	Targets []Target `json:"targets"`
	Node    string   `json:"node,omitempty"`
	Effect  string   `json:"effect,omitempty"`
	// Steps are the commands of a script. A result leaves them to its intent.
	Steps []string `json:"steps,omitempty"`
	// Outcome is "done" or an error kind.
	Outcome string `json:"outcome,omitempty"`
	Detail  string `json:"detail,omitempty"`
}

// File is an audit file, which need not exist yet.
type File struct {
	Path string
	// MaxBytes is the size at which it rotates; 0 is 16 MiB.
	MaxBytes int64
}

// Append returns once the record is on disk.
func (f *File) Append(record Record) error {
	record.Version, record.Time = version, time.Now().UTC()
	line, err := backend.MarshalJSON(record)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	lock := flock.New(f.Path+".lock", flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	// A file that cannot be put aside, as when Windows has it open for a reader, can still grow.
	_ = f.rotate()
	var size int64
	if info, err := os.Stat(f.Path); err == nil {
		size = info.Size()
	}
	if err = durable.AppendLines(f.Path, append(line, '\n')); durable.IsFull(err) {
		_ = os.Truncate(f.Path, size) // failing that, readers pass over the torn line
	}
	return err
}
