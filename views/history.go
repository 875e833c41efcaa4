package views

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/durable"
	"qdesk/ui"
)

const historyVersion = 1

// historyFile is the prompt's lines as they are kept between local runs, oldest first.
type historyFile struct {
	Version int      `json:"version"`
	Lines   []string `json:"lines"`
}

func readHistory(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var file historyFile
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s is damaged; remove it: %w", path, err)
	}
	if file.Version > historyVersion {
		return nil, fmt.Errorf("%s is in format %d, and this qdesk reads up to %d", path, file.Version, historyVersion)
	}
	return file.Lines, nil
}

// addToHistory reads the file again, since another console may have ended meanwhile.
func addToHistory(path string, added []string) error {
	if len(added) == 0 {
		return nil
	}
	lines, err := readHistory(path)
	if err != nil {
		return err
	}
	for _, line := range added {
		lines = ui.Remember(lines, line)
	}
	data, err := json.Marshal(historyFile{historyVersion, lines})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return durable.Replace(path, data)
}

// credentials finds a password by its name, or a login inside an address.
var credentials = regexp.MustCompile(`(?i)passw|secret|token|://[^/\s]*@`)

// remember notes a line for later runs. Only one that was understood gets here: a mistyped line could hold anything.
func (c *console) remember(line string) {
	if !c.caller.Remote && !credentials.MatchString(line) && !backend.SecretKeyword.MatchString(line) {
		c.history = ui.Remember(c.history, line)
	}
}

// holdsContent reports whether the draft has part of a message, a search for one, a program or a secret.
func (d requestDraft) holdsContent() bool {
	return slices.ContainsFunc(d.action.Params, func(p admin.Param) bool {
		return d.args.Has(p.Name) && (p.IsPrivate() || p.Type == admin.Program || p.Role == admin.Search)
	})
}
