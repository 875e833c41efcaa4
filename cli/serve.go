package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/findings"
	"qdesk/admin/supervisor"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/codec/safetext"
	"qdesk/ui/sshd"
)

// sessionPatience is how long sessions get to release what they hold.
const sessionPatience = 20 * time.Second

func (in *invocation) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Keep nodes running, send alerts, and serve metrics and SSH",
		Long: "Keep the configured nodes running. As the settings say, also send alerts, offer metrics, and serve " +
			"the console and the commands over SSH.\nSIGHUP reloads the settings. SIGTERM stops cleanly.",
		Example: examples([]string{"serve", "serve --config /etc/qdesk/config.yaml"}),
		Args:    refuseUnknownCommand,
		RunE:    func(cmd *cobra.Command, _ []string) error { return in.runServe(cmd.Context()) },
	}
}

func (in *invocation) runServe(ctx context.Context) error {
	// Ignore takes SIGHUP away from Main, for which it is an interrupt.
	signal.Ignore(syscall.SIGHUP)
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	options := admin.Options{HostsNodes: true, Jobs: true}
	return in.withCoreOf(options, in.stderr, func(core *admin.Core) error {
		return (&server{in: in, core: core}).run(ctx, hangups)
	})
}

// server is one run of `qdesk serve`.
type server struct {
	in   *invocation
	core *admin.Core
	// ssh is nil while the settings ask for none. started is what it began with.
	ssh     *sshd.Server
	started config.SSH
	// metrics is nil while the settings ask for none.
	metrics *metricsListener
}

func (s *server) run(ctx context.Context, hangups <-chan os.Signal) error {
	caller := s.in.effectiveCaller()
	defer s.stopMetrics()
	if _, err := s.applyListeners(s.core.Settings()); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var supervising sync.WaitGroup
	defer supervising.Wait()
	defer stop()
	supervising.Go(func() { watch.On(s.core).SendAlerts(ctx, caller) })
	// A cluster that is away may come back. An embedded engine that cannot start needs a person,
	// whom alerts or metrics can call.
	if _, err := s.core.Nodes(ctx, caller); err != nil && ctx.Err() == nil {
		if settings := s.core.Settings(); settings.Engine == "" && len(settings.Alerts) == 0 && settings.Metrics == nil {
			s.stopSSH()
			return err
		}
		s.core.Logger("serve").Error("the engine is away; the nodes start when it answers", "error", err)
	}
	supervising.Go(func() { supervisor.Run(ctx, s.core, caller) })
	supervising.Go(func() { watch.On(s.core).LogFindings(ctx, caller) })
	s.announce(ctx, backend.ClassInfo, "SERVE.START", fmt.Sprintf("serving as process %d", os.Getpid()))
	for {
		select {
		case <-hangups:
			s.reload(ctx)
		case <-ctx.Done():
			s.stopSSH()
			supervising.Wait()
			s.announce(context.WithoutCancel(ctx), backend.ClassInfo, "SERVE.STOP", "stopping")
			return nil
		}
	}
}

// reload applies all of the settings file, or none of it. Keys files count as they are now, in either case.
func (s *server) reload(ctx context.Context) {
	var needRestart []string
	paths := s.core.Settings().Paths
	paths.Named = true // a file that has gone is a mistake, not an order to stop everything
	settings, err := config.Load(paths, s.in.drivers)
	if err == nil {
		settings.Paths = s.core.Settings().Paths
		needRestart, err = s.applyListeners(settings)
	}
	if err != nil && !errors.Is(err, sshd.ErrKeysLeftOut) {
		if s.ssh != nil {
			err = errors.Join(err, s.ssh.Reload(*s.core.Settings().SSH))
		}
		s.core.StopForbiddenJobs()
		s.reloadFailed(ctx, "the old settings stay", err)
		return
	}
	class, summary := backend.ClassInfo, "settings reloaded"
	if needRestart = append(needRestart, s.core.Reload(settings)...); len(needRestart) > 0 {
		class, summary = backend.ClassWarn, summary+"; a restart is needed for "+strings.Join(needRestart, ", ")
	}
	if err != nil {
		s.reloadFailed(ctx, summary+"; SSH keys that could not be read do not work", err)
		return
	}
	s.core.SetTrouble(nil)
	s.announce(ctx, class, "SERVE.RELOAD", summary)
}

// reloadFailed gives the reason to the server's output alone: it may quote the settings, and viewers read the rest.
func (s *server) reloadFailed(ctx context.Context, outcome string, reason error) {
	const hint = "the reason is in the output of qdesk serve; mend it, and send SIGHUP again"
	summary := "a reload failed: " + outcome
	s.core.SetTrouble(&backend.Trouble{Rule: findings.ReloadFailed, Summary: summary, Hint: hint, Since: time.Now()})
	s.core.Announce(ctx, backend.Entry{
		Class: backend.ClassError, Name: "SERVE.RELOAD_FAILED", Summary: summary + "; " + hint,
	})
	fmt.Fprintln(s.in.stderr, safetext.Line(outcome+": "+reason.Error()))
}

// applyListeners leaves the metrics where they were if the settings are refused.
func (s *server) applyListeners(settings *config.Settings) (needRestart []string, err error) {
	before := s.metricsAddress()
	if err = s.moveMetrics(settings.Metrics.Address()); err == nil {
		needRestart, err = s.applySSH(settings)
	}
	if err != nil && !errors.Is(err, sshd.ErrKeysLeftOut) {
		err = errors.Join(err, s.moveMetrics(before))
	}
	return needRestart, err
}

// applySSH starts, changes or stops the SSH server.
func (s *server) applySSH(settings *config.Settings) (needRestart []string, err error) {
	switch {
	case settings.SSH == nil:
		s.stopSSH()
		return nil, nil
	case s.ssh == nil:
		return nil, s.startSSH(settings)
	}
	if settings.SSH.Address() != s.started.Address() {
		needRestart = append(needRestart, "ssh.listen")
	}
	if settings.SSH.HostKeyFile != s.started.HostKeyFile {
		needRestart = append(needRestart, "ssh.host_key_file")
	}
	return needRestart, s.ssh.Reload(*settings.SSH)
}

func (s *server) startSSH(settings *config.Settings) error {
	listening, err := sshd.Listen(sshd.Options{
		Settings: *settings.SSH, StateDir: settings.Paths.State,
		Handler: s.in.remoteHandler(s.core), OnLogin: s.core.RecordLogin, Log: s.core.Logger("ssh"),
	})
	if err != nil {
		return err
	}
	s.ssh, s.started = listening, *settings.SSH
	fmt.Fprintf(s.in.stderr, "listening for SSH on %s with the host key %s\n", listening.Addr(), listening.Fingerprint())
	return nil
}

func (s *server) stopSSH() {
	if s.ssh == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), sessionPatience)
	defer cancel()
	if err := s.ssh.Shutdown(ctx); err != nil {
		s.core.Logger("serve").Error("some sessions did not end in time", "error", err)
	}
	s.ssh = nil
}

// announce tells both the activity log and whoever reads the server's output.
func (s *server) announce(ctx context.Context, class backend.Class, name, summary string) {
	s.core.Announce(ctx, backend.Entry{Class: class, Name: name, Summary: summary})
	fmt.Fprintln(s.in.stderr, safetext.Line(summary))
}
