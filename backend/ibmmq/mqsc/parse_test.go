package mqsc

import (
	"reflect"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
)

func TestRecordedBlanksAreUnknown(t *testing.T) {
	reply := ParseText([]string{string(backendtest.SharedData(t, "ibm-mq/mqsc/qstatus-monq-off.txt"))})
	if len(reply.Rows) != 1 || len(reply.Rows[0]) != 16 || reply.Err("") != nil {
		t.Fatalf("got %+v", reply)
	}
	for key, want := range map[string]backend.Value{
		"queue": backend.Text("DEV.QUEUE.1"), "curdepth": backend.Int(1), "ipprocs": backend.Int(0), "msgage": {}, "qtime": {}, "lputdate": {},
	} {
		if got := reply.Rows[0].Get(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
}

func TestRecordedDamagedQueue(t *testing.T) {
	commands := strings.Split(string(backendtest.SharedData(t, "ibm-mq/mqsc/damaged-queue-partial.txt")), "\n\n")
	for i, want := range []string{"X1 X2 2101", "X0 X1 X2", "X2 X1", "2101"} {
		reply := ParseText([]string{commands[i]})
		var got []string
		for _, row := range reply.Rows {
			got = append(got, row.Get("queue").String())
		}
		if err := reply.Err(""); err != nil {
			got = append(got, backend.Describe(err).VendorCode)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("command %d gave %q, want %q", i+1, got, want)
		}
	}
}

func TestBracketsInValues(t *testing.T) {
	reply := ParseText([]string{"AMQ8414I: Display Channel details.   CONNAME(a(1414),b(1414))   DESCR(oops :( no)   SHARE   CHANNEL(007)"})
	got, _ := backend.MarshalJSON(reply.Rows)
	if want := `[{"conname":"a(1414),b(1414)","descr":"oops :( no","share":true,"channel":"007"}]`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

// FuzzValuesStayValues checks that a command reads back as itself, whatever its name and value.
func FuzzValuesStayValues(f *testing.F) {
	f.Add("A", "it's') PURGE; DESCR('")
	f.Add("a)(", " + ")
	f.Fuzz(func(t *testing.T, name, value string) {
		ParseText([]string{name, value})
		command := Command{Verb: "alter", Qualifier: "qlocal", Name: "Q" + name, Params: []Param{{Key: "descr", Value: value}}}
		text, err := command.Text()
		if err != nil {
			return
		}
		if again, err := ParseCommand(text); err != nil || !reflect.DeepEqual(again, command) {
			t.Errorf("%s reads as %+v (%v)", text, again, err)
		}
	})
}
