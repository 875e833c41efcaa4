package ui

import (
	"cmp"
	"slices"
	"strings"

	"qdesk/themes"
)

type helpScreen struct{ *Pager }

// ToggleHelp lists the keys of the screen being shown, and the prompt's commands.
func (s *Shell) ToggleHelp() {
	if _, open := s.Top().(helpScreen); open {
		s.Back()
		return
	}
	keys, commands := describeKeys(s.bindings()), s.Commands.Help()
	s.Push(helpScreen{NewPager("Help", func(width int) []Line {
		if width < 150 {
			return append(append(keys.Lines(width), nil), commands.Lines(width)...)
		}
		left, right := keys.Lines(width*2/5-2), commands.Lines(width*3/5)
		left = Fill(left, max(len(left), len(right)))
		for i, line := range right {
			left[i] = append(left[i].Fit(width*2/5), line...)
		}
		return left
	})})
}

func describeKeys(bindings []Binding) Document {
	var document Document
	for _, group := range []string{ActionGroup, viewGroup, moveGroup, generalGroup} {
		members := slices.DeleteFunc(slices.Clone(bindings), func(b Binding) bool {
			return cmp.Or(b.Group, viewGroup) != group
		})
		if len(members) > 0 {
			document.Section(group)
		}
		for _, binding := range members {
			keys := strings.Join(binding.Keys, " ")
			if binding.Unavailable != "" {
				document.Add(keys, themes.Muted, binding.Help+" (not now: "+binding.Unavailable+")")
			} else {
				document = append(document, Offer(keys, binding.Help))
			}
		}
	}
	return document
}
