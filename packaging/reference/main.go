// Command reference writes the reference pages into a folder. `make docs` runs
// it from the root of the checkout, where it reads the settings' doc comments.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"qdesk/admin/actions"
	"qdesk/backend/all"
	"qdesk/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reference FOLDER")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(folder string) error {
	drivers := all.Drivers()
	table := actions.Table(drivers)
	settings, err := settingsPage(drivers)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	pages := map[string]*page{
		"commands.md": commandsPage(cli.Commands(table)), "keys.md": keysPage(table), "settings.md": settings,
	}
	for name, p := range pages {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(p.String()), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// page is a Markdown document.
type page struct{ strings.Builder }

func newPage(title, introduction string) *page {
	p := &page{}
	p.WriteString("<!-- Written by `make docs` from the code. Do not edit. -->\n")
	p.block("# " + title)
	p.block(introduction)
	return p
}

func (p *page) block(text string) { p.WriteString("\n" + text + "\n") }

func (p *page) table(headings []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.WriteString("\n")
	p.row(headings)
	p.WriteString(strings.Repeat("|---", len(headings)) + "|\n")
	for _, cells := range rows {
		p.row(cells)
	}
}

func (p *page) row(cells []string) {
	for _, cell := range cells {
		fmt.Fprintf(p, "| %s ", strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`))
	}
	p.WriteString("|\n")
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

// prose keeps help text from being read as markup.
var prose = strings.NewReplacer("<", `\<`, "*", `\*`).Replace
