package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"qdesk/backend/backendtest"
)

var testRelease = release{"v1.2.3", "2027-01-02"}

func TestEveryCommandHasAPageAndEveryShellItsCompletion(t *testing.T) {
	folder := t.TempDir()
	backendtest.Must(t, write(folder, testRelease))
	for name, want := range map[string]string{
		"man/man1/qdesk.1":                       `\fBqdesk\-queue\fR(1)`,
		"man/man1/qdesk-queue.1":                 ".SH REPAIR",
		"man/man1/qdesk-queue-delete-messages.1": `\fB\-\-id TEXT\fR`,
		"bash-completion/completions/qdesk":      "-F __start_qdesk qdesk",
		"zsh/vendor-completions/_qdesk":          "#compdef qdesk",
		"fish/vendor_completions.d/qdesk.fish":   "complete -c qdesk",
	} {
		if text, err := os.ReadFile(filepath.Join(folder, name)); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s: %v", name, want, err)
		}
	}
}

func TestHelpTextIsNeverMarkup(t *testing.T) {
	const text = `.so C:\new 'é' "-x"`
	command := &cobra.Command{Use: "x", Short: text, Long: text + "\n'br", Example: text}
	command.Flags().String("flag", "", "one\n"+text)
	page := manPage(command, testRelease)
	if want := `\&.so C:\enew \(aq\[u00E9]\(aq \(dq\-x\(dq`; strings.Count(page, want) != 3 {
		t.Errorf("want %s three times in:\n%s", want, page)
	}
	ours := regexp.MustCompile(`^\.(TH|SH|TP|PP|nh|ad|nf|fi)\b`)
	for line := range strings.Lines(page) {
		if strings.ContainsAny(line[:1], ".'") && !ours.MatchString(line) {
			t.Errorf("roff would obey %q", line)
		}
	}
}
