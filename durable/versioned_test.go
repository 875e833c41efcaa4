package durable

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

type stamped struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
}

func TestReadJSONTellsNewerFromDamaged(t *testing.T) {
	for content, want := range map[string]struct{ newer, damaged bool }{
		`{"version":1}`:             {},
		`{"version":2}`:             {},
		`{}`:                        {},
		`{"version":3}`:             {newer: true},
		`{"at":"noon","version":3}`: {newer: true},
		`{"at":"noon","version":2}`: {damaged: true},
		`{"version":"2"}`:           {damaged: true},
		`{"version":2`:              {damaged: true},
		``:                          {damaged: true},
	} {
		path := filepath.Join(t.TempDir(), "state.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		err := ReadJSON(path, 2, new(stamped))
		if IsNewer(err) != want.newer || errors.Is(err, ErrDamaged) != want.damaged || (err != nil) != (want.newer || want.damaged) {
			t.Errorf("%s gave %v, want %+v", content, err, want)
		}
	}
}

func TestReadJSONGivesWhatWasWrittenOrLeavesTheValue(t *testing.T) {
	path, written := filepath.Join(t.TempDir(), "state.json"), stamped{1, time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC)}
	read := stamped{Version: 7}
	if err := ReadJSON(path, 1, &read); err != nil || read.Version != 7 {
		t.Errorf("a missing file gave %+v, %v", read, err)
	}
	if err := errors.Join(WriteJSON(path, written), ReadJSON(path, 1, &read)); err != nil || read != written {
		t.Errorf("read %+v, %v, want %+v", read, err, written)
	}
	if err := ReadJSON(filepath.Dir(path), 1, &read); err == nil || errors.Is(err, ErrDamaged) {
		t.Errorf("what cannot be read gave %v", err)
	}
}
