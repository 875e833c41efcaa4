package views

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

// subject follows a title, and says what the rows are of.
func (s *resultScreen) subject() (words string) {
	d, targets := s.invocation.request, s.invocation.plan.Targets
	switch {
	case s.invocation.isSearch():
		words = " " + cmp.Or(d.values(admin.Search)...)
	case len(d.values(admin.FromDump)) > 0:
		words = " of " + filepath.Base(d.values(admin.FromDump)[0])
	case len(targets) > 0 && targets[0].Object != "":
		words = " of " + targets[0].Context + "/" + targets[0].Object
	}
	return strings.TrimRight(words+" "+s.part, " ")
}

// freshness says when the rows were read, or how far the search for them has come.
func (inv *invocation) freshness() ui.Line {
	switch {
	case inv.ended && inv.isReceivingLook():
		return ui.Line{ui.Muted(" looked " + ui.Age(time.Since(inv.endedAt)) + " ago ")}
	case inv.ended:
		return ui.Line{ui.Muted(" as of " + clock(inv.endedAt) + " ")}
	case inv.isSearch() && inv.progress.Total > 0:
		return ui.Line{
			ui.Text(themes.Accent, " searched "+ui.Grouped(inv.progress.Done)+" of "+ui.Grouped(inv.progress.Total)+" "),
		}
	case inv.isSearch():
		return ui.Line{ui.Text(themes.Accent, " searching ")}
	}
	return nil
}

func (s *resultScreen) heading(width int) ui.Line {
	state := s.Position()
	if marked := len(s.markedRows()); marked > 0 {
		state = append(ui.Line{ui.Text(themes.Accent, " "+ui.Grouped(marked)+" marked ")}, state...)
	}
	if s.shape == admin.Stream && !s.invocation.ended {
		state = append(s.StreamState(), ui.Space(1))
	} else {
		state = append(state, s.invocation.freshness()...)
	}
	return ui.Headline(s.Heading(s.title+s.subject(), s.Len()), state, width)
}

// caveats stay above an invocation's rows, and above any part of them.
func (inv *invocation) caveats(width int) []ui.Line {
	const most = 3
	var lines []ui.Line
	if inv.shortfall != nil && !inv.foundNothing() {
		label := "Partial: "
		// Messages that end in an error are only some. A report, such as that of context test, is whole.
		if inv.screen.kind != admin.OnMessage && backend.KindOf(inv.shortfall) != backend.Partial {
			label = ""
		}
		why := inv.shortfall
		if errors.Is(why, kit.ErrListFull) {
			why = kit.ErrListFull // without the message that did not fit
		}
		lines = ui.Wrap(themes.Bad, label+sentence(why), width-2)
		lines = ui.First(lines, most)
	}
	if inv.note != "" && (inv.ended || inv.screen.Len() > 0) {
		note := ui.Wrap(themes.Warn, capitalised(inv.note), width-2)
		lines = append(lines, ui.First(note, most)...)
	}
	if len(inv.skipped) > 0 {
		lines = append(lines, summariseSkips(inv.skipped, width-2)...)
	}
	if inv.outdated != "" {
		lines = append(lines, ui.Line{ui.Text(themes.Warn, inv.outdated)})
	}
	return ui.Indent(lines, 1)
}

// caveats are the invocation's, and the misses of its searches.
func (s *resultScreen) caveats(width int, moreMisses ...string) []ui.Line {
	const most = 2
	lines := s.invocation.caveats(width)
	for _, miss := range slices.Concat(s.misses, s.jq.misses(), moreMisses) {
		text := ui.Wrap(themes.Warn, capitalised(miss), width-2)
		lines = append(lines, ui.Indent(ui.First(text, most), 1)...)
	}
	return lines
}

func (s *resultScreen) Draw(width, height int) []ui.Line {
	s.takeReadings()
	defer s.readJQ() // by then it is known which rows are in sight
	draw := func(height int) []ui.Line {
		head := slices.Concat([]ui.Line{s.heading(width)}, causeLines(s.cause, width), s.caveats(width))
		pane := s.drawMessage(width, height-len(head))
		room := height - len(head) - len(pane)
		return slices.Concat(head, ui.Fill(drawRows(s.Table, width, room, s.whyEmpty), room), pane)
	}
	if (s.kind == admin.OnMessage || s.invocation.request.action.Follows) && height < activityHeight ||
		s.invocation.console.offline {
		return draw(height)
	}
	return s.invocation.console.log.under(width, height, draw)
}

func (s *resultScreen) whyEmpty() ui.Document {
	switch {
	case s.invocation.foundNothing():
		return ui.Document{{Text: capitalised(sentence(s.invocation.shortfall)) + "."}}
	case s.invocation.isSearch() && !s.invocation.ended && s.whole == nil:
		return ui.Document{{Text: "Messages appear here as they are found; esc stops.", Tone: themes.Muted}}
	case s.whole != nil, s.received > 0, s.invocation.shortfall != nil:
		return ui.Document{{Text: "Nothing to show."}}
	case s.kind == admin.OnTrash:
		return ui.Document{{Text: "The trash is empty."}}
	case s.invocation.ended:
		return ui.Document{{Text: "No " + strings.ToLower(s.title) + "."}}
	}
	return ui.Document{
		{Text: capitalised(s.invocation.note)}, {Text: "Messages appear here as they come; esc stops.", Tone: themes.Muted},
	}
}
