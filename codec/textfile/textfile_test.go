package textfile

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLinesReadAlikeHoweverSaved(t *testing.T) {
	for name, content := range map[string]string{
		"clean":     "é\n\nb\n",
		"BOM, CRLF": "\ufeffé\r\n \r\nb",
		"UTF-16 LE": "\xff\xfe\xe9\x00\r\x00\n\x00\n\x00b\x00",
		"UTF-16 BE": "\xfe\xff\x00\xe9\x00\n\x00\n\x00b",
	} {
		var got []string
		for line, err := range Lines(strings.NewReader(content), 10) {
			got = append(got, fmt.Sprintf("%d %s %v", line.Number, line.Text, err))
		}
		if want := "1 é <nil>|3 b <nil>"; strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestLinesNameOneThatIsTooLong(t *testing.T) {
	var last error
	for _, last = range Lines(strings.NewReader("ok\n"+strings.Repeat("x", 100)), 10) {
		continue
	}
	if last == nil || !strings.Contains(last.Error(), "line 2 is longer than the limit of 10 bytes") {
		t.Errorf("got %v", last)
	}
}

func TestNoLineIsAlteredOrCutInSilence(t *testing.T) {
	const damaged = "\xff\xfea\x00\n\x00\x00\xd8\n\x00"
	for want, input := range map[string]io.Reader{
		"a|line 2 is not the UTF-16": strings.NewReader(damaged),
		"a|\ufffd|\xe9":              strings.NewReader("\ufeffa\n\ufffd\n\xe9"),
		"one|line 2: io: read/write": io.MultiReader(strings.NewReader("one\nhal"), iotest.ErrReader(io.ErrClosedPipe)),
	} {
		var got []string
		for line, err := range Lines(input, 10) {
			if err != nil {
				line.Text = []byte(err.Error())
			}
			got = append(got, string(line.Text))
		}
		if !strings.HasPrefix(strings.Join(got, "|"), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if text, err := ReadAll(strings.NewReader(damaged)); err == nil || !strings.HasPrefix(err.Error(), "line 2 ") {
		t.Errorf("got %q, %v", text, err)
	}
}
