package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"qdesk/backend"
)

var everything = Query{Last: 1000, Match: func(Record) bool { return true }}

func TestRotationLosesNothingAmongWriters(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for n := range 15 {
				if err := (&File{Path: path, MaxBytes: 1000}).Append(Record{User: fmt.Sprint(writer), ID: fmt.Sprint(n)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	file := &File{Path: path}
	records, err := file.Read(everything)
	if len(records) != 60 || err != nil || len(file.rotated()) < 5 {
		t.Fatalf("%d records in %d files: %v", len(records), len(file.rotated())+1, err)
	}
	next := map[string]int{}
	for _, record := range records {
		if next[record.User]++; record.ID != fmt.Sprint(next[record.User]-1) {
			t.Fatalf("record %s of writer %s is out of order", record.ID, record.User)
		}
	}
}

func TestOnlyTheNewestFilesAreKept(t *testing.T) {
	file := &File{Path: filepath.Join(t.TempDir(), "audit.jsonl"), MaxBytes: 1}
	for n := range keptFiles + 3 {
		if err := file.Append(Record{ID: fmt.Sprint(n)}); err != nil {
			t.Fatal(err)
		}
	}
	if records, _ := file.Read(everything); len(records) != keptFiles+1 || records[0].ID != "2" {
		t.Errorf("%d records, from %s", len(records), records[0].ID)
	}
}

func TestTornAndNewerLines(t *testing.T) {
	file := &File{Path: filepath.Join(t.TempDir(), "audit.jsonl")}
	if err := os.WriteFile(file.Path, []byte(`{"version":1,"id":"to`), 0o600); err != nil || file.Append(Record{ID: "whole"}) != nil {
		t.Fatal(err)
	}
	if records, err := file.Read(everything); len(records) != 1 || backend.KindOf(err) != backend.Partial {
		t.Errorf("after a torn line: %+v, %v", records, err)
	}
	if err := os.WriteFile(file.Path, []byte(`{"version":2,"user":{}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := file.Read(everything); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format gave %v", err)
	}
}
