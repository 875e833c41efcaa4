//go:build unix

package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/store"
	"qdesk/codec/pattern"
	"qdesk/messages/formats"
	"qdesk/nodes/node"
)

// withConverter defines the format "old" of the queue "from". Its converter is in trouble until mend is called, and always for "crash".
func (r *rig) withConverter() (mend func()) {
	const script = `body=$(cat); test -e mended || exit 75; case $body in
		crash) kill -9 $$;;
		hush*) printf 'no such customer: %s\001' "$body" >&2; exit 1;;
		slow*) sleep 1.1;;
		esac; printf '{"word":"%s"}' "$body"`
	folder := r.TempDir()
	r.formats = formats.New(map[string]formats.Settings{
		"old": {Type: "command", Decode: []string{"sh", "-c", script}, Queues: []pattern.Pattern{"from"}},
	}, folder)
	return func() { r.check(os.WriteFile(filepath.Join(folder, "mended"), nil, 0o600)) }
}

// wantDiscreetLog waits for a warning, and returns the whole log, which must not quote the body "hush".
func (r *rig) wantDiscreetLog(warning string) (text string) {
	r.Helper()
	r.awaitEntry(backend.ClassWarn, warning)
	for batch, err := range r.conn.ReadLog(r.Context(), store.LogQuery{}) {
		r.check(err)
		text += fmt.Sprint(batch.Entries)
	}
	if strings.Contains(text, "hush") {
		r.Errorf("the log quotes a body: %s", text)
	}
	return text
}

func converting(settings node.Settings) node.Settings {
	settings.Parse, settings.Deliver = "old", "json"
	return settings
}

func TestAnInputWaitsForItsConverter(t *testing.T) {
	r := newRig(t)
	mend := r.withConverter()
	r.start("in", converting(reliableListener()))
	r.publish("a", "hush!", "b")
	r.awaitRetries(4)
	if got := string(r.status("in").Error); !strings.Contains(got, "the converter gave no answer: sh ended with exit status 75") {
		t.Errorf("the status says %q", got)
	}
	mend()
	r.awaitQueue("to", `{"word":"a"}`, `{"word":"b"}`)
	r.awaitTrash("node malformed", "hush!")
	kept, _ := r.trashed("node malformed")
	if why := kept[0].Details.Get(node.ErrorAttribute).String(); !strings.Contains(why, "no such customer: hush") {
		t.Errorf("the trash has the reason %q", why)
	}
	r.wantDiscreetLog("DESTINATION.TRASH")
}

func TestFailureTakesWhatAConverterRefusesOrKeepsFailingOn(t *testing.T) {
	r := newRig(t)
	r.withConverter()()
	r.start("out", sender())
	r.start("in", converting(listener(node.ConfirmOnSuccessAndFailure, "failed")))
	r.send("hush!", "crash", "a")
	r.awaitQueue("to", `{"word":"a"}`)
	r.awaitQueue("failed", "hush!", "crash")
	r.wantError("failed", 0, "no such customer: hush! ")
	r.wantError("failed", 1, "signal: killed")
	r.awaitCounter(node.CounterRetries, 2)
	r.wantDiscreetLog("DESTINATION.FAILURE")
}

func TestAStopTrashesWhatWaitsForAConverterAsItCame(t *testing.T) {
	r := newRig(t)
	r.withConverter()
	hosted := r.start("in", converting(reliableListener()))
	r.publish("a", "b")
	r.awaitRetries(1)
	r.check(hosted.Stop())
	r.awaitTrash("node stop", "a", "b")
	if _, entries := r.trashed("node stop"); entries[0].Queue != "" {
		t.Errorf("a restore would put unconverted messages on %s", entries[0].Queue)
	}
}

func TestAnOutputKeepsItsSourceUntilItsConverterAnswers(t *testing.T) {
	for name, failure := range map[string]*node.Destination{"alone": nil, "with failure": {Queue: "failed"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			mend := r.withConverter()
			r.start("listener", reliableListener())
			r.start("in", node.Settings{Kind: node.Output, Subject: "A.X", Validation: "old", From: &node.FromQueue{Queue: "from"}, Failure: failure})
			if failure == nil {
				r.feed("a", "b")
				r.awaitRetries(4)
				mend()
			} else {
				mend()
				r.feed("a", "crash", "hush!", "b")
				r.awaitQueue("failed", "crash", "hush!")
				r.wantError("failed", 1, "no such customer: hush")
				r.wantDiscreetLog("DESTINATION.FAILURE")
			}
			r.awaitQueue("to", "a", "b")
			r.awaitQueue("from")
		})
	}
}

func TestASendOfManyGoesInPartsWithASlowConverter(t *testing.T) {
	r := newRig(t)
	r.withConverter()()
	r.start("in", reliableListener())
	r.start("out", node.Settings{Kind: node.Output, Subject: "A.X", Validation: "old"})
	r.send("slow1", "slow2", "a")
	r.awaitQueue("to", "slow1", "slow2", "a")
}

func TestAKeyIsReadInTheQueuesFormatAndItsFailuresAreCounted(t *testing.T) {
	r := newRig(t)
	mend := r.withConverter()
	r.start("in", relay(func(s *node.Settings) { s.SequenceKey, s.JobID = ".word[:1]", ".word" }))
	r.feed("a1")
	r.awaitRetries(4)
	r.awaitQueue("to")
	mend()
	r.awaitQueue("to", "a1")
	if job, _ := r.browse("to")[0].Attribute(node.JobAttribute); job != "a1" || r.status("in").Counter(node.CounterExpressionFailures).Known {
		t.Errorf("the job is %q, and the counters are %v", job, r.status("in").Counters)
	}
	r.feed("hush!")
	r.awaitQueue("to", "a1", "hush!")
	r.awaitCounter(node.CounterExpressionFailures, 2)
	r.wantDiscreetLog("EXPRESSION.FAILED")
}

func TestFailureTakesAMessageWhoseKeyNoConverterGives(t *testing.T) {
	r := newRig(t)
	r.withConverter()()
	r.start("in", relay(func(s *node.Settings) { s.SequenceKey, s.Failure = ".word", &node.Destination{Queue: "failed"} }))
	r.feed("crash", "a")
	r.awaitQueue("failed", "crash")
	r.awaitQueue("to", "a")
	backendtest.Eventually(r, "the node to be well", func() bool { return r.status("in").Error == "" })
}

func TestTheLogNamesABadRowsColumnButNotItsCell(t *testing.T) {
	r := newSinkRig(t)
	r.settings.Failure = &node.Destination{Queue: "failed"}
	r.startSink()
	r.feed("hush,x")
	r.awaitQueue("failed", "hush,x")
	if why, _ := r.browse("failed")[0].Attribute(node.FailureAttribute); !strings.Contains(why, `column id: "hush"`) {
		t.Errorf("the reason is %q", why)
	}
	if log := r.wantDiscreetLog("DESTINATION.FAILURE"); !strings.Contains(log, "line 1: column id does not fit") {
		t.Errorf("the log is %s", log)
	}
}
