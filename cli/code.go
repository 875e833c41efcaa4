package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/charmbracelet/x/term"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/safetext"
)

// askForCodes asks for what a request's logins need, before anything else is read. With nobody
// to ask it does nothing: the request then fails at once, and says how a script gives a code.
func (in *invocation) askForCodes(ctx context.Context, core *admin.Core, request admin.Request) error {
	if in.caller.Remote || !in.stderrIsTTY {
		return nil
	}
	for _, param := range request.Action.Params {
		if param.Type == admin.Secret && param.Required && !request.Args.Has(param.Name) {
			answer, err := in.askHidden(ctx, "The "+param.Name+": ")
			if err != nil || answer == "" {
				return err
			}
			request.Args[param.Name] = []string{answer}
		}
	}
	for {
		wanted, is := core.CodeWanted(ctx, request)
		if !is {
			return nil
		}
		code, err := in.askHidden(ctx, "MFA code for "+wanted.Context+" ("+wanted.Device+"): ")
		if err != nil || code == "" {
			return err
		}
		if _, err := core.LogIn(ctx, request.Caller, wanted.Context, code); err != nil {
			return err
		}
	}
}

// askHidden reads from the terminal itself, since standard input may be a body. With no terminal the answer is "".
func (in *invocation) askHidden(ctx context.Context, prompt string) (string, error) {
	device := "/dev/tty"
	if runtime.GOOS == "windows" {
		device = "CONIN$"
	}
	keys, err := os.OpenFile(device, os.O_RDWR, 0)
	if err != nil {
		return "", nil //nolint:nilerr // There is nobody to ask.
	}
	defer keys.Close()
	// In raw mode ctrl+c is a key, so the echo always comes back.
	before, err := term.MakeRaw(keys.Fd())
	if err != nil {
		return "", nil //nolint:nilerr // The same.
	}
	defer fmt.Fprintln(in.stderr)
	defer term.Restore(keys.Fd(), before) //nolint:errcheck // A terminal that has gone needs no restoring.
	fmt.Fprint(in.stderr, safetext.Line(prompt))
	answer, err := readHidden(ctx, keys)
	if err != nil {
		return "", backend.Errorf(backend.Denied, "no code was given: interrupted")
	}
	return strings.TrimSpace(answer), nil
}

// readHidden reads one line of a raw terminal, and not a key more.
func readHidden(ctx context.Context, keys io.Reader) (string, error) {
	ctx, lines, stop := newKeyboard(ctx, &oneLine{keys: keys}, io.Discard)
	defer stop()
	line, err := io.ReadAll(lines)
	if err == nil {
		err = ctx.Err()
	}
	return string(line), err
}

// oneLine ends with the key that ends a line.
type oneLine struct {
	keys  io.Reader
	ended bool
}

func (l *oneLine) Read(buffer []byte) (int, error) {
	if l.ended {
		return 0, io.EOF
	}
	n, err := l.keys.Read(buffer[:1])
	l.ended = n == 1 && strings.ContainsRune("\r\n\x03\x04", rune(buffer[0]))
	return n, err
}
