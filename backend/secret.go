package backend

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Path is a file named in the settings. The settings reader expands ~ and
// makes it absolute, relative to the settings file.
type Path string

// Secret is a setting that is never printed. A field `X` of this type is
// filled from whichever of the keys X, X_env, X_file and X_command is given.
type Secret struct {
	Literal string
	Env     string
	File    Path
	// Command is a program and its arguments. No shell runs it.
	Command []string
}

const hiddenSecret = "[secret]"

// Given reports whether the settings name the secret in any way.
func (s Secret) Given() bool {
	return s.Literal != "" || s.Env != "" || s.File != "" || len(s.Command) > 0
}

// RunsProgram reports whether revealing any of the secrets would.
func RunsProgram(secrets ...Secret) bool {
	return slices.ContainsFunc(secrets, func(s Secret) bool { return len(s.Command) > 0 })
}

// Reveal fetches the secret anew, so that a rotated one is picked up. Its
// errors name where the secret should be, never what was found there.
func (s Secret) Reveal(ctx context.Context) (string, error) {
	switch {
	case s.Env != "":
		value := os.Getenv(s.Env)
		if value == "" {
			return "", Errorf(Denied, "the environment variable %s is not set", s.Env).
				WithHint("export %s, or change the setting that names it", s.Env)
		}
		return value, nil
	case s.File != "":
		content, err := os.ReadFile(string(s.File))
		if err != nil {
			return "", Errorf(Denied, "read a secret: %w", err)
		}
		return trimSecret(content), nil
	case len(s.Command) > 0:
		command := exec.CommandContext(ctx, s.Command[0], s.Command[1:]...)
		command.Env = secretCommandEnvironment()
		command.WaitDelay = time.Second // an agent that it starts may keep its pipes open
		output, err := command.Output()
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			return "", Errorf(Denied, "run %s for a secret: %w", s.Command[0], err)
		}
		return trimSecret(output), nil
	}
	return s.Literal, nil
}

// trimSecret drops what editors and programs put around one line.
func trimSecret(content []byte) string {
	return strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n")
}

func (Secret) String() string { return hiddenSecret }

// GoString hides the secret from %#v.
func (Secret) GoString() string { return hiddenSecret }

// LogValue hides the secret from logs.
func (Secret) LogValue() slog.Value { return slog.StringValue(hiddenSecret) }

// MarshalText hides the secret from JSON.
func (Secret) MarshalText() ([]byte, error) { return []byte(hiddenSecret), nil }
