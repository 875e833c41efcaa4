package nats_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// oldServersVariable lists nats-server programs, as PATH lists folders.
const oldServersVariable = "QDESK_TEST_OLD_NATS"

const plainConfig = "listen: 127.0.0.1:@PORT@\njetstream { store_dir: \"@DIR@/js\" }\n"

// starter runs a server on a configuration, in which @PORT@ and @DIR@ are still to be filled in, and returns its URL.
type starter func(t *testing.T, config string) string

func configFile(t *testing.T, config string) string {
	return string(saved(t, []byte(strings.NewReplacer("@PORT@", "-1", "@DIR@", filepath.ToSlash(t.TempDir())).Replace(config))))
}

func configuredServer(t *testing.T, config string) *server.Server {
	options := must(server.ProcessConfigFile(configFile(t, config)))
	options.NoSigs = true
	s := must(server.NewServer(options))
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return s
}

func startCurrent(t *testing.T, config string) string {
	return "nats://" + configuredServer(t, config).Addr().String()
}

func startProgram(program string) starter {
	return func(t *testing.T, config string) string {
		command := exec.CommandContext(t.Context(), program, "-c", configFile(t, config))
		log := must(command.StderrPipe())
		must(0, command.Start())
		var later strings.Builder
		var reading sync.WaitGroup
		t.Cleanup(func() {
			reading.Wait()
			if _ = command.Wait(); t.Failed() {
				t.Logf("the server said:\n%.4000s", &later)
			}
		})
		var said []string
		for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
			if _, address, found := strings.Cut(lines.Text(), "Listening for client connections on "); found {
				reading.Go(func() { _, _ = io.Copy(&later, log) })
				return "nats://" + address
			}
		}
		t.Fatalf("%s did not start: %s", program, strings.Join(said, "\n"))
		return ""
	}
}

// onEveryVersion runs a test on this server and the old ones, all at once, since they mostly wait.
func onEveryVersion(t *testing.T, test func(t *testing.T, start starter)) {
	t.Parallel()
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() { t.Run("current", func(t *testing.T) { test(t, startCurrent) }) })
	programs := filepath.SplitList(os.Getenv(oldServersVariable))
	if len(programs) == 0 {
		t.Run("old", func(t *testing.T) { t.Skipf("set %s to old nats-server programs, as .ci/run does", oldServersVariable) })
	}
	for _, program := range programs {
		version := strings.TrimSpace(strings.TrimPrefix(string(must(exec.CommandContext(t.Context(), program, "-v").Output())), "nats-server:"))
		group.Go(func() { t.Run(version, func(t *testing.T) { test(t, startProgram(program)) }) })
	}
}
