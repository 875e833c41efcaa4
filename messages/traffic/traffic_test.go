package traffic

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

var start = time.Unix(1e9, 0)

func lines(rows []Row) (lines []string) {
	for _, r := range rows {
		lines = append(lines, fmt.Sprintf("%d %s %d %g %g %s", r.Depth, r.Subject, r.Messages, r.MessagesPerSecond, r.BytesPerSecond, r.Last.Body))
	}
	return lines
}

func TestBranchesSumUpAndRatesAreThoseOfAnInterval(t *testing.T) {
	tree := New(start)
	for i, subject := range []string{"A.B", "A.B.C", "A.B.D", "A.B.C", "X.Y.Z"} {
		tree.Add(subject, fmt.Append(nil, "m", i), start.Add(time.Duration(i)))
	}
	want := []string{
		"0 > 5 2.5 5 m4", "1 A.> 4 2 4 m3", "2 A.B 1 0.5 1 m0", "2 A.B.> 3 1.5 3 m3", "3 A.B.C 2 1 2 m3", "3 A.B.D 1 0.5 1 m2",
		"1 X.Y.Z 1 0.5 1 m4",
	}
	if got := lines(tree.Read(start.Add(2 * time.Second))); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := lines(tree.Read(start.Add(3 * time.Second)))[0]; got != "0 > 5 0 0 m4" {
		t.Errorf("after a silence, got %q", got)
	}
}

func TestAnyNumberOfSubjectsIsCountedInBoundedRoom(t *testing.T) {
	const subjects = 50_000
	tree := New(start)
	has := func(rows []Row, subject string, kind Kind) bool {
		return slices.ContainsFunc(rows, func(r Row) bool { return r.Subject == subject && r.Kind == kind })
	}
	for i := range 1000 {
		tree.Add(fmt.Sprint("ID.", i), nil, start)
	}
	tree.Add("PAY.NEW", make([]byte, 2*keptBytes), start)
	rows := tree.Read(start)
	if !has(rows, "ID.>", Folded) || !has(rows, "PAY.NEW", Subject) || len(rows[len(rows)-1].Last.Body) != keptBytes {
		t.Error("a branch of ids was not folded apart from the rest, or a whole body was kept")
	}
	for i := range subjects {
		tree.Add(fmt.Sprintf("W.%d.%d", i%150, i), nil, start)
	}
	if rows = tree.Read(start); tree.nodes > maxNodes || rows[0].Messages != subjects+1001 {
		t.Errorf("%d nodes count %d messages", tree.nodes, rows[0].Messages)
	}

	later := start.Add(2 * quietAfter)
	for range 2 {
		tree.Add("LATE.BUT.LOUD", nil, later)
		rows = tree.Read(later)
	}
	if !has(rows, "LATE.BUT.LOUD", Subject) || rows[0].Messages != subjects+1003 {
		t.Errorf("quiet subjects did not give way, or lost their counts: %q", lines(rows))
	}
}
