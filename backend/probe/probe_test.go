package probe_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"qdesk/backend"
	"qdesk/backend/aws"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/backend/nats"
	"qdesk/backend/probe"
	"qdesk/backend/rv"
	"qdesk/backend/rv/rvtest"
)

func expect(t *testing.T, settings backend.Settings, want string, kind backend.Kind) {
	t.Helper()
	prober := probe.Prober{Log: slog.New(slog.DiscardHandler), Lookup: func(context.Context, string) ([]string, error) {
		return nil, errors.New("no such host")
	}}
	steps, err := prober.Run(t.Context(), settings)
	var outcomes []string
	for _, step := range steps[:6] { // the rights follow
		if step.Outcome != probe.NotTried {
			outcomes = append(outcomes, string(step.Outcome))
		}
	}
	if got := strings.Join(outcomes, " "); got != want || backend.KindOf(err) != kind {
		t.Errorf("want %s (%s), got %+v (%s)", want, kind, steps, backend.KindOf(err))
	}
}

func TestRendezvous(t *testing.T) {
	expect(t, rvtest.Start(t).Settings(), "ok skipped ok skipped ok skipped", "")
	expect(t, &rv.Settings{Daemon: "daemon.invalid:7500"}, "ok failed", backend.Unreachable)
}

func TestIBMMQ(t *testing.T) {
	mqweb := resttest.Start(t, resttest.TLS)
	config, settings := mqweb.Config(), ibmmq.Driver.NewSettings().(*ibmmq.Settings)
	settings.QueueManager, settings.User, settings.Password, settings.REST = config.QueueManager, config.User, config.Password, config
	expect(t, settings, "ok skipped ok ok ok ok", "")
	settings.User = "no-role"
	expect(t, settings, "ok skipped ok ok ok failed", backend.Denied)
	settings.Password.Literal = "wrong"
	expect(t, settings, "ok skipped ok ok failed", backend.Denied)
	settings.REST.CAFile = ""
	expect(t, settings, "ok skipped ok failed", backend.Denied)
	settings.REST.CAFile = backend.Path(filepath.Join(t.TempDir(), "missing.pem"))
	expect(t, settings, "failed", backend.Invalid)
}

func TestAWS(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "none"))
	on := func(hooks ...awstest.Hook) *aws.Settings {
		service, settings := awstest.Start(t), aws.Driver.NewSettings().(*aws.Settings)
		for _, hook := range hooks {
			service.Inject(hook)
		}
		settings.Region, settings.Endpoint, settings.KeyID.Literal, settings.Secret.Literal = awstest.Region, service.URL, "test", "test"
		return settings
	}
	expect(t, on(awstest.Always("ListQueues", awstest.ExpiredToken())), "ok skipped ok skipped failed", backend.Denied)
	denied := awstest.Fail(http.StatusForbidden, "AccessDenied")
	expect(t, on(awstest.Always(awstest.AnyOp, denied)), "ok skipped ok skipped ok failed", backend.Denied)
	expect(t, on(awstest.Always("ListQueues", denied)), "ok skipped ok skipped ok ok", "")
	settings := on()
	expect(t, settings, "ok skipped ok skipped ok ok", "")
	settings.Proxy.Literal = settings.Endpoint // the double answers a proxy's requests too
	expect(t, settings, "ok skipped skipped skipped ok ok", "")
}

func TestNATS(t *testing.T) {
	running, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, Authorization: "right", AuthTimeout: 60, JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	running.Start()
	defer running.WaitForShutdown()
	defer running.Shutdown()
	if !running.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	settings := &nats.Settings{URL: running.ClientURL(), Token: backend.Secret{Literal: "right"}, Replicas: 1}
	expect(t, settings, "ok skipped ok skipped ok ok", "")
	settings.Token.Literal = "wrong"
	expect(t, settings, "ok skipped ok skipped failed", backend.Denied)
	settings.URL = "tls://gone.invalid,tls://" + running.Addr().String()
	expect(t, settings, "ok skipped ok failed", backend.Unreachable)
}
