package e2e

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers lists the packages from the top down. A package belongs to its longest
// listed prefix, and may import its own layer and those below.
var layers = []string{
	".", "backend/ibmmq/native", "cli", "views", "ui", "themes",
	"admin/demo", "admin/supervisor", "admin/actions", "admin/watch", "admin", "admin/feed", "admin/flow", "admin/config", "admin/findings", "nodes", "messages", "admin/activity", "admin/audit",
	"backend/all", "backend/ibmmq", "backend/aws", "backend/nats", "backend/rv", "backend/backendtest", "backend", "codec", "durable",
}

func layerOf(pkg string) int {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if i := slices.Index(layers, pkg); i >= 0 {
			return i
		}
	}
	return 0
}

func isTestSupport(pkg string) bool { return strings.HasSuffix(pkg, "test") }

func TestImportsPointDown(t *testing.T) {
	checked := 0
	t.Chdir("..")
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		pkg := filepath.ToSlash(filepath.Dir(name))
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || isTestSupport(pkg) {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if problem := importProblem(pkg, imported); problem != "" {
				t.Errorf("%s imports %s, %s", name, imported, problem)
			}
			checked++
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

func importProblem(pkg, imported string) string {
	own, isOwn := strings.CutPrefix(imported, "qdesk/")
	isUI := strings.HasPrefix(imported, "charm.land/") || strings.HasPrefix(imported, "github.com/charmbracelet/")
	switch {
	case isOwn && isTestSupport(own):
		return "which is only for tests"
	case isOwn && layerOf(own) < layerOf(pkg):
		return "which is above it"
	case isUI && layerOf(pkg) > layerOf("themes"):
		return "a UI library"
	}
	return ""
}
