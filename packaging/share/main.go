// Command share writes what a package installs under /usr/share and the commands give:
// a man page for each command, and the shells' completions, at Debian's paths.
package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"qdesk/admin/actions"
	"qdesk/backend/all"
	"qdesk/cli"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: share FOLDER VERSION YYYY-MM-DD")
	}
	if err := write(os.Args[1], release{version: os.Args[2], date: os.Args[3]}); err != nil {
		log.Fatal(err)
	}
}

func write(folder string, of release) error {
	root := cli.Commands(actions.Table(all.Drivers()))
	var bash, zsh, fish bytes.Buffer
	err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh),
		root.GenFishCompletion(&fish, true))
	if err != nil {
		return err
	}
	files := map[string]string{
		"bash-completion/completions/qdesk":    bash.String(),
		"zsh/vendor-completions/_qdesk":        zsh.String(),
		"fish/vendor_completions.d/qdesk.fish": fish.String(),
	}
	for commands := []*cobra.Command{root}; len(commands) > 0; commands = commands[1:] {
		commands = append(commands, listed(commands[0])...)
		files["man/man1/"+pageName(commands[0])+".1"] = manPage(commands[0], of)
	}
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
}
