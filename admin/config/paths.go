package config

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"qdesk/backend"
)

// Paths say where qdesk keeps things.
type Paths struct {
	// Settings is the settings file, which need not exist unless Named.
	Settings string
	// Named is set when the operator chose the file.
	Named bool
	// State is the private folder of the engine's store and the audit file.
	State string
}

// InHome puts everything in one folder.
func InHome(home string) Paths {
	return Paths{Settings: filepath.Join(home, "config.yaml"), State: home}
}

// FindPaths follows the --config flag, then QDESK_CONFIG and QDESK_HOME, then the platform's folders.
func FindPaths(configFlag string) (Paths, error) {
	paths, err := defaultPaths()
	if err != nil {
		return Paths{}, backend.Errorf(backend.Invalid, "find a folder for qdesk: %w", err).WithHint("set QDESK_HOME")
	}
	if named := cmp.Or(configFlag, os.Getenv("QDESK_CONFIG")); named != "" {
		paths.Named = true
		paths.Settings, err = filepath.Abs(ExpandHome(named))
	}
	return paths, err
}

func defaultPaths() (Paths, error) {
	if home := os.Getenv("QDESK_HOME"); home != "" {
		home, err := filepath.Abs(ExpandHome(home))
		return InHome(home), err
	}
	configDir, err := os.UserConfigDir()
	if err != nil {
		return Paths{}, err
	}
	paths := InHome(filepath.Join(configDir, "qdesk"))
	switch runtime.GOOS {
	case "darwin":
	case "windows":
		// The config folder roams between machines, which a store must not.
		paths.State = filepath.Join(cmp.Or(os.Getenv("LocalAppData"), configDir), "qdesk")
	default:
		paths.State = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), ExpandHome("~/.local/state")), "qdesk")
	}
	return paths, nil
}

// Engine is the folder of the embedded engine.
func (p Paths) Engine() string { return filepath.Join(p.State, "engine") }

// Audit is the audit file.
func (p Paths) Audit() string { return filepath.Join(p.State, "audit.jsonl") }

// History is the file of the console's prompt lines.
func (p Paths) History() string { return filepath.Join(p.State, "history.json") }

// Views is the file of the filter, order and columns of the console's views.
func (p Paths) Views() string { return filepath.Join(p.State, "views.json") }

// Trash is the folder of the trash.
func (p Paths) Trash() string { return filepath.Join(p.State, "trash") }

// Loads is the folder that says how far unfinished loads have come.
func (p Paths) Loads() string { return filepath.Join(p.State, "loads") }

// NodeLogs is the folder of what nodes and their programs print.
func (p Paths) NodeLogs() string { return filepath.Join(p.State, "nodes") }

// Sessions is the folder of the logins that one-time codes have opened.
func (p Paths) Sessions() string { return filepath.Join(p.State, "sessions") }

// Readings is the folder of what the last check saw of each context.
func (p Paths) Readings() string { return filepath.Join(p.State, "readings") }

// Mutes is the file of the muted findings.
func (p Paths) Mutes() string { return filepath.Join(p.State, "mutes.json") }

// Watched is the file that says when findings were being logged.
func (p Paths) Watched() string { return filepath.Join(p.State, "watched.json") }

// Alerts is the folder of the webhooks' outboxes.
func (p Paths) Alerts() string { return filepath.Join(p.State, "alerts") }

func (p Paths) defaults() string { return filepath.Join(p.State, "default-context.json") }

// ExpandHome replaces a leading ~ as a shell would have.
func ExpandHome(path string) string {
	rest, found := strings.CutPrefix(path, "~")
	if !found || (rest != "" && !os.IsPathSeparator(rest[0])) {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return home + rest
}
