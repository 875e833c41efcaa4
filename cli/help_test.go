package cli

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/backend/all"
)

func TestHelpFitsAndIsGrouped(t *testing.T) {
	const longList = 7
	for commands := []*cobra.Command{commandTree(actions.Table(all.Drivers()))}; len(commands) > 0; commands = commands[1:] {
		path, help := commands[0].CommandPath(), HelpOf(commands[0])
		commands = append(commands, commands[0].Commands()...)
		for line := range strings.Lines(runLocally(t, strings.TrimPrefix(path, "qdesk")+" --help", 0, "Usage:\n  "+path)) {
			isExample := slices.Contains(help.Examples, strings.TrimSpace(line))
			if ansi.StringWidth(line) > helpWidth && !isExample || strings.Contains(line, "true|false") {
				t.Errorf("%s --help has the line %s", path, line)
			}
		}
		for _, group := range help.Groups {
			if group.Title == admin.HelpGroup(0).Title() && (len(help.Groups) > 1 || len(group.Commands) > longList) {
				t.Errorf("%s: these need a Group: %v", path, group.Commands)
			}
		}
	}
	runLocally(t, "--help", 0, "\nSee what is going on:\n  check ")
	runLocally(t, "queue --help", 0, "\nSee what is going on:\n  list ")
	runLocally(t, "queue inhibit --help", 0, "--put=false allows them again")
}

// flagOf returns the parameter that a flag gives.
func flagOf(action *admin.Action, flag string) (admin.Param, bool) {
	i := slices.IndexFunc(action.Params, func(p admin.Param) bool { return p.Flag == flag || p.Name == flag && !p.Positional })
	if i < 0 {
		return admin.Param{}, false
	}
	return action.Params[i], true
}

func TestTheSameThingHasTheSameFlag(t *testing.T) {
	// Each of these is a word of two vendors, or of a vendor and ours.
	twoMeanings := []string{"encoding", "for", "service", "user", "subject", "as", "count", "file"}
	types := map[string]admin.ParamType{}
	for _, action := range actions.Table(all.Drivers()) {
		for _, param := range action.Params {
			want := ""
			switch {
			case param.Role == admin.RowID && strings.HasPrefix(action.Command, "queue "):
				want = "id"
			case param.Role == admin.MoveTo, param.Role == admin.RedriveTo, param.Name == "destination":
				want = "to"
			}
			if found, _ := flagOf(action, want); want != "" && found.Name != param.Name {
				t.Errorf("%s: %s should be given by --%s", action.Command, param.Display(), want)
			}
			if param.Positional || slices.Contains(twoMeanings, param.Name) {
				continue
			}
			if earlier, seen := types[param.Name]; seen && earlier != param.Type && param.Name != "grep" {
				t.Errorf("%s: %s takes another kind of value in other commands", action.Command, param.Display())
			}
			types[param.Name] = param.Type
		}
	}
}

// A hint such as "qdesk queue redrive DLQ --to Q" must name a command, and only flags that it has.
func TestTextsNameCommandsThatExist(t *testing.T) {
	root := commandTree(actions.Table(all.Drivers()))
	var nounNames []string
	for name := range nouns {
		nounNames = append(nounNames, name)
	}
	mention := regexp.MustCompile("(?:qdesk |`)(" + strings.Join(nounNames, "|") + `) ([a-z][a-z-]+)((?: (?:[A-Z%][^ ;,]*|--?[a-z][a-z-]*))*)`)
	mentions := 0
	check(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		for _, text := range stringsIn(t, path) {
			for _, match := range mention.FindAllStringSubmatch(text, -1) {
				mentions++
				command, rest, _ := root.Find(match[1:3])
				if len(rest) > 0 {
					t.Errorf("%s: there is no %s %s", path, match[1], match[2])
				}
				for _, word := range strings.Fields(match[3]) {
					if flag, is := strings.CutPrefix(word, "--"); is && flag != "help" && command.Flag(flag) == nil {
						t.Errorf("%s: %s has no %s", path, command.CommandPath(), word)
					}
				}
			}
		}
		return nil
	}))
	if mentions == 0 {
		t.Error("no text names a command")
	}
}

func stringsIn(t *testing.T, path string) (texts []string) {
	source, err := os.ReadFile(path)
	check(t, err)
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
	for {
		switch _, kind, text := s.Scan(); kind {
		case token.EOF:
			return texts
		case token.STRING:
			texts = append(texts, text[1:len(text)-1])
		}
	}
}
