package audit

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"qdesk/backend"
	"qdesk/codec/textfile"
)

const maxRecordBytes = 16 << 20

// Query chooses records.
type Query struct {
	Since time.Time
	// Last is how many of the newest to return.
	Last  int
	Match func(Record) bool
}

// Read returns the newest records that match, oldest first. Lines that are no
// records, as a crash can leave, are passed over and give a Partial error.
func (f *File) Read(query Query) (records []Record, err error) {
	damaged := 0
	for _, path := range slices.Backward(append(f.rotated(), f.Path)) {
		found, bad, err := readFile(path, query)
		if err != nil {
			return nil, err
		}
		records, damaged = append(found, records...), damaged+bad
		if len(records) >= query.Last {
			records = records[len(records)-query.Last:]
			break
		}
	}
	if damaged > 0 {
		return records, backend.Errorf(backend.Partial,
			"lines of the audit that are cut short or damaged, and left out: %d", damaged)
	}
	return records, nil
}

func readFile(path string, query Query) (records []Record, damaged int, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	if info, _ := file.Stat(); info != nil && info.ModTime().Before(query.Since) {
		return nil, 0, nil
	}
	for line, err := range textfile.Lines(file, maxRecordBytes) {
		if err != nil {
			return nil, 0, err
		}
		var record Record
		switch err := json.Unmarshal(line.Text, &record); {
		case record.Version > version:
			return nil, 0, backend.Errorf(backend.Invalid, "line %d of %s is in format %d, and this qdesk reads up to %d",
				line.Number, filepath.Base(path), record.Version, version).WithHint("upgrade qdesk")
		case err != nil:
			damaged++
		case !record.Time.Before(query.Since) && query.Match(record):
			records = append(records, record)
		}
	}
	return records, damaged, nil
}
