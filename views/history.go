package views

import (
	"regexp"
	"slices"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/ui"
)

const historyVersion = 1

// historyFile is the prompt's lines as they are kept between local runs, oldest first.
type historyFile struct {
	Version int      `json:"version"`
	Lines   []string `json:"lines"`
}

func readHistory(path string) ([]string, error) {
	file, err := readState[historyFile](path, historyVersion)
	return file.Lines, err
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
	return writeState(path, historyFile{historyVersion, lines})
}

// credentials finds a password by its name, or a login inside an address.
var credentials = regexp.MustCompile(`(?i)passw|secret|token|://[^/\s]*@`)

func mayHoldSecret(text string) bool {
	return credentials.MatchString(text) || backend.SecretKeyword.MatchString(text)
}

// remember notes a line for later runs. Only one that was understood gets here: a mistyped line could hold anything.
func (c *console) remember(line string) {
	if !c.caller.Remote && !mayHoldSecret(line) {
		c.history = ui.Remember(c.history, line)
	}
}

// holdsContent reports whether the draft has part of a message, a search for one, a program or a secret.
func (d requestDraft) holdsContent() bool {
	return slices.ContainsFunc(d.action.Params, func(p admin.Param) bool {
		return d.args.Has(p.Name) && (p.IsPrivate() || p.Type == admin.Program || p.Role == admin.Search)
	})
}
