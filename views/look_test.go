package views

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"qdesk/admin/config"
)

func TestThemesChangeTheColours(t *testing.T) {
	t.Parallel()
	accent := uint8(201)
	own := &config.ThemeFile{Accent: config.Colour{Index: &accent}}
	console := newWorld(t, withUI(config.UI{Theme: "mine.yaml", Own: own})).open(standard)
	waitForOutput(console, "38;5;201")
	console.Command("theme light")
	waitForOutput(console, "38;5;241")
	console.Command("theme mine.yaml")
	console.WaitFor("The themes are: auto, dark, light, high-contrast, custom")
}

func TestASCIIByLocaleOrSetting(t *testing.T) {
	t.Parallel()
	for locale, settings := range map[string]config.UI{"LANG=C": {}, "LANG=en_GB.UTF-8": {ASCII: true}} {
		w := newWorld(t, withUI(settings))
		w.queue("orders", "a")
		console := w.open(standard, locale)
		console.WaitFor(">local")
		console.Press("X")
		console.WaitFor("+- queue purge - local/orders")
		if strings.ContainsFunc(console.Screen(), func(r rune) bool { return r > unicode.MaxASCII }) {
			t.Errorf("with %s the screen is not ASCII:\n%s", locale, console.Screen())
		}
	}
}

func TestWideModeShowsWhatWasCut(t *testing.T) {
	t.Parallel()
	name := strings.Repeat("long-", 13) + "name"
	console := newWorld(t, new(remote).hold(name).as("dev")).open(standard)
	console.WaitFor("…")
	console.Press("ctrl+w")
	console.WaitFor(name)
	console.Press(slices.Repeat([]string{"right"}, 8)...)
	console.WaitFor("DELAYED", "NOTE")
	console.WaitForMatch(`▌long-long-\S*…\S*-name `)
}
