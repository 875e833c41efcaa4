package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"qdesk/admin/intake"
	"qdesk/backend"
	"qdesk/codec/safetext"
)

const (
	maxProgramTimeout = time.Hour
	// refusalExit is EX_DATAERR, by which a program says that trying again cannot help.
	refusalExit = 65
	// stderrBytes is how much of the end of a program's complaint is kept.
	stderrBytes = 512
	// attributePrefix keeps a sender from setting a variable that means something, such as PATH.
	attributePrefix = "QDESK_ATTR_"
)

// programTerminal runs a program for each message, without a shell.
type programTerminal struct {
	// life is the node's. A program has its own time-out, so no attempt's applies.
	life    context.Context
	path    string
	args    []string
	folder  string
	timeout time.Duration
	narrows *narrows
}

func (n *Node) openProgram(d Destination) (terminal, error) {
	program := d.Exec[0]
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(n.settings.Folder, program)
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return nil, invalid("%w", err)
	}
	path, err = filepath.Abs(path)
	narrows := n.narrowsTo(d, backend.AllParts&^backend.AttributesPart, "a program gets only a body and attributes")
	return programTerminal{n.life, path, d.Exec[1:], n.settings.Folder, cmp.Or(d.Timeout, attemptTimeout), narrows}, err
}

func (p programTerminal) store(_ context.Context, message backend.Message) error {
	ctx, stopLingering := intake.Lingering(p.life, closeTimeout)
	defer stopLingering()
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	var stderr lastBytes
	command := exec.CommandContext(ctx, p.path, p.args...) //nolint:contextcheck // See life.
	command.Dir, command.Env = p.folder, environment(message.Attributes)
	command.Stdin, command.Stderr = bytes.NewReader(message.Body), &stderr
	command.WaitDelay = time.Second // a child of the program may keep its pipes open
	killWithChildren(command)
	err := command.Run()
	if command.ProcessState != nil && command.ProcessState.Success() {
		p.narrows.pass(message)
		return nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("it was killed after %s", p.timeout)
	}
	if complaint := strings.TrimSpace(string(stderr)); complaint != "" {
		err = fmt.Errorf("%w: %s", err, safetext.Line(complaint))
	}
	if command.ProcessState.ExitCode() == refusalExit {
		return invalid("%w", err)
	}
	return err
}

// environment is the node's own, with a variable for each attribute.
func environment(attributes []backend.Attribute) []string {
	variables := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, attributePrefix) })
	for _, attribute := range attributes {
		name, value := strings.Map(variableRune, strings.ToUpper(attribute.Name)), string(attribute.Value)
		if attribute.BaseType() == backend.BinaryType || strings.ContainsRune(value, 0) {
			name, value = name+"_BASE64", base64.StdEncoding.EncodeToString(attribute.Value)
		}
		variables = append(variables, attributePrefix+name+"="+value)
	}
	return variables
}

func variableRune(r rune) rune {
	if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (l *lastBytes) Write(data []byte) (int, error) {
	all := slices.Concat(*l, data)
	*l = all[max(0, len(all)-stderrBytes):]
	return len(data), nil
}
