package ui

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"qdesk/themes"
)

var testKeys = map[string]tea.KeyPressMsg{
	"left": {Code: tea.KeyLeft}, "right": {Code: tea.KeyRight}, "up": {Code: tea.KeyUp}, "down": {Code: tea.KeyDown},
	"home": {Code: tea.KeyHome}, "end": {Code: tea.KeyEnd}, "pgup": {Code: tea.KeyPgUp}, "pgdown": {Code: tea.KeyPgDown},
	"backspace": {Code: tea.KeyBackspace}, "delete": {Code: tea.KeyDelete}, "X": {Code: 'X', Text: "X"},
	"alt+b": {Code: 'b', Mod: tea.ModAlt}, "alt+f": {Code: 'f', Mod: tea.ModAlt}, "ctrl+j": {Code: 'j', Mod: tea.ModCtrl},
	"ctrl+w": {Code: 'w', Mod: tea.ModCtrl}, "ctrl+u": {Code: 'u', Mod: tea.ModCtrl}, "ctrl+k": {Code: 'k', Mod: tea.ModCtrl},
}

func pressAll(form *Form, keys string) {
	for name := range strings.FieldsSeq(keys) {
		form.press(nil, testKeys[name])
	}
}

func TestEditingChangesOnlyWhatTheKeysSay(t *testing.T) {
	long := strings.Repeat("漢\t", 1<<18)
	for _, c := range []struct{ text, keys, want string }{
		{"a\xff\x1b\ufffd\u009b\tb", "left left left backspace home delete", "\xff\x1b\u009b\tb"},
		{"one\r\ntwo", "up end X", "oneX\r\ntwo"},
		{"one\ntwo", "home backspace X", "oneXtwo"},
		{"one\ntwo\nthree", "up ctrl+u", "one\n\nthree"},
		{"one\r\ntwo", "up home right ctrl+k", "o\r\ntwo"},
		{"漢字漢\nab", "up X down ctrl+j", "漢字X漢\nab\n"},
		{"a\tbc\nde f", "ctrl+w alt+b alt+b X alt+f X", "a\tXbcX\nde "},
		{strings.Repeat("a\n", 12), "pgup pgup X pgdown X", "Xa\n" + strings.Repeat("a\n", 9) + "aX\na\n"},
		{long, "backspace home right X", "漢X" + long[len("漢"):len(long)-1]},
	} {
		form := NewForm("", []Field{{Value: c.text, Exact: true}}, nil)
		pressAll(form, c.keys)
		if got := form.Values()[0]; got != c.want {
			t.Errorf("%.40q after %s is %.40q, want %.40q", c.text, c.keys, got, c.want)
		}
	}
}

func TestArrowsLeaveABodyOnlyAtItsEnds(t *testing.T) {
	form := NewForm("", []Field{{Value: "a\nb", Exact: true}, {}}, nil)
	pressAll(form, "up down X down X")
	if got := form.Values(); got[0] != "a\nbX" || got[1] != "X" {
		t.Errorf("the fields hold %q", got)
	}
}

func TestOutsideTextInAFormIsKeptAndShownSafely(t *testing.T) {
	random, theme := rand.New(rand.NewPCG(1, 2)), themes.NoColour()
	pieces := []string{"a", " ", "漢", "\t", "\n", "\r", "\x00", "\x1b]0;", "\u009b", "\u202e", "\xff", "\ufffd"}
	moves := strings.Fields("left right up down home end pgup pgdown alt+b alt+f")
	for range 50 {
		text := ""
		for range random.IntN(200) {
			text += pieces[random.IntN(len(pieces))]
		}
		form := NewForm("", []Field{{Name: "queue", Value: text}, {Name: "body", Value: text, Exact: true}}, nil)
		for range 20 {
			pressAll(form, moves[random.IntN(len(moves))])
			width, height := 34+random.IntN(60), 8+random.IntN(20)
			lines := form.draw(width, height).lines
			painted := paint(&theme, lines, width)
			if len(lines) > height || strings.ContainsAny(painted, "\t\r\x00\u009b\u202e") || strings.Contains(painted, "\x1b]") {
				t.Fatalf("%q in %dx%d is drawn as %q", text, width, height, painted)
			}
		}
		if got := form.Values(); got[0] != text || got[1] != text {
			t.Fatalf("moving through %q made it %q", text, got)
		}
	}
}

func TestPasteIsFoundWhereverReadsDivideIt(t *testing.T) {
	const start, end, text = ansi.BracketedPasteStart, ansi.BracketedPasteEnd, "a\x1b[201\x1b"
	const input = "k" + start + text + end + start + end + "j"
	for at := range len(input) {
		pastes := make(chan string, 2)
		divided := io.MultiReader(strings.NewReader(input[:at]), strings.NewReader(input[at:]))
		keys, _ := io.ReadAll(&pasteReader{Reader: divided, pastes: pastes})
		if string(keys) != "k"+start+end+start+end+"j" || len(pastes) != 2 || <-pastes != text || <-pastes != "" {
			t.Errorf("divided at %d, the keys are %q, or a paste is wrong", at, keys)
		}
	}
}
