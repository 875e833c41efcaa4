package views

import (
	"slices"
	"strings"

	"qdesk/admin/config"
	"qdesk/codec/spelling"
	"qdesk/themes"
)

// ownTheme is the prompt's name for the theme file of the settings.
const ownTheme = "custom"

func (c *console) themeNames() []string {
	names := slices.Clone(config.ThemeNames)
	if c.core.Settings().UI.Own != nil {
		names = append(names, ownTheme)
	}
	return names
}

// useTheme takes a built-in theme by its name, and the settings' own for any other.
func (c *console) useTheme(name string) {
	if own := c.core.Settings().UI.Own; own != nil && !slices.Contains(config.ThemeNames, name) {
		c.shell.SetScheme(themes.Own(own))
		return
	}
	c.shell.SetScheme(themes.Named(name))
}

func (c commands) setTheme(args []string) {
	name := strings.Join(args, " ")
	if !slices.Contains(c.themeNames(), name) {
		c.shell.Say(themes.Warn,
			capitalised(spelling.Hint(name, c.themeNames(), "the themes are: "+strings.Join(c.themeNames(), ", "))))
		return
	}
	c.useTheme(name)
	c.shell.Say(themes.Good, "The theme is "+name+" until this console ends")
}
