//go:build unix

package formats

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"qdesk/messages/content"
)

func commandRig(t *testing.T, script string, encode ...string) formatRig {
	settings := Settings{Type: "command", Decode: []string{"./to-json", "$HOME; x"}, Encode: encode}
	return newFormatRig(t, settings, map[string]string{"to-json": "#!/bin/sh\n" + script, "beside": "here"})
}

func TestAConverterRunsBesideTheSettingsWithoutShellOrSecrets(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	commandRig(t, `echo "[\"$(cat)\",\"$1\",\"$(cat beside)\",\"$AWS_SECRET_ACCESS_KEY\"]"`).
		wantValue("a.b", `["a.b","$HOME; x","here",""]`)
}

func TestAConverterWritesOnlyWithEncode(t *testing.T) {
	const script = `echo "{\"n\":$(cat)}"`
	commandRig(t, script, "tr", "-cd", "0-9").wantRewritten("1", `{"n":12345678901234567890123}`, "12345678901234567890123")
	r := commandRig(t, script)
	_, err := r.rewrite("1", `{"n":2}`)
	r.wantError(err, "can be read, but not written")
}

func TestAConvertersFailureIsAMisfit(t *testing.T) {
	for script, want := range map[string]string{
		"echo 'no such\nfield' >&2; exit 3": "./to-json ended with exit status 3: no such field",
		"echo '<a>'; echo sorry >&2":        `./to-json printed "<a>", which is not one JSON value: sorry`,
		"true":                              `printed "", which is not one JSON value`,
		"yes":                               "printed more than the limit of 16 MiB",
	} {
		r := commandRig(t, script)
		r.wantError(r.read("1").Fits(), want)
	}
	r := commandRig(t, "echo 1", "./gone")
	r.wantError(r.Load(), "gone")
}

func TestATimeLimitEndsAConvertersChildrenToo(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	slow := newConverter([]string{"sh", "-c", `sleep 60 >"$0" & wait`, pipe}, "")
	slow.timeout = 300 * time.Millisecond
	if _, _, err := slow.run(nil); !content.PastLimit(err) || !strings.Contains(err.Error(), "killed") {
		t.Errorf("got %v", err)
	}
	_ = reader.SetReadDeadline(time.Now().Add(20 * time.Second)) // not every system has one for a pipe
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("the child still holds its pipe: %v", err)
	}
}

func TestABodyIsConvertedOnce(t *testing.T) {
	r := commandRig(t, "echo >>runs; wc -l <runs")
	var readers sync.WaitGroup
	for range 5 {
		readers.Go(func() { r.wantValue("a", "1") })
	}
	readers.Wait()
	r.wantValue("b", "2")
	r.wantValue("a", "1")
}

func TestConversionsAreForgottenWhenLargeOrOld(t *testing.T) {
	var cache conversions
	runs, large := 0, make([]byte, maxConverterOutput)
	ask := func(bodies ...byte) {
		for _, body := range bodies {
			_, _ = cache.of([]byte{body}, func([]byte) ([]byte, error) { runs++; return large, nil })
		}
	}
	ask(1, 1, 2, 1)
	cache.since = cache.since.Add(-2 * conversionLife)
	ask(1, 1)
	if runs != 4 {
		t.Errorf("the converter ran %d times, want 4", runs)
	}
}
