package config

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/durable"
)

// Key is one key of a new context.
type Key struct{ Name, Value string }

// NewContext is a context that is not in the settings file yet.
type NewContext struct {
	Name, Type string
	Keys       []Key
}

// Addition is a checked change to the settings file that only adds lines.
type Addition struct {
	Context Context
	// Lines are the context as it is written.
	Lines []string

	path          string
	before, after []byte
}

// PlanAddition works out the settings file with one more context, and checks that it reads. It writes nothing.
func (s *Settings) PlanAddition(added NewContext) (*Addition, error) {
	if err := s.checkNew(added); err != nil {
		return nil, err
	}
	before, err := readIfAny(s.Paths.Settings)
	if err != nil {
		return nil, err
	}
	old, err := Parse(bytes.NewReader(before), s.Paths, s.Drivers)
	if err != nil {
		return nil, err
	}
	isAdded := func(context Context) bool { return context.Name == added.Name }
	if slices.ContainsFunc(old.Contexts, isAdded) || slices.ContainsFunc(s.Contexts, isAdded) {
		return nil, backend.Errorf(backend.Invalid, "there is a context %s already", added.Name).
			WithHint("choose another name, or change it in %s", s.Paths.Settings)
	}
	// Read alone first, a mistake is known to be in the keys, and not in where they went.
	if _, err := Parse(strings.NewReader(insertContext("", added)), s.Paths, s.Drivers); err != nil {
		failure := backend.Describe(err)
		_, failure.Message, _ = strings.Cut(strings.TrimPrefix(failure.Message, s.Paths.Settings), ": ")
		return nil, failure
	}
	after := insertContext(string(before), added)
	next, err := Parse(strings.NewReader(after), s.Paths, s.Drivers)
	if err != nil || len(next.Contexts) != len(old.Contexts)+1 || !isAdded(next.Contexts[len(old.Contexts)]) {
		return nil, backend.Errorf(backend.Invalid,
			"%s is laid out in a way that qdesk cannot add to, and is unchanged", s.Paths.Settings).
			WithHint("save it as UTF-8, with each context on a line of its own under contexts:, or add this one in an editor")
	}
	return &Addition{next.Contexts[len(old.Contexts)], added.lines("  "), s.Paths.Settings, before, []byte(after)}, nil
}

var (
	keyName      = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	urlWithLogin = regexp.MustCompile(`://[^/]*@`)
)

func slotsOf(drivers []backend.Driver, contextType string) map[string]slot {
	slots := map[string]slot{}
	for _, driver := range drivers {
		if driver.Type == contextType {
			addSlots(slots, reflect.ValueOf(driver.NewSettings()).Elem())
		}
	}
	return slots
}

// KeyKind is what a settings key holds.
type KeyKind int

// The kinds.
const (
	UnknownKey KeyKind = iota
	PlainKey
	PathKey
	// VariableKey names the environment variable that holds a secret.
	VariableKey
)

// KindOfKey goes by the key's field in the settings of that type of context.
func KindOfKey(drivers []backend.Driver, contextType, key string) KeyKind {
	switch slot, known := slotsOf(drivers, contextType)[key]; {
	case !known:
		return UnknownKey
	case slot.value.Type() == reflect.TypeFor[backend.Path]():
		return PathKey
	case key == slot.secret+"_env":
		return VariableKey
	}
	return PlainKey
}

// checkNew keeps secrets out of the file. Its errors never quote a value.
func (s *Settings) checkNew(added NewContext) error {
	slots := slotsOf(s.Drivers, added.Type)
	seen := map[string]bool{"type": true}
	for _, key := range added.Keys {
		secret := slots[key.Name].secret
		switch {
		case !keyName.MatchString(key.Name):
			return backend.Errorf(backend.Invalid, "a key is lower-case letters, digits and underscores, such as role_arn")
		case seen[key.Name]:
			return backend.Errorf(backend.Invalid, "%s is given more than once", key.Name)
		case secret != "" && key.Name != secret+"_env" && key.Name != secret+"_file":
			return backend.Errorf(backend.Invalid, "%s is a secret, which does not belong on a command line", secret).
				WithHint("give %[1]s_env, the name of a variable, or %[1]s_file", secret)
		case key.Name == secret+"_env" && !variableName.MatchString(key.Value):
			return backend.Errorf(backend.Invalid, "%s is the name of a variable, without $, and not its value", key.Name)
		case urlWithLogin.MatchString(key.Value):
			return backend.Errorf(backend.Invalid, "%s must not hold a user or password", key.Name).
				WithHint("give them as user and password_env")
		}
		seen[key.Name] = true
	}
	return nil
}

func (n NewContext) lines(indent string) []string {
	lines := []string{scalar(n.Name) + ":", indent + "type: " + scalar(n.Type)}
	for _, key := range n.Keys {
		lines = append(lines, indent+key.Name+": "+scalar(key.Value))
	}
	return lines
}

var plainScalar = regexp.MustCompile(`^[\w/]([\w./:-]*[\w/])?$`)

func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

var (
	anyLine     = regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)
	lineEnding  = regexp.MustCompile(`\r\n|\r|\n`)
	contextsKey = regexp.MustCompile(`^(\x{feff}?["']?contexts["']?[ \t]*:)(?:[ \t]+(?:\{[ \t]*\}|~|null))?`)
)

// insertContext edits the text, because a YAML writer would reflow it. The caller checks the result.
func insertContext(text string, added NewContext) string {
	ending := cmp.Or(lineEnding.FindString(text), "\n")
	lines := anyLine.FindAllString(text, -1)
	start := slices.IndexFunc(lines, contextsKey.MatchString)
	if start < 0 {
		start, lines = len(lines), append(lines, "contexts:")
	}
	lines[start] = contextsKey.ReplaceAllString(lines[start], "$1")
	last, indent := sectionEnd(lines, start)
	for _, i := range []int{max(start-1, 0), last} {
		if !lineEnding.MatchString(lines[i]) {
			lines[i] += ending
		}
	}
	for _, line := range added.lines(indent) {
		lines[last] += indent + line + ending
	}
	return strings.Join(lines, "")
}

// sectionEnd finds the last line under a top-level key, and the indent of its keys.
// A comment in the first column is taken to be about what follows.
func sectionEnd(lines []string, start int) (last int, indent string) {
	last = start
	for i := start + 1; i < len(lines); i++ {
		content := strings.TrimSpace(lines[i])
		if content == "" || lines[i][0] == '#' {
			continue
		}
		if lines[i][0] != ' ' {
			break
		}
		last = i
		if indent == "" && content[0] != '#' {
			indent, _, _ = strings.Cut(lines[i], content)
		}
	}
	return last, cmp.Or(indent, "  ")
}

func readIfAny(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
		return nil, backend.Errorf(backend.Invalid, "%s is not a plain file of up to %d bytes", path, maxFileBytes)
	}
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, backend.Errorf(backend.Invalid, "read the settings: %w", err)
	}
	return content, nil
}

// Write replaces the settings file in one step, unless it has changed since the addition was planned.
func (a *Addition) Write() error {
	current, err := readIfAny(a.path)
	if err != nil {
		return err
	}
	if !bytes.Equal(current, a.before) {
		return backend.Errorf(backend.Failed, "%s was changed meanwhile", a.path).WithHint("nothing was added; try again")
	}
	if err = os.MkdirAll(filepath.Dir(a.path), 0o700); err == nil {
		err = durable.Replace(a.path, a.after)
	}
	if err != nil {
		return backend.Errorf(backend.Failed, "write the settings: %w", err)
	}
	return nil
}
