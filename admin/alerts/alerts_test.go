package alerts_test

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"qdesk/admin/alerts"
	"qdesk/admin/alerts/alertstest"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/backend/backendtest"
)

// rig is a dispatcher with one receiver, and the readings of the context p.
type rig struct {
	*alertstest.Receiver
	t          *testing.T
	folder     string
	webhooks   []alerts.Webhook
	dispatcher *alerts.Dispatcher
	patience   time.Duration
	settle     time.Duration
	concealed  bool
}

func webhookAt(url string) alerts.Webhook { return alerts.Webhook{URL: backend.Secret{Literal: url}} }

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, folder: t.TempDir(), patience: time.Minute}
	t.Cleanup(func() { r.dispatcher.Close() })
	r.Receiver = alertstest.Start(t)
	r.webhooks = []alerts.Webhook{webhookAt(r.URL)}
	r.restart()
	return r
}

func (r *rig) restart() {
	if r.dispatcher != nil {
		r.dispatcher.Close()
	}
	var err error
	if r.dispatcher, err = alerts.Open(r.folder, slog.New(slog.DiscardHandler)); err != nil {
		r.t.Fatal(err)
	}
	r.dispatcher.Hurry(r.patience)
	r.dispatcher.Configure(r.webhooks)
}

func (r *rig) see(found ...findings.Finding) {
	r.dispatcher.Observe(alerts.Reading{
		Context: "p", Findings: found, Settle: r.settle,
		Conceals: func(string) bool { return r.concealed }, Command: func(f findings.Finding) string { return "qdesk queue triage " + f.Object },
	})
}

func (r *rig) awaitTrouble(text string) {
	r.t.Helper()
	backendtest.Eventually(r.t, "the trouble "+text, func() bool {
		troubles := alerts.Troubles(r.folder, r.webhooks)
		return len(troubles) == 0 && text == "" || len(troubles) == 1 && text != "" && strings.Contains(troubles[0].Hint, text)
	})
}

func warning(id string) findings.Finding {
	return findings.Finding{ID: id, Context: "p", Rule: "dead-letters", Object: id, Severity: findings.Warning}
}

func critical(id string) findings.Finding {
	f := warning(id)
	f.Severity = findings.Critical
	return f
}

func muted(id string) findings.Finding {
	f := warning(id)
	f.MutedUntil = time.Now().Add(time.Hour)
	return f
}

func TestAStartAndItsEndAreSentOnceAcrossRestarts(t *testing.T) {
	r := newRig(t)
	r.see(warning("a"), warning("b"))
	r.see(warning("a"), warning("b"))
	r.Expect("", "start a", "start b")
	r.restart()
	r.concealed = true
	r.see(warning("c"))
	r.concealed = false
	r.see(warning("a"), warning("c"))
	r.see(warning("a"), warning("b"), warning("c"))
	r.Expect("", "start a", "start b", "start c", "resolved b", "start b")
	got := r.Requests()
	if got[3].Alert != got[1].ID || got[3].ID == got[1].ID || got[4].Alert == got[1].Alert {
		t.Errorf("the ids do not pair an end with its start: %+v", got)
	}
}

func TestAFlickerIsNotSent(t *testing.T) {
	r := newRig(t)
	r.see(warning("lasting"))
	r.settle = time.Hour
	r.see(warning("brief"))
	r.settle = 0
	r.see(warning("lasting"), warning("last"))
	r.Expect("", "start lasting", "start last")
}

func TestSeverityCrossesTheThresholdBothWays(t *testing.T) {
	r := newRig(t)
	r.webhooks[0].Severity = "critical"
	r.dispatcher.Configure(r.webhooks)
	r.see(warning("a"), warning("b"))
	r.see(critical("a"), warning("b"))
	r.see(warning("a"), warning("b"))
	r.Expect("", "start a", "eased a")
}

func TestAMuteSilencesAndEndsWhatRings(t *testing.T) {
	r := newRig(t)
	r.see(muted("a"), warning("b"))
	r.Expect("", "start b")
	r.see(muted("a"), muted("b"))
	r.see(warning("a"), warning("b"))
	r.Expect("", "start b", "muted b", "start a", "start b")
}

func TestAMuteTakesBackAStartThatNobodyHas(t *testing.T) {
	r := newRig(t)
	r.Behave(alertstest.Refuse(http.StatusServiceUnavailable))
	r.see(warning("a"), warning("b"), warning("c"))
	r.AwaitMore(1)
	r.restart()
	r.Behave(nil)
	r.see(muted("a"), muted("b"), warning("c"))
	r.Expect("", "start c")
}

func TestAStartInDoubtIsRepeatedWithItsIDAndEndedByAMute(t *testing.T) {
	r := newRig(t)
	r.Behave(alertstest.LoseReply)
	r.see(warning("a"))
	r.AwaitMore(1)
	r.Behave(alertstest.Refuse(http.StatusServiceUnavailable))
	r.AwaitMore(2)
	r.restart()
	r.see(muted("a"))
	r.Behave(nil)
	r.Expect("", "start a", "muted a")
	for _, request := range r.Requests() {
		if request.Kind == alerts.Start && request.Body != r.Requests()[0].Body {
			t.Errorf("a repeat differs: %s", request.Body)
		}
	}
}

func TestAStalledWebhookDelaysNoOtherAndIsGivenUpOn(t *testing.T) {
	r := newRig(t)
	other := alertstest.Start(t)
	release := make(chan struct{})
	r.Behave(func(http.ResponseWriter, *http.Request) { <-release; panic(http.ErrAbortHandler) })
	r.webhooks = append(r.webhooks, webhookAt(other.URL))
	r.dispatcher.Configure(r.webhooks)
	r.see(warning("a"))
	r.see()
	other.Expect("", "start a", "resolved a")
	close(release)

	r.webhooks, r.patience = r.webhooks[:1], 20*time.Millisecond
	r.restart()
	r.Behave(alertstest.Stall)
	r.awaitTrouble("no answer in time; events waiting: 2")
	r.patience = time.Minute
	r.restart()
	r.Behave(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })
	r.dispatcher.Configure(r.webhooks)
	r.awaitTrouble("")
}

func TestRetryAfterIsKeptUntilAReload(t *testing.T) {
	r := newRig(t)
	r.Behave(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	r.see(warning("a"))
	r.awaitTrouble("429 Too Many Requests")
	r.Behave(nil)
	r.see(warning("a"), warning("b"))
	if n := len(r.Requests()); n != 1 {
		t.Errorf("%d requests", n)
	}
	r.dispatcher.Configure(r.webhooks)
	r.Expect("", "start a", "start b")
	r.awaitTrouble("")

	tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
	for header, want := range map[string]time.Duration{"7": 7 * time.Second, "4000000000": time.Hour, tomorrow: time.Hour, "-1": 0, "soon": 0} {
		if got := alerts.RetryAfter(header); got != want {
			t.Errorf("%q is %s", header, got)
		}
	}
}

func TestAContextThatIsRemovedEndsItsAlerts(t *testing.T) {
	r := newRig(t)
	r.see(warning("a"))
	r.dispatcher.KeepTo(func(name string) bool { return name != "p" })
	r.Expect("", "start a", "unwatched a")
}

func TestAFullOutboxOfARemovedContextStillDrains(t *testing.T) {
	r := newRig(t)
	r.Behave(alertstest.Refuse(http.StatusServiceUnavailable))
	var storm []findings.Finding
	for i := range 1000 {
		storm = append(storm, warning(strconv.Itoa(i)))
	}
	r.see(storm...)
	r.restart()
	r.Behave(nil)
	r.dispatcher.KeepTo(func(string) bool { return false })
	r.Expect("0", "start 0")
}

func TestOneProcessSendsFromAFolder(t *testing.T) {
	r := newRig(t)
	if _, err := alerts.Open(r.folder, slog.New(slog.DiscardHandler)); !errors.Is(err, alerts.ErrTaken) {
		t.Errorf("a second dispatcher got %v", err)
	}
}

func TestANewerOutboxIsLeftAloneAndADamagedOneSetAside(t *testing.T) {
	r := newRig(t)
	r.see(warning("a"))
	r.Expect("", "start a")
	paths, _ := filepath.Glob(filepath.Join(r.folder, "*.json"))
	replace := func(content string) {
		r.dispatcher.Configure(nil)
		if err := os.WriteFile(paths[0], []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		r.restart()
		r.see(warning("a"))
	}
	const newer = `{"version": 2, "open": []}`
	replace(newer)
	r.awaitTrouble("upgrade qdesk")
	if kept, _ := os.ReadFile(paths[0]); string(kept) != newer {
		t.Errorf("the newer outbox became %s", kept)
	}
	replace(`{"version": 1, "op`)
	r.Expect("", "start a", "start a")
	r.awaitTrouble("")
}

func TestNoAnswerHoldsTheURL(t *testing.T) {
	t.Parallel()
	elsewhere, refusing, redirecting := alertstest.Start(t), alertstest.Start(t), alertstest.Start(t)
	refusing.Behave(alertstest.Refuse(http.StatusNotFound))
	redirecting.Behave(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	untrusted.StartTLS()
	defer untrusted.Close()
	for url, want := range map[string]string{
		refusing.URL:                           "404 Not Found",
		redirecting.URL:                        "307 Temporary Redirect; a redirect is not followed",
		untrusted.URL + "/" + alertstest.Token: "its certificate is not trusted, has expired or is for another name",
		"https" + elsewhere.URL[4:]:            "it does not speak https",
		elsewhere.URL + "%zz":                  "the webhook is not an http or https URL",
	} {
		if answer := webhookAt(url).SendTest(t.Context(), "me"); answer.Accepted || answer.Text != want {
			t.Errorf("%s: %+v, want %s", url, answer, want)
		}
	}
	if got := elsewhere.Requests(); len(got) > 0 {
		t.Errorf("a redirect was followed: %+v", got)
	}
}

func TestOutsideTextStaysTextInSlack(t *testing.T) {
	r := newRig(t)
	r.webhooks[0].Format = alerts.Slack
	r.dispatcher.Configure(r.webhooks)
	f := warning("<!channel> @here *x* <https://evil.example|pay> :fire:\n\x1b[2J")
	f.Summary, f.Evidence = "dead letters", strings.Repeat("&", 10_000)
	r.see(f)
	backendtest.Eventually(t, "the message", func() bool { return len(r.Requests()) == 1 })
	var message struct {
		Text   string
		Blocks []struct {
			Text struct {
				Type, Text string
				Emoji      *bool
			}
		}
	}
	if err := json.Unmarshal([]byte(r.Requests()[0].Body), &message); err != nil || len(message.Blocks) != 3 {
		t.Fatalf("%v in %s", err, r.Requests()[0].Body)
	}
	if message.Text != "WARNING: dead-letters on p" || !strings.Contains(message.Blocks[0].Text.Text, "&lt;!channel&gt; @here") {
		t.Errorf("the message is %+v", message)
	}
	for _, block := range message.Blocks {
		if text := block.Text; text.Type != "plain_text" || *text.Emoji || strings.ContainsAny(text.Text, "<>\n\x1b") || len(text.Text) > 3000 {
			t.Errorf("a block is %+v", text)
		}
	}
}
