package views

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
)

// keymap holds the keys that the settings give to actions.
type keymap map[*admin.Action]string

func (k keymap) of(action *admin.Action) string { return cmp.Or(k[action], action.Key) }

// keyName leaves out ctrl with h, i, j and m, which terminals send as backspace, tab and enter.
var keyName = regexp.MustCompile(`^([!-~]|ctrl\+[a-gkln-z]|alt\+[a-z0-9]|f[1-9]|f1[0-2])$`)

// reservedKeys are the console's own on every screen, and reservedOn those on the screens of one kind.
var (
	reservedKeys = strings.Fields("enter esc tab shift+tab space up down left right pgup pgdown home end " +
		"j k g G o O c y q / : ? ! . 1 2 3 4 5 6 7 8 9 ctrl+a ctrl+c ctrl+e ctrl+r ctrl+s ctrl+w")
	reservedOn = map[admin.ObjectKind][]string{
		admin.OnMessage: strings.Fields("a b B f s x E T n N - + ="),
		admin.OnQueue:   {"t"},
		admin.OnFinding: {"f"},
		admin.OnMuted:   {"f"},
	}
)

// newKeymap checks the settings' keys together, so that two actions can swap theirs.
func newKeymap(actions admin.Table, settings config.UI) (keymap, error) {
	keyError := func(format string, args ...any) *backend.Error { return settings.Errorf("ui.keys: "+format, args...) }
	keys, commands := keymap{}, slices.Sorted(maps.Keys(settings.Keys))
	rebound := make([]*admin.Action, len(commands))
	for i, command := range commands {
		key := settings.Keys[command]
		action, rest := actions.Find(strings.Fields(command))
		switch {
		case action == nil || len(rest) > 0:
			return nil, keyError("there is no action %q", command).WithHint("name it by its command, such as queue purge")
		case len(action.On) == 0 || slices.Contains(reservedKeys, action.Key):
			return nil, keyError("%s cannot be given a key", command).
				WithHint("only actions on a row can, and enter stays as it is")
		case keys[action] != "":
			return nil, keyError("%s is given two keys", action.Command)
		case isReserved(key, action):
			return nil, keyError("%s cannot have %s, which is reserved for the console", command, key).
				WithHint("? in the console lists its keys")
		case !keyName.MatchString(key):
			return nil, keyError("%s: %q is not a key", command, key).
				WithHint("give a character, ctrl+LETTER, alt+LETTER, or f1 to f12")
		}
		keys[action], rebound[i] = key, action
	}
	for _, action := range rebound {
		for _, kind := range action.On {
			for _, other := range actions.On(kind) {
				if other != action && keys.of(other) == keys[action] {
					return nil, keyError("%s and %s would both be %s on a %s", action.Command, other.Command, keys[action], kind).
						WithHint("give one of them another key")
				}
			}
		}
	}
	return keys, nil
}

func isReserved(key string, action *admin.Action) bool {
	return slices.Contains(reservedKeys, key) || key != action.Key &&
		slices.ContainsFunc(action.On, func(kind admin.ObjectKind) bool { return slices.Contains(reservedOn[kind], key) })
}
