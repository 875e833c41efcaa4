package rest_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/backend/retry"
)

func want[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

// wantError looks for the words in the message and the hint.
func wantError(t *testing.T, err error, kind backend.Kind, words ...string) {
	t.Helper()
	if backend.KindOf(err) != kind {
		t.Fatalf("error %v of kind %q, want %s", err, backend.KindOf(err), kind)
	}
	text := err.Error() + "; " + backend.Describe(err).Hint
	for _, word := range words {
		if !strings.Contains(text, word) || strings.Contains(text, resttest.Password) {
			t.Errorf("want %q and no password in %q", word, text)
		}
	}
}

// start serves a queue manager with the queue Q.
func start(t *testing.T, options ...resttest.Option) *resttest.Server {
	server := resttest.Start(t, options...)
	server.Manager.Must(t, "DEFINE QLOCAL(Q)")
	return server
}

func connect(t *testing.T, server *resttest.Server, changes ...func(*rest.Config)) *rest.Client {
	t.Helper()
	config := server.Config()
	for _, change := range changes {
		change(&config)
	}
	client, err := rest.New(config)
	backendtest.Must(t, err)
	t.Cleanup(func() { backendtest.Must(t, client.Close()) })
	return client
}

func as(user string) func(*rest.Config) { return func(c *rest.Config) { c.User = user } }

func retrying(c *rest.Config) { c.Retry = retry.Policy{Bound: 3, Period: time.Millisecond} }

func display(t *testing.T, client *rest.Client) error {
	_, err := client.Run(t.Context(), mqsc.Command{Verb: "display", Qualifier: "qlocal", Name: "Q"})
	return err
}

func send(t *testing.T, client *rest.Client, message backend.Message) error {
	sent, err := client.Send(t.Context(), "Q", []backend.Message{message})
	if err != nil {
		return err
	}
	return sent[0].Err
}

var hello = backend.Message{Body: []byte("hello")}

func TestAnyPastedURLWorks(t *testing.T) {
	for pasted, root := range map[string]string{
		"mq:9443":                                      "https://mq:9443",
		"https://mq:9443/ibmmq/console/#/manage":       "https://mq:9443",
		"https://mq/ibmmq/console/login.html?x=1":      "https://mq",
		"http://mq:9080/ibmmq/rest":                    "http://mq:9080",
		"https://mq/ibmmq/rest/v1/admin/qmgr/QM/queue": "https://mq",
		"https://gate/ibmmq/ibmmq/rest/v2/":            "https://gate/ibmmq",
		"https://[::1]:9443/team/":                     "https://[::1]:9443/team",
	} {
		want(t, pasted, rest.Config{URL: " " + pasted + "\n"}.Address(), root)
	}
	for _, bad := range []string{"", "ftp://mq", "mq(1414) x", "https://ops:" + resttest.Password + "@mq"} {
		wantError(t, rest.Config{URL: bad}.Validate(), backend.Invalid, "url")
	}
}

func TestTokenIsRenewedAndEnded(t *testing.T) {
	server := start(t, resttest.TLS)
	client := connect(t, server, func(c *rest.Config) { c.Login = rest.LoginToken })
	backendtest.Must(t, display(t, client), display(t, client))
	server.ExpireTokens()
	backendtest.Must(t, send(t, client, backend.Message{Body: hello.Body, Details: details("persistence", "persistent")}), client.Close())
	want(t, "logins and logouts", []int{server.Requests("POST", "/login"), server.Requests("DELETE", "/login")}, []int{2, 1})
	want(t, "bodies", server.Manager.Bodies(t, "Q"), []string{"hello"})
}

func TestWrongPasswordIsTriedOnce(t *testing.T) {
	for _, login := range []string{rest.LoginBasic, rest.LoginToken} {
		server := start(t)
		client := connect(t, server, retrying, func(c *rest.Config) { c.Login, c.Password = login, backend.Secret{Literal: "wrong"} })
		wantError(t, display(t, client), backend.Denied, "MQWB0104E", "password")
		want(t, "requests", server.Requests("", ""), 1)
	}
}

func TestRoles(t *testing.T) {
	server := start(t)
	wantError(t, send(t, connect(t, server, as(resttest.Admin)), hello), backend.Denied, "MQWebUser", "messaging_user")
	backendtest.Must(t, send(t, connect(t, server, as(resttest.Admin), func(c *rest.Config) {
		c.MessagingUser, c.MessagingPassword = resttest.Application, c.Password
	}), hello))
	_, err := connect(t, server, as(resttest.Reader)).RunText(t.Context(), "CLEAR QLOCAL(Q)")
	wantError(t, err, backend.Denied, "MQWB0113E", "only reads")
}

func TestCertificates(t *testing.T) {
	server := start(t, resttest.TLS)
	wantError(t, display(t, connect(t, server, func(c *rest.Config) { c.CAFile = "" })), backend.Denied, "cannot trust", "ca_file")
	wantError(t, display(t, connect(t, start(t), func(c *rest.Config) { c.URL = strings.TrimPrefix(c.URL, "http://") })), backend.Invalid, "no TLS")

	public, private, err := ed25519.GenerateKey(nil)
	backendtest.Must(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: resttest.Operator}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	backendtest.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	file := filepath.Join(t.TempDir(), "ops.pem")
	backendtest.Must(t, err, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	wantError(t, display(t, connect(t, server, as(""))), backend.Denied, "cert_file")
	backendtest.Must(t, display(t, connect(t, server, as(""), func(c *rest.Config) { c.CertFile, c.KeyFile = backend.Path(file), backend.Path(file) })))
}

func TestRedirectIsNotFollowed(t *testing.T) {
	server := start(t)
	front := httptest.NewServer(http.RedirectHandler(server.URL+"/signon?ticket="+resttest.Password, http.StatusTemporaryRedirect))
	defer front.Close()
	wantError(t, display(t, connect(t, server, func(c *rest.Config) { c.URL = front.URL })), backend.Failed, "/signon", "no redirect")
	want(t, "requests", server.Requests("", ""), 0)
}

func TestGateway(t *testing.T) {
	server := start(t)
	wantError(t, display(t, connect(t, server, func(c *rest.Config) { c.QueueManager = resttest.Remote })), backend.NotFound, "gateway")
	client := connect(t, server, func(c *rest.Config) { c.QueueManager, c.Gateway = resttest.Remote, mqtest.Name })
	backendtest.Must(t, display(t, client))
	wantError(t, send(t, client, hello), backend.NotFound, "not messages")
}

func TestFallsBackToVersion2(t *testing.T) {
	for _, login := range []string{rest.LoginBasic, rest.LoginToken} {
		server := start(t, resttest.WithoutV3)
		client := connect(t, server, func(c *rest.Config) { c.Login = login })
		backendtest.Must(t, send(t, client, hello))
		backendtest.Must(t, client.Remove(t.Context(), "Q", browse(t, client))...)
		wantError(t, send(t, client, backend.Message{Attributes: []backend.Attribute{backend.TextAttribute("a", "b")}}), backend.Invalid, "9.2.5")
		want(t, "bodies", server.Manager.Bodies(t, "Q"), nil)
	}
}

func TestRefusalsNameCauseAndNextStep(t *testing.T) {
	const page = "<html><head><title>Corp &amp; Co\n gateway</title></head></html>"
	envelope := func(id string) string { return `{"error":[{"messageId":"` + id + `","message":"` + id + `: no."}]}` }
	for _, c := range []struct {
		status int
		body   string
		kind   backend.Kind
		words  []string
	}{
		{502, page, backend.Unreachable, []string{"502", "Corp & Co gateway", "dspmqweb"}},
		{200, page, backend.Failed, []string{"web page", "sign-on"}},
		{200, "{}", backend.Failed, []string{"other than an mqweb reply"}},
		{401, "", backend.Denied, []string{"401", "password"}},
		{403, page, backend.Denied, []string{"403", "role"}},
		{503, "", backend.Unreachable, []string{"dspmq"}},
		{400, envelope("MQWB0100E"), backend.Failed, []string{"MQWB0100E", "csrf"}},
		{400, envelope("MQWB0120E"), backend.Invalid, []string{"MQSC prompt"}},
		{400, envelope("MQWB0302E"), backend.Invalid, []string{"property"}},
		{403, envelope("MQWB0108E"), backend.Denied, []string{"mqwebuser.xml"}},
		{500, envelope("MQWB0004E"), backend.Unreachable, []string{"active instance"}},
	} {
		server := start(t)
		server.Inject(resttest.Fault{Status: c.status, Body: c.body})
		wantError(t, display(t, connect(t, server)), c.kind, c.words...)
	}
}

func TestOnlyWhatIsSafeIsRetried(t *testing.T) {
	for _, fault := range []resttest.Fault{{After: true}, {After: true, Status: 504}, {After: true, Status: 200, Body: "<h1>Sign on</h1>"}} {
		server := start(t)
		server.Manager.PutText(t, "Q", "first", "second")
		client := connect(t, server, retrying)
		browsed := browse(t, client)
		fault.Path = "/message"
		server.Inject(fault)
		sent, err := client.Send(t.Context(), "Q", []backend.Message{hello, hello})
		backendtest.Must(t, err)
		wantError(t, sent[0].Err, backend.Unknown, "look before")
		wantError(t, sent[1].Err, backend.Unreachable, "not tried")

		fault.Method = "DELETE"
		server.Inject(fault)
		errs := client.Remove(t.Context(), "Q", browsed)
		wantError(t, errs[0], backend.Unknown)
		wantError(t, errs[1], backend.Unreachable, "not tried")
		want(t, "bodies", server.Manager.Bodies(t, "Q"), []string{"second", "hello"})

		fault.Method, fault.Path = "", "/mqsc"
		server.Inject(fault)
		_, err = client.RunText(t.Context(), "CLEAR QLOCAL(Q)")
		wantError(t, err, backend.Unknown)
	}
	server := start(t)
	client := connect(t, server, retrying)
	server.Inject(resttest.Fault{Times: 2})
	backendtest.Must(t, display(t, client))
	server.Inject(resttest.Fault{Times: 3, Status: 503})
	wantError(t, display(t, client), backend.Unreachable)
	want(t, "requests", server.Requests("", ""), 6)
}
