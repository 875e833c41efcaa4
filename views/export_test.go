package views

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExportKeepsFormulasAsText(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).hold("=SUM(A1,A2)", "other").as("dev"))
	path := filepath.Join(t.TempDir(), "queues.csv")
	console := w.open(standard)
	console.Type("/sum\r")
	console.WaitFor("=SUM", "1 match")
	console.Press("ctrl+e")
	console.WaitFor("A new file for 1 row")
	console.Paste(path)
	console.Press("enter")
	console.WaitFor("Done: saved 1 row")
	data, err := os.ReadFile(path)
	check(t, err)
	if text := string(data); !strings.HasPrefix(text, "CONTEXT,NAME,") || !strings.Contains(text, `dev,"'=SUM(A1,A2)",`) || strings.Contains(text, "other") {
		t.Errorf("the file holds %q", text)
	}
	console.Command("export " + path)
	console.WaitFor("choose another name")

	w.caller.Remote = true
	console = w.open(standard)
	console.WaitFor("=SUM")
	console.Command("export " + path + "2")
	waitForOutput(console, base64.StdEncoding.EncodeToString([]byte("CONTEXT,NAME")))
	if _, err := os.Stat(path + "2"); err == nil {
		t.Error("a remote user wrote a file")
	}
}
