package config

import (
	"fmt"
	"image/color"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// ThemeNames are the built-in themes. The first is the default.
var ThemeNames = []string{"auto", "dark", "light", "high-contrast"}

// UI is how the console looks, and which keys run its actions.
type UI struct {
	Place
	// Theme is auto, dark, light, high-contrast, or the path of a theme file.
	// Default: `auto`
	Theme string `yaml:"theme"`
	// Keys gives actions other keys, by their commands.
	Keys map[string]string `yaml:"keys"`
	// ASCII draws lines and marks without Unicode.
	ASCII bool `yaml:"ascii"`
	// Own is the content of the file that Theme names, or nil.
	Own *ThemeFile `yaml:"-"`
}

// ThemeFile is a user's own colours. One that is left out is the terminal's own.
type ThemeFile struct {
	Version   int    `yaml:"version"`
	Muted     Colour `yaml:"muted"`
	Accent    Colour `yaml:"accent"`
	Good      Colour `yaml:"good"`
	Warn      Colour `yaml:"warn"`
	Bad       Colour `yaml:"bad"`
	Selection Colour `yaml:"selection"`
}

// Colour is one of the terminal's 256, or a mix. At most one field is set.
type Colour struct {
	Index *uint8
	Mix   color.Color
}

// UnmarshalText reads 0 to 255, or #rrggbb.
func (c *Colour) UnmarshalText(text []byte) error {
	if n, err := strconv.ParseUint(string(text), 10, 8); err == nil {
		c.Index = new(uint8(n))
		return nil
	}
	digits, isMix := strings.CutPrefix(string(text), "#")
	n, err := strconv.ParseUint(digits, 16, 24)
	if err != nil || !isMix || len(digits) != 6 {
		return fmt.Errorf("%q is not a colour: give 0 to 255, or \"#rrggbb\"", text)
	}
	c.Mix = color.RGBA{R: uint8(n >> 16), G: uint8(n >> 8), B: uint8(n), A: 0xff}
	return nil
}

// readTheme reads the theme file along with the settings, so that no console ever opens it.
func (d *decoder) readTheme(ui *UI, top []entry) error {
	if ui.Theme == "" || slices.Contains(ThemeNames, ui.Theme) {
		return nil
	}
	section, _ := find(top, "ui")
	keys, err := d.entries("ui", section.value)
	if err != nil {
		return err
	}
	path := d.path(ui.Theme)
	file, err := os.Open(path)
	if err != nil {
		key, _ := find(keys, "theme")
		return d.errorAt(key.at, "theme: %w", err).
			WithHint("give a theme file, or one of: %s", strings.Join(ThemeNames, ", "))
	}
	defer file.Close()
	ui.Own, err = newDecoder(path).decodeTheme(file)
	return err
}

func (d *decoder) decodeTheme(file *os.File) (*ThemeFile, error) {
	root, entries, err := d.document("a theme", file)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if isNull(e.value) {
			return nil, d.errorAt(e.at, "%s has no value", e.key).WithHint("put quotes around a colour that starts with #")
		}
	}
	theme := &ThemeFile{}
	return theme, d.decodeStructs(entry{"theme", root, root}, entries, reflect.ValueOf(theme).Elem())
}
