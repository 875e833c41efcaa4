// Testreport reads the output of `go test -json` and prints each package's
// result, the output of what failed or was skipped, and a count. With CI=true a
// skipped test fails the run, unless it needs a real IBM queue manager.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

type event struct{ Action, Package, Test, Output string }

type testName struct{ pkg, test string }

type report struct {
	strict                  bool
	output                  map[testName][]string
	passed, failed, skipped int
	broken                  bool
}

func main() {
	r := report{strict: os.Getenv("CI") == "true", output: map[testName][]string{}}
	for events := json.NewDecoder(os.Stdin); ; {
		var e event
		if err := events.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			fmt.Println("unreadable test output:", err)
			os.Exit(1)
		}
		r.add(e)
	}
	// A test that panicked or timed out has output and no result.
	for _, lines := range r.output {
		fmt.Print(strings.Join(lines, ""))
	}
	fmt.Printf("%d passed, %d failed, %d skipped\n", r.passed, r.failed, r.skipped)
	if r.broken || r.failed > 0 || r.passed == 0 {
		os.Exit(1)
	}
}

func (r *report) add(e event) {
	name := testName{e.Package, e.Test}
	switch e.Action {
	case "build-output":
		fmt.Print(e.Output)
	case "output":
		if e.Output != "PASS\n" {
			r.output[name] = append(r.output[name], e.Output)
		}
	case "pass", "fail", "skip":
		r.finish(e, strings.Join(r.output[name], ""))
		delete(r.output, name)
	}
}

func (r *report) finish(e event, output string) {
	switch {
	case e.Test == "":
		r.broken = r.broken || e.Action == "fail"
	case e.Action == "pass":
		r.passed++
		// A race is printed under whichever test spoke last, which may pass.
		if !strings.Contains(output, "DATA RACE") {
			return
		}
	case e.Action == "fail":
		r.failed++
	case r.strict && !isOptIn(output):
		r.failed++
		output += "    a test may not be skipped in CI\n"
	default:
		r.skipped++
	}
	fmt.Print(output)
}

// isOptIn recognises a skip message such as "opt-in: needs a real IBM queue manager".
func isOptIn(output string) bool {
	return strings.Contains(output, "opt-in") && strings.Contains(output, "queue manager")
}
