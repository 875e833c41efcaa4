package cli

import (
	"os/exec"
	"strings"
	"testing"
)

func TestARemoteDryRunGivesWhatSSHTakes(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	check(t, h.core.Settings().Paths.SetDefaultContext(t.Context(), "prod"))
	h.expect("admin", "context use qm1", "", 4, "only on the server's own terminal")
	h.expect("admin", "queue create q", "", 0, "")
	plan := h.expect("admin", `queue put q "it's * ü" --dry-run`, "", 0, "")
	_, printed, _ := strings.Cut(plan, "after the server's name:\n")
	sent, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+printed).Output()
	check(t, err)
	h.expect("admin", string(sent), "", 0, "")
	if got := h.expect("admin", "queue get q -c local -o jsonl", "", 0, ""); !strings.Contains(got, `"body":"it's * ü"`) {
		t.Errorf("after %s the local queue has %s", sent, got)
	}
}

func TestADryRunNamesTheContextsOfANode(t *testing.T) {
	t.Parallel()
	if plan := newHost(t).expect("admin", "node start out --dry-run", "", 0, ""); !strings.Contains(plan, "\nContext: local\n") {
		t.Errorf("the plan is %s", plan)
	}
}
