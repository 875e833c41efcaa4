package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend/nats/engine"
)

// A command stands on a line of a code block, or between backquotes.
var runbookCommand = regexp.MustCompile("(?m)^ *qdesk (.+)$|`qdesk ([^`]+)`")

// TestRunbooks works each section of docs/runbooks.md with the page's own commands, and fails if it leaves one out.
func TestRunbooks(t *testing.T) {
	t.Parallel()
	incidents := map[string]func(*runbook){
		"Runbooks":                             func(*runbook) {},
		"A dead-letter queue is filling":       (*runbook).deadLetters,
		"Where is my message?":                 (*runbook).lostMessage,
		"A ledger is growing":                  (*runbook).growingLedger,
		"An MQ queue is full":                  (*runbook).fullQueue,
		"MQ dead letters without IBM's client": (*runbook).deadLettersByFile,
	}
	page := strings.ReplaceAll(string(got(os.ReadFile("../docs/runbooks.md"))), "\r", "")
	sections := regexp.MustCompile("(?m)^##? ").Split(strings.ReplaceAll(page, "\\\n", ""), -1)[1:]
	if len(sections) != len(incidents) {
		t.Errorf("the page has %d sections, and the test %d", len(sections), len(incidents))
	}
	for _, section := range sections {
		title, text, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			work, known := incidents[title]
			if !known {
				t.Fatal("no test works this runbook")
			}
			r := &runbook{T: t, home: t.TempDir()}
			t.Cleanup(func() {
				stopNodes(config.InHome(r.home))
				_ = engine.Stop(config.InHome(r.home).Engine())
			})
			for _, match := range runbookCommand.FindAllStringSubmatch(text, -1) {
				r.left = append(r.left, match[1]+match[2])
			}
			work(r)
			for _, line := range r.left {
				t.Errorf("never ran qdesk %s", line)
			}
		})
	}
}

// runbook is one section of the page, and the folder in which it is worked.
type runbook struct {
	*testing.T
	home string
	// left are the section's commands that have not been run.
	left []string
}

// step takes the first command left that starts so.
func (r *runbook) step(start string) string {
	r.Helper()
	i := slices.IndexFunc(r.left, func(line string) bool { return strings.HasPrefix(line, start) })
	if i < 0 {
		r.Fatalf("the runbook has no further qdesk %s", start)
	}
	line := r.left[i]
	r.left = slices.Delete(r.left, i, i+1)
	return line
}

// withID fills the page's placeholder.
func withID(line, id string) string { return regexp.MustCompile(`\bID\b`).ReplaceAllString(line, id) }

func (r *runbook) write(name, content string) {
	must(r, os.WriteFile(filepath.Join(r.home, name), []byte(content), 0o700))
}

func (r *runbook) read(name string) string {
	return string(got(os.ReadFile(filepath.Join(r.home, name))))
}

func (r *runbook) command(line string) *exec.Cmd {
	command := commandIn(r.home, "qdesk", got(admin.SplitWords(line))...)
	command.Dir = r.home
	command.Env = append(command.Env, "PATH="+r.home+string(os.PathListSeparator)+os.Getenv("PATH"))
	return command
}

// exits runs a line, and returns what it printed, which must match every pattern.
func (r *runbook) exits(code int, line string, patterns ...string) string {
	r.Helper()
	command := r.command(line)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		r.Fatalf("qdesk %s: %v, want exit code %d\n%s", line, err, code, output)
	}
	for _, pattern := range patterns {
		r.match(string(output), pattern)
	}
	return string(output)
}

func (r *runbook) run(line string, patterns ...string) string {
	r.Helper()
	return r.exits(0, line, patterns...)
}

// confirm runs a line that must ask first.
func (r *runbook) confirm(line string, patterns ...string) {
	r.Helper()
	r.exits(4, line, "--yes")
	r.run(line+" --yes", patterns...)
}

// match returns the pattern's last group, or all that it matches.
func (r *runbook) match(text, pattern string) string {
	r.Helper()
	groups := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(text)
	if groups == nil {
		r.Fatalf("%s is not in:\n%s", pattern, text)
	}
	return groups[len(groups)-1]
}

// count expects so many of the texts to hold the part.
func (r *runbook) count(want int, texts []string, part string) {
	r.Helper()
	lacks := func(text string) bool { return !strings.Contains(text, part) }
	if n := len(slices.DeleteFunc(slices.Clone(texts), lacks)); n != want {
		r.Fatalf("%d hold %q, want %d:\n%s", n, part, want, strings.Join(texts, "\n"))
	}
}
