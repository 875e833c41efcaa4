package views

import (
	"os"
	"regexp"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
	"qdesk/ui"
	"qdesk/ui/uitest"
)

// backlog is more messages than a slow move gets through in a test.
const backlog = 500

// team is a core that several people use, and a queue of theirs that is slow to move.
type team struct {
	world
	server *awstest.Server
}

func newTeam(t *testing.T, keepsJobs bool, messages int) team {
	t.Helper()
	server := awstest.Start(t)
	server.SetMaxWait(20 * time.Millisecond)
	server.CreateQueue("orders", nil)
	server.CreateQueue("parked", nil)
	server.Seed("orders", messages)
	return team{newWorld(t, withContext(t, "prod", server.SettingsYAML()), func(options *admin.Options) { options.Jobs = keepsJobs }), server}
}

func (m team) login(user string, role admin.Role, contexts ...string) *uitest.Console {
	m.caller = admin.Caller{User: user, Role: role, Contexts: contexts, Remote: true}
	return m.open(ui.Size{Width: 140, Height: 30})
}

func (m team) startMove(console *uitest.Console) {
	console.Command("queue move orders parked -c prod --rate 2")
	agree(console)
	backendtest.Eventually(m.t.(*testing.T), "a moved message", func() bool { return m.server.Counts("parked").Visible > 0 })
}

func (m team) expectAudit(pattern string) {
	m.t.Helper()
	records, err := os.ReadFile(m.core.Settings().Paths.Audit())
	check(m.t, err)
	if !regexp.MustCompile(pattern).Match(records) {
		m.t.Fatalf("the audit lacks %s:\n%s", pattern, records)
	}
}

// expectStoppedEarly checks that some of the messages stayed, and that none is held or lost.
func (m team) expectStoppedEarly() {
	m.t.Helper()
	if left, moved := m.server.Counts("orders"), m.server.Counts("parked"); left.Visible == 0 || left != (awstest.Counts{Visible: backlog - moved.Visible}) {
		m.t.Fatalf("%+v stayed and %+v moved", left, moved)
	}
}

func TestAMoveOutlivesItsConsole(t *testing.T) {
	t.Parallel()
	team := newTeam(t, true, 10)
	ann, bob := team.login("ann", admin.Operator), team.login("bob", admin.Viewer)
	bob.Command("jobs")
	bob.WaitFor("No jobs")
	team.startMove(ann)
	ann.Press("ctrl+c")
	ann.WaitForExit()
	bob.WaitForMatch(`ann +queue move +prod/orders +done +10 of 10`)
	expectVisible(t, team.server, "orders", 0)
	expectVisible(t, team.server, "parked", 10)
	team.expectAudit(`"ann".*"done".*10 moved`)
	bob.Press("enter")
	bob.WaitFor("qdesk queue move -c prod --rate 2 orders parked")
	bob.Command("log")
	bob.WaitFor("10 moved")
}

func TestASecondJobWarnsAndTheOwnerCancels(t *testing.T) {
	t.Parallel()
	team := newTeam(t, true, backlog)
	ann, bob := team.login("ann", admin.Operator), team.login("bob", admin.Operator)
	team.startMove(ann)
	ann.WaitFor("leave it running")
	ann.Press("b")
	id := ann.WaitForMatch(`Job (\w+) carries on`)[1]

	bob.Command("queue move orders parked -c prod")
	bob.WaitFor("Job "+id+", started by ann", "[ Cancel ]")
	bob.Press("enter")
	bob.WaitFor("nothing was changed")

	ann.Command("jobs")
	ann.WaitForMatch(id + ` +ann .* running`)
	ann.Press("ctrl+d")
	agree(ann)
	ann.WaitForMatch(id + ` +ann .* cancelled +\d`)
	team.expectStoppedEarly()
	team.expectAudit(`"queue move".*cancelled by ann.*\d+ (sent|moved)`)
	team.expectAudit(`"ann".*"job cancel"`)
}

func TestWhoSeesAndCancelsAJob(t *testing.T) {
	t.Parallel()
	team := newTeam(t, true, backlog)
	team.startMove(team.login("ann", admin.Operator))
	id := team.core.Jobs(admin.LocalCaller(), "")[0].ID

	outsider := team.login("eve", admin.Admin, config.Local)
	outsider.Command("jobs")
	outsider.WaitFor("No jobs")
	outsider.Command("job cancel " + id)
	outsider.WaitFor("there is no job")

	for user, refusal := range map[string]string{"bob": "belongs to ann", "ann": "the role viewer may not"} {
		console := team.login(user, map[string]admin.Role{"bob": admin.Operator, "ann": admin.Viewer}[user])
		console.Command("job cancel " + id)
		console.WaitFor(refusal)
	}

	root := team.login("root", admin.Admin, "prod")
	root.Command("job list")
	root.WaitForMatch(id + ` +ann +prod/orders +running`)
	root.Command("job cancel " + id)
	root.WaitFor("ended as cancelled")
	team.expectStoppedEarly()
}

func TestEscapeCancelsAJob(t *testing.T) {
	t.Parallel()
	team := newTeam(t, true, backlog)
	ann := team.login("ann", admin.Operator)
	team.startMove(ann)
	ann.Press("esc")
	ann.WaitFor("cancelled by ann")
	team.expectStoppedEarly()
}

func TestClosingTheCoreWaitsForItsJobs(t *testing.T) {
	t.Parallel()
	team := newTeam(t, true, backlog)
	ann := team.login("ann", admin.Operator)
	team.startMove(ann)
	ann.Press("ctrl+c")
	ann.WaitForExit()
	check(t, team.core.Close())
	team.expectStoppedEarly()
	team.expectAudit("the server is stopping")
}

func TestAReloadStopsOnlyTheJobsOfAChangedContext(t *testing.T) {
	t.Parallel()
	team := newTeam(t, true, backlog)
	team.startMove(team.login("ann", admin.Operator))
	settings := *team.core.Settings()
	team.core.Reload(new(settings))
	if job := team.core.Jobs(admin.LocalCaller(), "")[0]; job.State != admin.JobRunning {
		t.Fatalf("the same settings left the job %s", job.State)
	}
	settings.Contexts = settings.Contexts[:1]
	team.core.Reload(&settings)
	team.expectStoppedEarly()
	team.expectAudit("a reload changed")
}

func TestNothingOutlivesALocalConsole(t *testing.T) {
	t.Parallel()
	team := newTeam(t, false, backlog)
	console := team.open(standard)
	console.Command("job list")
	console.WaitFor("jobs live in qdesk serve")
	console.Press("esc")
	console.WaitGone("jobs live in qdesk serve")
	team.startMove(console)
	console.Press("ctrl+c")
	console.WaitForExit()
	team.expectStoppedEarly()
	team.expectAudit(`"` + string(backend.Partial) + `"`)
}
