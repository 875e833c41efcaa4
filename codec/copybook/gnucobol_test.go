package copybook

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestGnuCOBOLAgrees(t *testing.T) {
	if _, err := exec.LookPath("cobc"); err != nil {
		t.Skip("needs GnuCOBOL's cobc on the PATH; .ci/run installs it")
	}
	for sign, overpunch := range map[string]string{"EBCDIC": "letters", "ASCII": ""} {
		program := filepath.Join(t.TempDir(), "write")
		// With odoslide, which IBM's dialect turns on, GnuCOBOL 3.2 writes bytes past this record's end.
		compile := exec.Command("cobc", "-std=ibm", "-fno-odoslide", "-fsign="+sign, "-x", "-I", "testdata",
			"-o", program, "testdata/write_order.cob")
		if output, err := compile.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		written := must(exec.Command(program).Output())
		record, err := layoutOf(orderSource(), Options{CCSID: 819}).Decode(written)
		if got := toJSON(record); err != nil || got != orderJSON {
			t.Errorf("%s signs: read %s, %v", sign, got, err)
		}
		built, err := layoutOf(orderSource(), Options{CCSID: 819, Overpunch: overpunch}).Encode(fromJSON(orderJSON), nil)
		if !bytes.Equal(built, written) {
			t.Errorf("%s signs: %v\nbuilt   %q\nwritten %q", sign, err, built, written)
		}
	}
}
