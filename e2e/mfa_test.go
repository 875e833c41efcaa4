//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"qdesk/backend/aws/awstest"
	"qdesk/backend/nats/natstest"
)

func TestTheCodeComesFromTheTerminalAndTheBodyFromStandardInput(t *testing.T) {
	t.Parallel()
	server, home := awstest.Start(t), natstest.Dir(t)
	server.CreateQueue("orders", nil)
	settings := fmt.Sprintf("contexts: {prod: {type: aws, profile: mfa, endpoint: %q}}", server.URL)
	must(t, os.WriteFile(filepath.Join(home, "config.yaml"), []byte(settings), 0o600))
	put := func(keys string) (exit int, shown string) {
		command := commandIn(home, "qdesk", "queue", "put", "orders", "-", "-c", "prod")
		command.Env = append(command.Env, "AWS_CONFIG_FILE=../backend/aws/testdata/profiles-mfa.ini", "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
		command.Stdin = strings.NewReader("135791\n")
		terminal, err := pty.StartWithAttrs(command, nil, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2})
		must(t, err)
		defer terminal.Close()
		defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
		screen := bufio.NewReader(terminal)
		if keys != "" {
			shown, _ = screen.ReadString(')')
			_, err = terminal.WriteString(keys)
			must(t, err)
		}
		rest, _ := io.ReadAll(screen) // a pty ends with an error
		_ = command.Wait()
		return command.ProcessState.ExitCode(), shown + string(rest)
	}
	if exit, shown := put("24\x03"); exit != 4 || server.Requests(awstest.AnyOp) > 0 {
		t.Fatalf("ctrl+c gave %d: %s", exit, shown)
	}
	if exit, shown := put("9\x7f" + awstest.Code + "\r"); exit != 0 || !strings.Contains(shown, "MFA code for prod") || strings.Contains(shown, awstest.Code) {
		t.Fatalf("the code gave %d: %s", exit, shown)
	}
	if exit, shown := put(""); exit != 0 || !slices.Equal(server.Bodies("orders"), []string{"135791\n", "135791\n"}) {
		t.Errorf("the session gave %d and %q: %s", exit, server.Bodies("orders"), shown)
	}
}
