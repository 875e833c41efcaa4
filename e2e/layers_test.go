package e2e

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// driverUsers are the files above backend that may import a driver.
var driverUsers = []string{
	"main.go", "packaging/reference/main.go", "packaging/share/main.go", // hand over the list of drivers
	"admin/config/config.go", "admin/config/engine.go", "admin/demo/demo.go", "cli/cli.go", // start the embedded engine
	"nodes/sink/factory.go", // JNDI describes a connection to IBM MQ
}

var driverPackage = regexp.MustCompile(`^qdesk/backend/(all|aws|ibmmq|nats|rv)(/|$)`)

// layers gives each package in the manual's table the number of its row.
type layers map[string]int

func readLayers(t *testing.T) layers {
	page, err := os.ReadFile("docs/architecture.md")
	must(t, err)
	table, _, _ := strings.Cut(string(page), "## The path of an action")
	found := layers{}
	for row, cell := range regexp.MustCompile("(?m)^\\| (`[^|]+`) \\|").FindAllStringSubmatch(table, -1) {
		for pkg := range strings.SplitSeq(strings.ReplaceAll(cell[1], "`", ""), ", ") {
			_, err := os.Stat(pkg)
			must(t, err)
			found[pkg] = row
		}
	}
	return found
}

// of returns the row of a package's longest listed prefix.
func (l layers) of(t *testing.T, name string) int {
	for pkg := name; pkg != "."; pkg = path.Dir(pkg) {
		if row, listed := l[pkg]; listed {
			return row
		}
	}
	t.Fatalf("docs/architecture.md does not list %s", name)
	return 0
}

func isTestSupport(pkg string) bool { return strings.HasSuffix(pkg, "test") }

func TestImportsPointDown(t *testing.T) {
	t.Chdir("..")
	rows := readLayers(t)
	var usingDrivers []string
	must(t, fs.WalkDir(os.DirFS("."), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || name[0] == '.' || isTestSupport(path.Dir(name)) {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		must(t, err)
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			own, isOwn := strings.CutPrefix(imported, "qdesk/")
			isUI := strings.HasPrefix(imported, "charm.land/") || strings.HasPrefix(imported, "github.com/charmbracelet/")
			switch {
			case isOwn && isTestSupport(own):
				t.Errorf("%s imports %s, which is only for tests", name, imported)
			case isOwn && rows.of(t, own) < rows.of(t, name):
				t.Errorf("%s imports %s, which is above it", name, imported)
			case isUI && rows.of(t, name) > rows["themes"]:
				t.Errorf("%s imports %s, a UI library", name, imported)
			case driverPackage.MatchString(imported) && !strings.HasPrefix(name, "backend/"):
				usingDrivers = append(usingDrivers, name)
			}
		}
		return nil
	}))
	slices.Sort(usingDrivers)
	if got, want := slices.Compact(usingDrivers), slices.Sorted(slices.Values(driverUsers)); !slices.Equal(got, want) {
		t.Errorf("the files that import a driver are %v, want %v", got, want)
	}
}
