package ui

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var namedColumns = []Column[item]{
	{Title: "NAME", Pinned: true, Text: func(i *item) string { return i.name }},
	{
		Title: "DEPTH", Text: func(i *item) string { return Grouped(i.depth) }, Number: func(i *item) int64 { return i.depth },
		Rank: func(i *item) Rank { return Rank{Unknown: i.depth < 0, Number: float64(i.depth)} },
	},
	{Title: "EXTRA", Priority: 1, Text: func(*item) string { return "optional" }},
}

func deepestFirst(busy *bool, items ...item) *Table[item] {
	table := NewTable(namedColumns, func(i *item) string { return i.name })
	table.Busy = func() bool { return *busy }
	table.Restore(Arrangement{Sort: "DEPTH"})
	table.Replace(items)
	return table
}

func expectRows(t *testing.T, table *Table[item], rows, selected string) {
	t.Helper()
	table.Draw(80, 10)
	if names(table) != rows || table.Selected().name != selected {
		t.Fatalf("rows are %q with the cursor on %s, want %q and %s", names(table), table.Selected().name, rows, selected)
	}
}

func TestUnknownFiguresComeLastAndTiesGoByName(t *testing.T) {
	table := deepestFirst(new(bool), item{"unknown", -1}, item{"z", 0}, item{"a", 0}, item{"deep", 7})
	expectRows(t, table, "deep a z unknown", "deep")
	table.sortBy(1)
	expectRows(t, table, "a z deep unknown", "a")
}

func TestRowsHoldStillWhileTheCursorIsInUse(t *testing.T) {
	var busy bool
	table := deepestFirst(&busy, item{"a", 2}, item{"b", 1})
	table.Replace([]item{{"a", 2}, {"b", 3}, {"c", 1}})
	expectRows(t, table, "b a c", "b")

	busy = true
	table.Replace([]item{{"a", 4}, {"b", 3}, {"c", 1}})
	expectRows(t, table, "b a c", "b")
	busy = false
	expectRows(t, table, "a b c", "a")

	table.move(1)
	table.Replace([]item{{"new", 9}, {"b", 3}, {"c", 5}, {"a", 1}})
	expectRows(t, table, "a b c new", "b")
	table.usedAt = table.usedAt.Add(-holdTime)
	expectRows(t, table, "new c b a", "b")

	table.move(-1)
	table.Replace([]item{{"b", 8}, {"c", 5}})
	expectRows(t, table, "c b", "c")
	table.Settle()
	expectRows(t, table, "b c", "c")
}

func TestANewRowTakesItsPlaceWhereTheOrderHasAMeaning(t *testing.T) {
	table := itemTable(item{name: "a"}, item{name: "b"})
	table.KeepOrder, table.Busy = true, func() bool { return true }
	table.Replace([]item{{name: "b"}, {name: "a"}})
	expectRows(t, table, "a b", "a")
	table.Replace([]item{{name: "grave"}, {name: "b"}, {name: "a"}})
	expectRows(t, table, "grave b a", "a")
}

func TestANameKeepsTheWordInWhichItDiffers(t *testing.T) {
	const name = "acme-prod-euw1-orders-service-events-dlq"
	for word, other := range map[string]string{"prod": "test", "orders": "offers", "events": "audits", "dlq": "dlq2"} {
		table := deepestFirst(new(bool), item{name, 2}, item{strings.Replace(name, word, other, 1), 1})
		lines := table.Draw(30, 5)
		if first, second := lines[1].String(), lines[2].String(); !strings.Contains(first, word) || !strings.Contains(second, other) {
			t.Errorf("%s and %s are drawn as %q and %q", word, other, first, second)
		}
		if titles := lines[0].String(); strings.Contains(titles, "EXTRA") {
			t.Errorf("a name is cut to keep %q", titles)
		}
	}
}

func TestANameIsCutBetweenItsWords(t *testing.T) {
	names := []string{"acme-prod-euw1-orders-service-events-dlq", "acme-prod-euw1-email-service-updates-dlq"}
	if got, want := (Line{Plain(names[0])}).clipApart(31, names).String(), "acme-prod…orders…events-dlq"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALongTitleLeavesRoomForTheCounts(t *testing.T) {
	table := deepestFirst(new(bool), item{"a", 1})
	table.SetFilter("a")
	line := Headline(table.Heading("Messages of prod/acme-prod-euw1-orders-service-events-dlq", 60), Line{Plain("looked 1s ago")}, 80).String()
	if !strings.HasPrefix(line, " Messages of …") || !strings.HasSuffix(line, "-orders-service-events-dlq (60)  /a  1 match looked 1s ago") {
		t.Errorf("the heading is %q", line)
	}
}

func TestTwelveCutNamesAreNeverAlike(t *testing.T) {
	name := rapid.Custom(func(t *rapid.T) string {
		var words []string
		for _, choices := range []string{"acme emca", "prod test", "euw1 euw2", "orders offers 漢字漢字", "service", "events audits", "dlq dlq2"} {
			words = append(words, rapid.SampledFrom(strings.Fields(choices)).Draw(t, "word"))
		}
		return strings.Join(words, "-")
	})
	rapid.Check(t, func(t *rapid.T) {
		all, width := rapid.SliceOfNDistinct(name, 2, 12, rapid.ID).Draw(t, "names"), rapid.IntRange(20, 45).Draw(t, "width")
		var shown []string
		for _, name := range all {
			cut := Line{Plain(name)}.clipApart(width, all)
			if cut.Width() > width || slices.Contains(shown, cut.String()) {
				t.Fatalf("at %d cells %s is %q, beside %q", width, name, cut, shown)
			}
			shown = append(shown, cut.String())
		}
	})
}

func TestDrawingReadsOnlyTheRowsInSight(t *testing.T) {
	cellsRead := func(rows int) (count int) {
		columns := slices.Clone(namedColumns)
		columns[0].Text = func(i *item) string { count++; return i.name }
		items := make([]item, rows)
		for i := range items {
			items[i] = item{"acme-prod-euw1-" + Grouped(i) + "-service-events-dlq", int64(i % 7)}
		}
		table := NewTable(columns, func(i *item) string { count++; return i.name })
		table.Busy = func() bool { return false }
		table.Restore(Arrangement{Sort: "DEPTH"})
		table.Replace(items)
		count = 0
		table.move(30)
		table.Draw(30, 20)
		return count
	}
	if few, many := cellsRead(100), cellsRead(100_000); few != many {
		t.Errorf("a frame reads %d cells of 100 rows and %d of 100,000", few, many)
	}
}

func TestAFilterGivesBackTheRoomOfTheRowsThatItHides(t *testing.T) {
	table := deepestFirst(new(bool), item{strings.Repeat("long", 8), 2}, item{"short", 1})
	titles := func() string { return table.Draw(40, 10)[0].String() }
	if before := titles(); strings.Contains(before, "EXTRA") {
		t.Fatalf("there was room already: %q", before)
	}
	table.SetFilter("short")
	if after := titles(); !strings.Contains(after, "EXTRA") {
		t.Errorf("the titles are %q", after)
	}
}
