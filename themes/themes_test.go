package themes

import (
	"image/color"
	"math"
	"testing"
)

// contrast is the WCAG ratio of two colours.
func contrast(a, b color.Color) float64 {
	luminance := func(c color.Color) float64 {
		linear := func(channel uint32) float64 {
			v := float64(channel) / 0xffff
			if v <= 0.04045 {
				return v / 12.92
			}
			return math.Pow((v+0.055)/1.055, 2.4)
		}
		r, g, b, _ := c.RGBA()
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))
}

func TestColoursReadOnTheirBackgrounds(t *testing.T) {
	for name, c := range map[string]struct {
		palette    Palette
		background color.Color
		least      float64
	}{
		"neutral on black": {neutral(), color.Black, 3}, "neutral on white": {neutral(), color.White, 3},
		"dark": {dark(), color.Black, 4.5}, "dark, selected": {dark(), dark().Selection, 3},
		"light": {light(), color.White, 4.5}, "light, selected": {light(), light().Selection, 3},
	} {
		for _, colour := range []color.Color{c.palette.Muted, c.palette.Accent, c.palette.Good, c.palette.Warn, c.palette.Bad} {
			if got := contrast(colour, c.background); got < c.least {
				t.Errorf("%s: colour %v has a contrast of %.1f, want %.1f", name, colour, got, c.least)
			}
		}
	}
}

func TestHighContrastIsHigh(t *testing.T) {
	for background, palette := range map[color.Color]Palette{color.Black: brightOnDark(), color.White: deepOnLight()} {
		for _, colour := range []color.Color{palette.Accent, palette.Good, palette.Warn, palette.Bad} {
			if got := contrast(colour, background); got < 7 {
				t.Errorf("colour %v has a contrast of %.1f on %v, want 7", colour, got, background)
			}
		}
	}
}
