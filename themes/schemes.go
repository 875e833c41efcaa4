package themes

import (
	"image/color"

	"qdesk/admin/config"
)

// Scheme is a theme for each background that a terminal may turn out to have.
type Scheme struct {
	// Unknown serves until the terminal tells its background.
	Unknown, OnDark, OnLight Theme
}

func everywhere(palette Palette) Scheme {
	theme := New(palette)
	return Scheme{theme, theme, theme}
}

// Named returns one of [config.ThemeNames]. Any other name follows the background, as auto does.
func Named(name string) Scheme {
	switch name {
	case "dark":
		return everywhere(dark())
	case "light":
		return everywhere(light())
	case "high-contrast":
		return Scheme{NoColour(), New(brightOnDark()), New(deepOnLight())}
	}
	return Scheme{New(neutral()), New(dark()), New(light())}
}

// The high-contrast palettes mute nothing, and reverse the selected row.
func brightOnDark() Palette {
	return Palette{Accent: xterm(51), Good: xterm(118), Warn: xterm(226), Bad: xterm(217)}
}

func deepOnLight() Palette {
	return Palette{Accent: xterm(18), Good: xterm(22), Warn: xterm(53), Bad: xterm(88)}
}

// Own returns the scheme of a user's file.
func Own(file *config.ThemeFile) Scheme {
	colour := func(c config.Colour) color.Color {
		if c.Index != nil {
			return xterm(*c.Index)
		}
		return c.Mix
	}
	return everywhere(Palette{
		Muted: colour(file.Muted), Accent: colour(file.Accent), Good: colour(file.Good),
		Warn: colour(file.Warn), Bad: colour(file.Bad), Selection: colour(file.Selection),
	})
}
