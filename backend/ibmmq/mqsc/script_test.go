package mqsc_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
)

// scripts are texts, and their commands after the line of each.
var scripts = map[string][]string{
	"":                                      nil,
	"* only a comment +\n\n;\n":             nil,
	"\ufeffDIS QMGR\r\n\r\nDIS QL(*);\r\n":  {"1 DIS QMGR", "3 DIS QL(*)"},
	"DEF QL('Fr+\n   ed')":                  {"1 DEF QL('Fred')"},
	"DEF QL(A) DESCR('a-  \n  b')":          {"1 DEF QL(A) DESCR('a  b')"},
	"DEF QL(A) +\n* ALTDATE(x) +\n\n SHARE": {"1 DEF QL(A) SHARE"},
	"DEF QL(A) +\n;\n\tDIS QMGR":            {"1 DEF QL(A)", "3 DIS QMGR"},
	"DIS QL(+\n *)":                         {"1 DIS QL(*)"},
	"DEF QL(A) DESCR('it''s; *+'); * why":   {"1 DEF QL(A) DESCR('it''s; *+')"},
	"DIS QMGR\n end;\n* done\n\x1a":         {"1 DIS QMGR"},
	"* M\xfcller\nDIS QMGR\nexit":           {"2 DIS QMGR"},
	"DEF QL(A) DESCR(+\nEND+\n)":            {"1 DEF QL(A) DESCR(END)"},
	"SET AUTHREC PROFILE('A.**') +\n OBJTYPE(QUEUE) AUTHADD(GET,PUT)": {"1 SET AUTHREC PROFILE('A.**') OBJTYPE(QUEUE) AUTHADD(GET,PUT)"},
}

func TestScriptsAreReadAsRunmqscReadsThem(t *testing.T) {
	for text, want := range scripts {
		script, err := mqsc.ParseScript(text)
		var got []string
		for _, statement := range script.Statements {
			got = append(got, fmt.Sprint(statement.Line, " ", statement.Text))
		}
		if err != nil || script.Unread != 0 || !slices.Equal(got, want) {
			t.Errorf("%q gives %q, unread from %d (%v); want %q", text, got, script.Unread, err, want)
		}
	}
}

func TestWhatFollowsEndIsNotRead(t *testing.T) {
	script, err := mqsc.ParseScript("DIS QMGR\nQUIT\n\nCLEAR QL('A\n")
	if err != nil || len(script.Statements) != 1 || script.Unread != 4 {
		t.Errorf("got %+v, %v", script, err)
	}
}

func TestABadScriptNamesItsLineAndNotItsText(t *testing.T) {
	for text, want := range map[string]string{
		"DIS QMGR\nALTER CHL(A) PASSWORD('hunter2\n')":             "line 2: the MQSC command cannot be read",
		"ALTER CHL(A)\n PASSWORD('hunter2')":                       "line 2: an MQSC command starts with a verb",
		"\nALTER CHL(A) +\nPASSWORD('hunter2') +\n":                "line 2: the MQSC command ends with +",
		"DIS QMGR; CLEAR QL(A)":                                    "line 1: text follows the semicolon",
		"* note\rCLEAR QL(A)\rDIS QMGR":                            "line 1: it holds a NUL, or a carriage return",
		"D\x00I\x00S\x00":                                          "line 1: it holds a NUL",
		"DEF QL(A) DESCR('M\xfcller')":                             "line 1: it is not UTF-8",
		"DIS QMGR\n  * note":                                       "line 2: a comment's *",
		"DIS QMGR " + strings.Repeat("ALL +\n", 20_000) + "ALL":    "line 1: the command is longer than the limit of 64 KiB",
		strings.Repeat("DIS Q\n", mqsc.MaxCommands+1) + "DIS QMGR": "line 50001: the script has more than the limit",
	} {
		script, err := mqsc.ParseScript(text)
		if backend.KindOf(err) != backend.Invalid || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter") || script.Statements != nil {
			t.Errorf("%.60q gives %d commands and %v, want %q", text, len(script.Statements), err, want)
		}
	}
}

// FuzzScript holds the reader to two things: MQ is sent the one command that was judged, and no password is shown.
func FuzzScript(f *testing.F) {
	for text := range scripts {
		f.Add(text)
	}
	f.Add("ALTER CHL(A) DESCR('pwd(') PASS-\nWORD\t(')x''y') FORCE")
	f.Fuzz(func(t *testing.T, text string) {
		script, _ := mqsc.ParseScript(text)
		line := 0
		for _, statement := range script.Statements {
			sent, err := mqsc.ParseCommand(statement.Text)
			if err != nil || fmt.Sprint(sent) != fmt.Sprint(statement.Command) || statement.Line <= line || strings.ContainsAny(statement.Text, "\r\n") {
				t.Fatalf("%+v is sent as %+v (%v)", statement, sent, err)
			}
			line = statement.Line
			const secret = " PASSWORD(')\u00a7''s(') DESCR('x')"
			longer, err := mqsc.ParseScript(statement.Text + secret)
			if err == nil && !strings.HasSuffix(longer.Statements[0].Shown(), " PASSWORD(…) DESCR('x')") {
				t.Fatalf("the password shows in %q", longer.Statements[0].Shown())
			}
		}
	})
}
