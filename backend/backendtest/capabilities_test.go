package backendtest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryOptionalInterfaceIsListed(t *testing.T) {
	// No driver chooses these: they are required, or are what a capability returns.
	listed := []string{"Settings", "Conn", "Claim", "Tail", "Ledger", "Listening", "NodeLease", "Gate"}
	for _, capability := range optional {
		listed = append(listed, capability.Name())
	}
	contract, _ := filepath.Glob("../*.go") // only a bad pattern fails
	store, _ := filepath.Glob("../store/*.go")
	declaration := regexp.MustCompile(`(?m)^(?:type |\t)([A-Z]\w*)(?:\[.*\])? +(?:= )?interface ?\{`)
	for _, file := range append(contract, store...) {
		source, err := os.ReadFile(file)
		Must(t, err)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			if i := slices.Index(listed, match[1]); i >= 0 {
				listed = slices.Delete(listed, i, i+1)
			} else if !strings.HasSuffix(file, "_test.go") {
				t.Errorf("%s declares %s: add it to optional, and name it in the drivers' tests", file, match[1])
			}
		}
	}
	if len(listed) > 0 {
		t.Errorf("found no declaration of %s", listed)
	}
}
