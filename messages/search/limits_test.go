package search

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/messages/content"
)

func zipped(text string) backend.Message {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return backend.Message{Body: packed.Bytes(), Attributes: order.Attributes}
}

func arrayOf(item string, count int) string {
	return "[" + strings.Repeat(item+",", count-1) + item + "]"
}

func test(grep, jq string, message backend.Message) (bool, error) {
	query, err := Compile(grep, jq)
	if err != nil {
		return false, err
	}
	return query.Test(content.Reader{}.Read(message), nil)
}

// rerunUnderCap runs the test in a process with 1 GB for data. It reports false in that process.
func rerunUnderCap(t *testing.T) bool {
	const capped = "QDESK_TEST_CAPPED"
	if os.Getenv(capped) != "" {
		return false
	}
	if runtime.GOOS != "linux" {
		t.Skip("only Linux caps a process's data")
	}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector's own memory does not fit under the cap")
	}
	child := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -d 1000000 && exec "$@"`, "sh",
		os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=3m")
	child.Env = append(os.Environ(), capped+"=1")
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%.4000s", err, output)
	}
	return true
}

func TestExpressionsPastALimitAreRefusedUnderACap(t *testing.T) {
	if rerunUnderCap(t) {
		return
	}
	refused := func(grep, jq string, message backend.Message, want string) {
		_, err := test(grep, jq, message)
		if backend.KindOf(err) != backend.Invalid || errors.Is(err, ErrBodyPastLimit) || !strings.Contains(err.Error(), want) {
			t.Errorf("grep %.40q, jq %.40q: got %v, want %q", grep, jq, err, want)
		}
	}
	refused("", `"x"*1500000000`, order, "128 MiB of memory")
	refused("", `try ("x"*300000000) catch true`, order, "128 MiB of memory")
	refused("", "repeat(false)", order, "limit of 1s")
	// On a busy machine these may run out of time first.
	for _, jq := range []string{
		`[range(1e9)]`, `"x" | until(false; . + .)`, `"x"` + strings.Repeat("|.+.", 40), `null | setpath([100000000]; 1)`,
		`def f: 1 + f; f`, strings.Repeat("[.,.]|", 40) + "tojson", `("x"*1000000) as $s | [range(10000) | $s] | join("")`,
		`"x"*100000 | . as $s | gsub("x"; $s)`, `"x"*50000000 | explode | implode`, "." + strings.Repeat(`|tojson|split("")`, 30),
	} {
		refused("", jq, order, "the limit of")
	}
	long := backend.Message{Body: bytes.Repeat([]byte("a"), 1<<20)}
	slow := strings.Repeat("[ab]{1,1000}", 20) + "c"
	refused(slow, "", long, "limit of 1s")
	refused("", fmt.Sprintf("test(%q)", slow), long, "limit of 1s")
	refused(strings.Repeat("a{1000}", 101), "", order, "100000 steps")
	refused(strings.Repeat("a", maxExpression+1), "", order, "32 KiB")
	refused("", strings.Repeat(" ", maxExpression)+".", order, "32 KiB")

	if passes, err := test("", `.tags | length * 2 == 4`, order); !passes {
		t.Errorf("after the refusals, an ordinary expression gave %v", err)
	}
}

func TestBodiesPastALimitAreRefusedUnderACap(t *testing.T) {
	if rerunUnderCap(t) {
		return
	}
	crowded, inflated := zipped(arrayOf("{}", 5_000_000)), zipped(strings.Repeat("a", content.MaxInflated+1))
	for _, c := range []struct {
		grep, jq string
		message  backend.Message
		want     string
	}{{"", ".a", crowded, "1000000 values"}, {"", ".a", inflated, "16 MiB"}, {"needle", "", inflated, "16 MiB"}} {
		if _, err := test(c.grep, c.jq, c.message); !errors.Is(err, ErrBodyPastLimit) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("grep %q, jq %q: got %v, want %q", c.grep, c.jq, err, c.want)
		}
	}
	for _, c := range []struct {
		grep, jq string
		message  backend.Message
	}{
		{"region=eu", "", inflated},
		{"", `$attributes.region == "eu"`, crowded},
		{"", `type == "string"`, zipped(arrayOf("{}", 5_000_000) + " and text")},
		{"", "length == 499000", zipped(arrayOf(`{"a":1}`, 499_000))},
		{"<a><a>", "", zipped(strings.Repeat("<a>", 5_000_000))},
	} {
		if passes, err := test(c.grep, c.jq, c.message); !passes {
			t.Errorf("grep %q, jq %q should pass: %v", c.grep, c.jq, err)
		}
	}
	field, _ := CompileField(`"x"*1000000`)
	if _, err := field.Read(content.Reader{}.Read(order), nil); err == nil || !strings.Contains(err.Error(), "64 KiB") {
		t.Errorf("a huge value gave %v", err)
	}
}

func TestOrdinaryFiltersNeedNoWorkerAndAWorkerAgrees(t *testing.T) {
	for _, jq := range []string{
		`.status == "failed"`, `.id > 1 and .tags[-1] != "b"`, `$attributes.tries + 1 > 3`, `.status | test("^FAIL.{1,20}"; "i")`,
		`any(.tags[]; . == "a")`, `.status | IN("x", "failed")`, `.tags | contains(["a"])`, `$message.group_id // "none"`,
		`.status.code`, `.id | tostring | startswith("1234")`, `.id`,
		`[.tags[] | select(. != "a")] | add`, `.tags | map(.[0:1]) | length - 1`,
		`.status = "new" | del(.tags)`, `.a.b += 1`, `.status |= ascii_upcase`,
	} {
		compiled, err := compileProgram(jq)
		if err != nil || compiled.inlineBytes < 8<<10 {
			t.Fatalf("%s needs a worker for a small message: %v", jq, err)
		}
		here, _, hereErr := compiled.run(content.Reader{}.Read(order), wantField)
		compiled.inlineBytes = -1
		there, _, thereErr := compiled.run(content.Reader{}.Read(order), wantField)
		if here.Text != there.Text || here.Found != there.Found || hereErr != nil || thereErr != nil {
			t.Errorf("%s gave %v, %v here and %v, %v in a worker", jq, here, hereErr, there, thereErr)
		}
	}
}

func TestASearchInAnyCaseFindsWhatItsRegularExpressionDoes(t *testing.T) {
	for _, source := range []string{"(?i)disk-7", "(?i)Müller", "(?i)d", "(?i)77"} {
		p, err := compilePattern(source)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{"a DISK-77", "disk-8", "di\u017f\u212a-7", "D\u0130SK-7", "\xffDisK-7\xfe", "MÜLLER", "Muller"} {
			if found, err := p.test(content.Reader{}.Read(backend.Message{Body: []byte(text)})); found != p.MatchString(text) || err != nil {
				t.Errorf("%s in %q: %t, %v", source, text, found, err)
			}
		}
	}
}

func TestWhatCanGrowOrLoopNeedsAWorker(t *testing.T) {
	for _, jq := range []string{
		`.a * .b`, `.a - .b`, `.a[.b]`, `[., .]`, `[..]`, `map($message)`, `map(select(true, true))`, `[select(.[])]`, `[.[0, 0]]`,
		`{a: ., b: .}`, `"\(.)\(.)"`, `contains(.a)`, `test(.a)`, `def length: length; length`, `. as $a | $a`, `@base64`, `min`,
		`.a[9999999] = 1`, `.a = ..`, `.[] = .`, `.a *= 9999`, `.[.b] = 1`, `del(..)`,
	} {
		if compiled, err := compileProgram(jq); err != nil || compiled.inlineBytes >= 0 {
			t.Errorf("%s would run in this process: %v", jq, err)
		}
	}
}

func TestAKilledWorkerIsReplaced(t *testing.T) {
	for range 2 {
		if passes, err := test("", `.tags | length * 2 == 4`, order); !passes {
			t.Fatal(err)
		}
		idle := <-idleWorkers
		idle.kill()
		idleWorkers <- idle
	}
}
