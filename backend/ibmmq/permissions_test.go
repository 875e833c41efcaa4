package ibmmq_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest/resttest"
)

var (
	permissionRow = regexp.MustCompile("(?m)^\\| (\\w+)[^|]*\\| (`MQWeb[^|]*)\\| ([^|]*)\\| (yes|no) \\|$")
	roleWord      = regexp.MustCompile(`MQWeb\w+`)
	authorityWord = regexp.MustCompile(`\+(\w+)`)
)

func authoritiesIn(text string) (authorities []mqtest.Authority) {
	for _, found := range authorityWord.FindAllStringSubmatch(text, -1) {
		authorities = append(authorities, mqtest.Authority(found[1]))
	}
	return authorities
}

// addDocumentedUsers makes a user for each row of the manual's table, named by its first word. Its
// authorities are on the objects whose names start with QT_, as the conformance suite's do.
func addDocumentedUsers(t *testing.T, server *resttest.Server) (users []string) {
	manual, err := os.ReadFile("../../docs/ibm-mq.md")
	backendtest.Must(t, err)
	qm := server.Manager
	for _, row := range permissionRow.FindAllStringSubmatch(string(manual), -1) {
		user := row[1]
		users = append(users, user)
		server.AddUser(user, roleWord.FindAllString(row[2], -1)...)
		onObjects, onTails, _ := strings.Cut(row[3], ";")
		qm.Grant(user, mqtest.Name, mqtest.Connect, mqtest.Inquire)
		qm.Grant(user, "QT_*", authoritiesIn(onObjects)...)
		qm.Grant(user, "QDESK.TAIL.*", authoritiesIn(onTails)...)
		if row[4] == "yes" {
			qm.Grant(user, "*", mqtest.Display) // lists name every object
			qm.Grant(user, mqtest.CommandQueue, mqtest.Put)
			qm.Grant(user, mqtest.ModelQueue, mqtest.Get)
		}
	}
	return users
}

func settingsFor(server *resttest.Server, transport, user string) *ibmmq.Settings {
	settings := ibmmq.DriverWith(server.Manager.Connect).NewSettings().(*ibmmq.Settings)
	settings.QueueManager, settings.User, settings.Password.Literal = mqtest.Name, user, resttest.Password
	if transport == "rest" {
		settings.REST.URL = server.URL
	} else {
		settings.MQI = mqi.Config{Channel: "SYSTEM.DEF.SVRCONN", Connection: "127.0.0.1(1414)"}
	}
	return settings
}

func open(t *testing.T, settings *ibmmq.Settings) backend.Conn {
	conn, err := settings.Open(t.Context(), slog.New(slog.DiscardHandler))
	backendtest.Must(t, settings.Validate(), err)
	t.Cleanup(func() { backendtest.Must(t, conn.Close()) })
	return conn
}

// crew is a connection on which each capability is that of the narrowest login that the manual gives for it.
type crew struct {
	backend.Conn
	backend.Featured
	backend.QueueInquirer
	backend.QueueLister
	backend.TopicLister
	backend.Browser
	backend.Sender
	backend.Receiver
	backend.Remover
	backend.DeadLetterer
	backend.Publisher
	backend.Tailer
	backend.QueueAdmin
	backend.TopicAdmin
	backend.Subscriber
}

type mqiCrew struct {
	crew
	backend.Claimer
	backend.Relocator
}

func TestConformanceWithTheLeastPermissions(t *testing.T) {
	const shared = `Featured QueueInquirer QueueLister TopicLister Browser Sender Receiver Remover DeadLetterer
		Publisher Tailer LossCounter QueueAdmin TopicAdmin Subscriber `
	t.Parallel()
	for transport, over := range map[string]struct {
		capabilities string
		traits       backendtest.Traits
	}{
		"rest": {shared, backendtest.Traits{TextAttributesOnly: true, PlainAttributes: true, LocalHold: true}},
		"mqi":  {shared + "Claimer Relocator", backendtest.Traits{OrderedAttributes: true}},
	} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			server := resttest.Start(t)
			if got := strings.Join(addDocumentedUsers(t, server), " "); got != "Look Browse Put Get Move Publish Tail Change" {
				t.Fatalf("the manual's rows are %s, and each needs a place in the crew", got)
			}
			over.traits.Settings = settingsFor(server, transport, "Look")
			over.traits.Connect = func(t *testing.T) backend.Conn {
				as := func(user string) backend.Conn { return open(t, settingsFor(server, transport, user)) }
				look, get, change := as("Look"), as("Get"), as("Change")
				c := crew{
					Conn: look, Featured: look.(backend.Featured), QueueInquirer: look.(backend.QueueInquirer),
					QueueLister: look.(backend.QueueLister), TopicLister: look.(backend.TopicLister),
					Browser: as("Browse").(backend.Browser), Sender: as("Put").(backend.Sender),
					Receiver: get.(backend.Receiver), Remover: get.(backend.Remover), DeadLetterer: get.(backend.DeadLetterer),
					Publisher: as("Publish").(backend.Publisher), Tailer: as("Tail").(backend.Tailer),
					QueueAdmin: change.(backend.QueueAdmin), TopicAdmin: change.(backend.TopicAdmin), Subscriber: change.(backend.Subscriber),
				}
				if transport == "rest" {
					return c
				}
				return mqiCrew{c, get.(backend.Claimer), as("Move").(backend.Relocator)}
			}
			backendtest.Run(t, over.capabilities, over.traits)
		})
	}
}

// verdicts lists the rights that are allowed, then after a slash those that are denied.
func verdicts(t *testing.T, conn backend.Conn, queue string) string {
	t.Helper()
	grants, err := conn.(backend.RightsTester).TryRights(t.Context(), queue)
	backendtest.Must(t, err)
	by := map[backend.Verdict][]string{}
	for _, grant := range grants {
		by[grant.Verdict] = append(by[grant.Verdict], string(grant.Right))
		if grant.Verdict == backend.Refused && !strings.Contains(grant.Detail, "+") && !strings.Contains(grant.Detail, "MQWeb") {
			t.Errorf("%s is denied without a permission's name: %s", grant.Right, grant.Detail)
		}
	}
	return fmt.Sprint(slices.Sorted(slices.Values(by[backend.Allowed])), "/", slices.Sorted(slices.Values(by[backend.Refused])))
}

func TestRightsAreTriedWithoutAChange(t *testing.T) {
	t.Parallel()
	server := resttest.Start(t)
	qm := server.Manager
	addDocumentedUsers(t, server)
	qm.Must(t, "DEFINE QLOCAL(QT_FULL)", "DEFINE QLOCAL(QT_EMPTY) TRIGGER", "DEFINE QLOCAL(QT_TRIGGERED) TRIGGER")
	qm.PutText(t, "QT_FULL", "kept")
	qm.PutText(t, "QT_TRIGGERED", "kept")
	for _, c := range []struct{ transport, user, queue, want string }{
		{"mqi", "Look", "QT_FULL", "[command inquire list topics]/[browse get put]"},
		{"mqi", "Browse", "QT_FULL", "[browse inquire]/[administer command get list purge put topics]"},
		{"mqi", "Put", "QT_FULL", "[inquire put]/[administer browse command get list purge topics]"},
		{"mqi", "Move", "QT_FULL", "[browse get inquire put]/[administer command list purge topics]"},
		{"mqi", "Move", "QT_EMPTY", "[browse get inquire put]/[administer command list purge topics]"},
		{"mqi", "Move", "QT_TRIGGERED", "[browse inquire put]/[administer command list purge topics]"},
		{"mqi", "Move", "", "[]/[administer command list purge topics]"},
		{"mqi", resttest.Operator, "", "[browse command inquire list put topics]/[]"},
		{"rest", "Look", "QT_FULL", "[command inquire list topics]/[administer browse get publish purge put tail]"},
		{"rest", "Change", "QT_FULL", "[administer command inquire list purge topics]/[browse get publish put tail]"},
		{"rest", "Browse", "QT_EMPTY", "[browse]/[administer command get inquire list purge tail topics]"},
		{"rest", "Put", "QT_FULL", "[]/[administer browse command get inquire list purge tail topics]"},
		{"rest", "Get", "QT_EMPTY", "[browse get]/[administer command inquire list purge tail topics]"},
		{"rest", "Get", "QT_FULL", "[browse]/[administer command inquire list purge tail topics]"},
		{"rest", resttest.Operator, "QT_FULL", "[administer browse command get inquire list purge topics]/[]"},
	} {
		if got := verdicts(t, open(t, settingsFor(server, c.transport, c.user)), c.queue); got != c.want {
			t.Errorf("%s over %s on %q: %s, want %s", c.user, c.transport, c.queue, got, c.want)
		}
	}
	grants, err := open(t, settingsFor(server, "mqi", "Put")).(backend.RightsTester).TryRights(t.Context(), "QT_FULL")
	if err != nil || !strings.Contains(fmt.Sprint(grants), "+setall") {
		t.Errorf("a login that cannot keep a message's context is told %v, %v", grants, err)
	}
	for _, queue := range []string{"QT_FULL", "QT_TRIGGERED"} {
		if left := qm.Messages(t, queue); len(left) != 1 || left[0].Descriptor.BackoutCount != 0 {
			t.Errorf("%s has %+v", queue, left)
		}
	}
	if i := slices.IndexFunc(qm.Commands(), func(text string) bool { return !strings.HasPrefix(text, "DISPLAY") }); i >= 0 {
		t.Errorf("it ran %s", qm.Commands()[i])
	}

	qm.RequireLogin("Get", resttest.Password)
	for _, transport := range []string{"rest", "mqi"} {
		settings := settingsFor(server, transport, "Get")
		_, err := open(t, settings).(backend.RightsTester).TryRights(t.Context(), "QT_NONE")
		wantKind(t, err, backend.NotFound)

		settings.Password.Literal = "wrong"
		conn := open(t, settings)
		_, err = conn.(backend.RightsTester).TryRights(t.Context(), "QT_FULL")
		wantKind(t, err, backend.Denied, "login refused")
		_, err = backend.InquireToUse(t.Context(), conn.(backend.QueueInquirer), "QT_FULL")
		wantKind(t, err, backend.Denied, "login refused")
	}
}

func TestWhatALoginWithoutCommandsLearnsOfAQueue(t *testing.T) {
	t.Parallel()
	server := resttest.Start(t)
	qm := server.Manager
	temporaryQueue(t, qm, "Q.TEMP")
	qm.HostElsewhere("Q.CLUSTER", "QM2")
	qm.Must(t, "DEFINE QLOCAL(Q)", "DEFINE QMODEL(Q.MODEL) DEFTYPE(PERMDYN)", "DEFINE TOPIC(T) TOPICSTR('t')", "DEFINE QLOCAL(QM2) USAGE(XMITQ)",
		"DEFINE QALIAS(Q.TOPIC) TARGET(T) TARGTYPE(TOPIC)", "DEFINE QALIAS(Q.ALIAS) TARGET(Q)", "DEFINE QALIAS(Q.TO.TEMP) TARGET(Q.TEMP)",
		"DEFINE QREMOTE(Q.FAR) RNAME(IN) RQMNAME(QM2)", "DEFINE QALIAS(Q.HIDDEN) TARGET(SYSTEM.DEFAULT.LOCAL.QUEUE)")
	qm.PutText(t, "Q", "one", "two")
	for _, user := range []string{"inquirer", "putter"} {
		qm.Grant(user, mqtest.Name, mqtest.Connect)
		qm.Grant(user, "Q*", mqtest.Put)
	}
	qm.Grant("inquirer", "Q*", mqtest.Inquire)
	learn := func(transport, user, name string) string {
		queue, err := backend.InquireToUse(t.Context(), open(t, settingsFor(server, transport, user)).(backend.QueueInquirer), name)
		switch {
		case err != nil:
			return string(backend.KindOf(err))
		case queue.KeepsNothing != nil:
			return "refused"
		case queue.Unchecked != "" && !queue.Depth.Known:
			return "unchecked"
		}
		return fmt.Sprint("keeps ", queue.Depth.Value())
	}
	for name, want := range map[string][2]string{
		"Q": {"keeps 2", "unchecked"}, "Q@QM1": {"keeps 2", "unchecked"}, "Q.ALIAS": {"keeps ", "unchecked"}, "Q.HIDDEN": {"unchecked", "unchecked"},
		"Q.FAR": {"keeps ", "keeps "}, "Q.CLUSTER": {"keeps ", "keeps "}, "Q.NONE": {"not_found", "not_found"},
		"Q.MODEL": {"refused", "refused"}, "Q.TOPIC": {"refused", "refused"}, "Q.TEMP": {"refused", "unchecked"}, "Q.TO.TEMP": {"refused", "unchecked"},
	} {
		if got := [2]string{learn("mqi", "inquirer", name), learn("mqi", "putter", name)}; got != want {
			t.Errorf("%s, with +inq and without: %q, want %q", name, got, want)
		}
		if got := learn("rest", resttest.Application, name); got != "unchecked" {
			t.Errorf("%s over REST: %q", name, got)
		}
	}
	if made := qm.RunText("DISPLAY QLOCAL(AMQ.*)").Rows; len(made) > 0 {
		t.Errorf("looking made %v", made)
	}
}

func TestMessagesNeedNoCommandsOfMqweb(t *testing.T) {
	t.Parallel()
	server := resttest.Start(t)
	onlyMessaging := settingsFor(server, "rest", "")
	onlyMessaging.REST.MessagingUser, onlyMessaging.REST.MessagingPassword = resttest.Application, onlyMessaging.Password
	onlyMessaging.Password = backend.Secret{}
	wantUnchecked := func(settings *ibmmq.Settings) {
		t.Helper()
		if queue, err := backend.InquireToUse(t.Context(), open(t, settings).(backend.QueueInquirer), "Q"); err != nil || queue.Unchecked == "" {
			t.Errorf("got %+v, %v", queue, err)
		}
	}
	wantUnchecked(onlyMessaging)
	server.Inject(resttest.Fault{Path: "/mqsc", Status: http.StatusNotFound, Times: 100}) // as a stand-alone server
	wantUnchecked(settingsFor(server, "rest", resttest.Application))
}
