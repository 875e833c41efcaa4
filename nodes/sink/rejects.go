package sink

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"qdesk/backend"
	"qdesk/codec/safetext"
	"qdesk/durable"
)

const rejectsHeader = "row,line,reason,input\n"

// Reject is a row that can never be sent.
type Reject struct {
	// Row counts the input's rows from 1; a header or a blank line is none.
	Row    int64
	Line   int
	Reason error
	Input  string
}

func (r Reject) String() string {
	return fmt.Sprintf("row %d (line %d) cannot be sent: %v: %s", r.Row, r.Line, r.Reason, r.Input)
}

// RejectsFile is the error output, as CSV that a spreadsheet will not run.
type RejectsFile struct{ file *os.File }

// OpenRejects makes the file, or adds to one that an earlier run made. It touches no other file.
func OpenRejects(path string) (*RejectsFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "open the errors file: %w", err)
	}
	if err := beginRejects(file); err != nil {
		_ = file.Close()
		return nil, err
	}
	_ = durable.SyncFolder(filepath.Dir(path)) // not every file system can
	return &RejectsFile{file}, nil
}

func beginRejects(file *os.File) error {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return backend.Errorf(backend.Invalid, "%s is not a regular file", file.Name()).
			WithHint("without --errors, such rows are noted on standard error")
	}
	start, err := io.ReadAll(io.LimitReader(file, int64(len(rejectsHeader))))
	switch {
	case err == nil && len(start) == 0:
		_, err = file.WriteString(rejectsHeader)
	case err == nil && string(start) != rejectsHeader:
		return backend.Errorf(backend.Invalid, "%s exists, and is not the errors file of an earlier run", file.Name()).
			WithHint("choose another name")
	}
	return err
}

// Add returns once the rows are on disk.
func (f *RejectsFile) Add(rejects []Reject) error {
	records := make([][]string, len(rejects))
	for i, r := range rejects {
		records[i] = []string{
			strconv.FormatInt(r.Row, 10), strconv.Itoa(r.Line), safetext.Cell(r.Reason.Error()), safetext.Cell(r.Input),
		}
	}
	// One write, so that a kill leaves no half of a record.
	var text bytes.Buffer
	err := csv.NewWriter(&text).WriteAll(records)
	if err == nil {
		_, err = f.file.Write(text.Bytes())
	}
	if err == nil {
		err = f.file.Sync()
	}
	if err != nil {
		return backend.Errorf(backend.Failed, "write the errors file: %w", err)
	}
	return nil
}

// Close closes the file.
func (f *RejectsFile) Close() error { return f.file.Close() }
