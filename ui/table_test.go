package ui

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"qdesk/themes"
)

type item struct {
	name  string
	depth int64
}

var itemColumns = []Column[item]{
	{Title: "NAME", Shrink: 10, Text: func(i *item) string { return i.name }},
	{Title: "DEPTH", Text: func(i *item) string { return Grouped(i.depth) }, Number: func(i *item) int64 { return i.depth }},
	{Title: "EXTRA", Priority: 1, Text: func(*item) string { return "optional" }},
}

func itemTable(items ...item) *Table[item] {
	table := NewTable(itemColumns, func(i *item) string { return i.name })
	table.Replace(items)
	return table
}

func names(table *Table[item]) string {
	var all []string
	for _, row := range table.Rows() {
		all = append(all, row.name)
	}
	return strings.Join(all, " ")
}

func TestFilter(t *testing.T) {
	table := itemTable(item{"ORDERS.NEW", 1}, item{"orders-dlq", 2}, item{"a(b", 3}, item{"arn:aws", 4})
	for filter, want := range map[string]string{
		"orders": "ORDERS.NEW orders-dlq", "orders !dlq": "ORDERS.NEW", "^a.*s$": "arn:aws", "(": "a(b",
		"depth:2": "orders-dlq", "2": "", "arn:a": "arn:aws", "! name:": "ORDERS.NEW orders-dlq a(b arn:aws",
	} {
		table.SetFilter(filter)
		if names(table) != want {
			t.Errorf("/%s keeps %q, want %q", filter, names(table), want)
		}
	}
}

func TestCursorStaysOnItsObject(t *testing.T) {
	table := itemTable(item{"a", 1}, item{"b", 2}, item{"c", 3})
	table.Draw(80, 10)
	table.move(2)
	table.sortByNext()
	table.sortByNext()
	table.Replace([]item{{"new", 9}, {"a", 8}, {"c", 3}, {"b", 7}})
	if got := names(table); got != "new a b c" || table.Selected().name != "c" {
		t.Errorf("rows are %q with the cursor on %s", got, table.Selected().name)
	}
}

func TestNarrowTableShortensNamesThenDropsColumns(t *testing.T) {
	table := itemTable(item{"arn:aws:sqs:eu-west-1:orders", 1204})
	for width, want := range map[int]string{
		60: "▌arn:aws:sqs:eu-west-1:orders  1,204  optional",
		32: "▌arn:aw…orders  1,204  optional",
		22: "▌arn:aw…orders  1,204",
	} {
		if got := strings.TrimRight(table.Draw(width, 5)[1].String(), " "); got != want {
			t.Errorf("at %d cells: %q, want %q", width, got, want)
		}
	}
}

func TestStreamKeepsTheNewestAndCountsWhatItNeverShowed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 5
		table := NewStream(itemColumns, limit)
		table.SetFilter("1")
		var admitted, waiting []string
		next, dropped := 0, 0
		for _, count := range rapid.SliceOf(rapid.IntRange(-1, 12)).Draw(t, "batches") {
			if count < 0 {
				table.SetFollowing(!table.Following())
			}
			var rows []*item
			for range count {
				next++
				rows, waiting = append(rows, &item{name: strconv.Itoa(next)}), append(waiting, strconv.Itoa(next))
			}
			table.Append(rows, 0)
			if table.Following() {
				admitted, waiting = append(admitted, waiting...), nil
			}
			excess := max(len(waiting)-limit, 0)
			dropped, waiting = dropped+excess, waiting[excess:]
		}
		want := slices.DeleteFunc(admitted[max(len(admitted)-limit, 0):], func(name string) bool { return !strings.Contains(name, "1") })
		state := table.StreamState().String()
		if names(table) != strings.Join(want, " ") || dropped > 0 && !strings.HasPrefix(state, Grouped(dropped)+" dropped") {
			t.Fatalf("shows %q and %q, want %q and %d dropped", names(table), state, want, dropped)
		}
	})
}

func TestAnyTextFitsItsCellsExactly(t *testing.T) {
	theme := themes.NoColour()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("ab 漢字é\u0301\x1b\t\n\u202e"))).Draw(t, "text")
		width := rapid.IntRange(2, 30).Draw(t, "width")
		lines := append(Wrap(themes.Plain, text, width), Line{Plain(text)}.ClipMiddle(width))
		for _, line := range lines {
			painted := paint(&theme, []Line{line.Fit(width)}, width)
			if line.Width() > width || ansi.StringWidthWc(painted) != width || strings.ContainsAny(painted, "\x1b\t\n\u202e") {
				t.Fatalf("%q at %d cells gives %q", text, width, painted)
			}
		}
	})
}

func TestBatcherCountsWhatItDrops(t *testing.T) {
	batcher := &Batcher[int]{pending: window[*int]{limit: 2}}
	batcher.Add([]int{1, 2, 3}, 10)
	if items, dropped := batcher.take(); len(items) != 2 || *items[0] != 2 || dropped != 11 {
		t.Errorf("took %d items and %d dropped", len(items), dropped)
	}
}
