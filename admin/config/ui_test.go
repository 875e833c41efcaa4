package config_test

import (
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/admin/config"
)

func parseTheme(t *testing.T, name, content string) (*config.Settings, error) {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "mine.yaml"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Parse(strings.NewReader("ui:\n  theme: "+name), config.InHome(home), nil)
}

func TestThemeFileIsReadWithTheSettings(t *testing.T) {
	settings, err := parseTheme(t, "mine.yaml", "\ufeffaccent: 75\r\n\r\nbad: \"#ff0080\"\r\n")
	if err != nil {
		t.Fatal(err)
	}
	if own := settings.UI.Own; *own.Accent.Index != 75 || own.Bad.Mix != (color.RGBA{R: 0xff, B: 0x80, A: 0xff}) {
		t.Errorf("read %+v", own)
	}
}

func TestThemeMistakesNameTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"good: 1\nbad: 256": `mine.yaml:2: bad: "256" is not a colour`, "good: 1\nacent: 2": `mine.yaml:2: unknown key "acent"`,
		"bad: #ff0000": "mine.yaml:1: bad has no value", "version: 2": "mine.yaml:1: these settings are in format 2",
	} {
		if _, err := parseTheme(t, "mine.yaml", content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
	if _, err := parseTheme(t, "drak", ""); err == nil || !strings.Contains(err.Error(), "config.yaml:2: theme") {
		t.Errorf("an unknown theme gave %v", err)
	}
}
