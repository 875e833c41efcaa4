package host_test

import (
	"slices"
	"testing"

	"qdesk/admin/findings"
	"qdesk/backend/backendtest"
	"qdesk/nodes/node"
)

func (r *sinkRig) awaitFindings(rules ...string) {
	r.Helper()
	backendtest.Eventually(r, "the findings", func() bool {
		found := new(findings.Tracker).Find(findings.State{Nodes: []node.Status{r.status("in")}}, findings.Thresholds{}, nil)
		return slices.EqualFunc(found, rules, func(f findings.Finding, rule string) bool { return f.Rule == rule && f.Evidence != "" })
	})
}

func TestFindingsOfASinkInRetry(t *testing.T) {
	r := newSinkRig(t)
	r.manager.Stop()
	r.startSink()
	r.feed("1,ann")
	r.awaitFindings("sink-retrying")
	r.manager.Start()
	r.awaitFindings()
}

func TestFindingsOfAFailedNode(t *testing.T) {
	r := newSinkRig(t)
	hosted := r.startSink()
	r.feed("300,bob")
	<-hosted.Done()
	r.awaitFindings("node-failed")
	r.settings.Failure = &node.Destination{Queue: "bad"}
	r.startSink()
	r.awaitFindings()
}
