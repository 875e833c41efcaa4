package views

import (
	"slices"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/backend/aws/awstest"
	"qdesk/ui/uitest"
)

// twoContexts has jobs on local and on cloud, mine on local alone, and theirs on cloud alone.
func twoContexts(t *testing.T, changes ...func(*admin.Options)) (world, *awstest.Server, *uitest.Console) {
	t.Helper()
	server := awstest.Start(t)
	server.SetMaxWait(20 * time.Millisecond)
	server.CreateQueue("jobs", nil)
	server.CreateQueue("theirs", nil)
	server.CreateTopic("news", nil)
	w := newWorld(t, append([]func(*admin.Options){withContext(t, "cloud", server.SettingsYAML())}, changes...)...)
	w.queue("jobs")
	w.queue("mine")
	console := w.open(standard)
	console.WaitFor("mine", "theirs")
	return w, server, console
}

func expectSent(t *testing.T, server *awstest.Server, queue string, want ...string) {
	t.Helper()
	if got := server.Bodies(queue); !slices.Equal(got, want) {
		t.Fatalf("%s on the server holds %q, want %q", queue, got, want)
	}
}

// put puts a message from the prompt. A mistake comes first, to take an earlier "Done" off the status line.
func put(console *uitest.Console, line string) {
	console.Command("nonsense")
	console.WaitFor("There is no command")
	console.Command("queue put " + line)
	console.WaitFor("Done:")
}

func TestThePromptActsOnTheContextOfTheSelectedRow(t *testing.T) {
	t.Parallel()
	w, server, console := twoContexts(t)
	console.Type("/cloud jobs\r")
	console.WaitForMatch(`▌cloud +jobs`)
	put(console, "jobs row")
	put(console, "jobs flag -c local")

	console.Press("enter")
	agree(console)
	console.WaitFor("Messages of cloud/jobs (1)")
	console.Press("enter")
	console.WaitGone("Messages of cloud/jobs (1)")
	put(console, "jobs page")

	console.Press("3")
	console.WaitForMatch(`▌cloud +news`)
	put(console, "jobs topic")
	expectSent(t, server, "jobs", "row", "page", "topic")

	console.Command("queue delete-messages jobs --grep row")
	console.WaitFor("[ Cancel ]", "on cloud")
	console.Press("esc")
	console.Command("ctx local")
	put(console, "jobs scope")
	w.expectBodies("jobs", "flag", "scope")
}

func TestThePromptInTheTrashActsOnTheContextOfTheEntry(t *testing.T) {
	t.Parallel()
	w, server, console := twoContexts(t)
	server.Seed("jobs", 1)
	console.Command("queue delete-messages jobs -c cloud --limit 1")
	agree(console)
	console.WaitFor("Done:")
	console.Command("trash")
	console.WaitFor("Trash", "cloud")
	put(console, "jobs again")
	expectSent(t, server, "jobs", "again")
	w.expectBodies("jobs")
}

func TestANameThatTheRowDoesNotSettleIsAskedAbout(t *testing.T) {
	t.Parallel()
	w, server, console := twoContexts(t)
	console.Type("/mine\r")
	console.WaitForMatch(`▌local +mine`)
	console.Command("queue put theirs a")
	console.WaitFor("which theirs?", "listed on cloud, and not on local")
	console.Press("space", "enter")
	console.WaitFor("Done:")
	expectSent(t, server, "theirs", "a")

	console.Press("5")
	console.Command("queue put jobs b")
	console.Press("enter", "enter")
	console.WaitFor("which jobs?", "context is needed")
	console.Press("space", "space", "enter")
	console.WaitUntil("to send b", func(string) bool { return len(server.Bodies("jobs")) == 1 })
	w.expectBodies("jobs")
}

func TestCommandsOverEveryContextIgnoreTheRow(t *testing.T) {
	t.Parallel()
	_, _, console := twoContexts(t)
	put(console, "mine a -c local")
	console.Type("/theirs\r")
	console.WaitForMatch(`▌cloud +theirs`)
	console.Command("audit")
	console.WaitFor("Audit", "queue put")
}
