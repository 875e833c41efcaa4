package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/backend/program"
	"qdesk/messages/intake"
	"qdesk/nodes/node"
)

const (
	// refusalExit is EX_DATAERR, by which a program says that trying again cannot help.
	refusalExit = 65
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
	passEnv []string
	log     programLog
	timeout time.Duration
	narrows *narrows
}

func (n *Node) openProgram(d node.Destination) (terminal, error) {
	path, err := program.Find(d.Exec[0], n.settings.Folder)
	if err != nil {
		return nil, invalid("%w", err)
	}
	narrows := n.narrowsTo(d, backend.AllParts&^backend.AttributesPart, "a program gets only a body and attributes")
	return programTerminal{
		life: n.life, path: path, args: d.Exec[1:], folder: n.settings.Folder, passEnv: d.PassEnv,
		log: n.programLog(), timeout: cmp.Or(d.Timeout, attemptTimeout), narrows: narrows,
	}, nil
}

func (p programTerminal) store(_ context.Context, message backend.Message) error {
	ctx, stopLingering := intake.Lingering(p.life, closeTimeout)
	defer stopLingering()
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	var stderr lastBytes
	command := program.Command(ctx, p.path, p.args...)
	command.Dir, command.Env = p.folder, p.environment(message.Attributes)
	command.Stdin, command.Stderr = bytes.NewReader(message.Body), &stderr
	err := command.Run()
	whereabouts := p.log.keep(command.ProcessState, stderr)
	if command.ProcessState != nil && command.ProcessState.Success() {
		p.narrows.pass(message)
		return nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("it was killed after %s", p.timeout)
	}
	if whereabouts != "" {
		err = fmt.Errorf("%w (%s)", err, whereabouts)
	}
	if command.ProcessState.ExitCode() == refusalExit {
		return invalid("%w", err)
	}
	return err
}

// environment is the node's own without its secrets, with a variable for each attribute.
func (p programTerminal) environment(attributes []backend.Attribute) []string {
	variables := slices.DeleteFunc(backend.ProgramEnvironment(p.passEnv...), func(variable string) bool {
		return strings.HasPrefix(variable, attributePrefix)
	})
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
