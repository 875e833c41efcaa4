package mqtest

import (
	"slices"
	"strings"

	"qdesk/backend/ibmmq/mqsc"
)

// Authority is a right on an object, as setmqaut writes it without its sign.
type Authority string

// The authorities. Administer stands for any of those that change an object by a command.
const (
	Connect        Authority = "connect"
	Put            Authority = "put"
	Get            Authority = "get"
	Browse         Authority = "browse"
	Inquire        Authority = "inq"
	Publish        Authority = "pub"
	Subscribe      Authority = "sub"
	PassAllContext Authority = "passall"
	SetAllContext  Authority = "setall"
	Display        Authority = "dsp"
	Administer     Authority = "alladm"
)

// commandAuthorities are by verb. Any other needs Administer.
var commandAuthorities = map[string]Authority{
	"display": Display, "define": "crt", "alter": "chg", "clear": "clr", "delete": "dlt", "start": "ctrl",
	"stop": "ctrl", "ping": "ctrl",
}

// profile is an authority on the objects of a name, which may end in *.
type profile struct {
	name      string
	authority Authority
}

func (p profile) covers(name string, authority Authority) bool {
	prefix, generic := strings.CutSuffix(p.name, "*")
	return p.authority == authority && (p.name == name || generic && strings.HasPrefix(name, prefix))
}

// Deny answers everyone's later opens and commands with 2035. The name is an object's, a topic string, or "*" for all.
func (m *QueueManager) Deny(name string, authorities ...Authority) {
	defer m.lock()()
	for _, authority := range authorities {
		m.denied = append(m.denied, profile{name, authority})
	}
}

// AllowAll undoes every Deny.
func (m *QueueManager) AllowAll() {
	defer m.lock()()
	m.denied = nil
}

// Grant limits a user to what it has been granted. The queue manager's own authorities go by [Name].
func (m *QueueManager) Grant(user, name string, authorities ...Authority) {
	defer m.lock()()
	for _, authority := range authorities {
		m.granted[user] = append(m.granted[user], profile{name, authority})
	}
}

func (m *QueueManager) denies(user, name string, authority Authority) bool {
	covers := func(p profile) bool { return p.covers(name, authority) }
	granted, isLimited := m.granted[user]
	return slices.ContainsFunc(m.denied, covers) || isLimited && !slices.ContainsFunc(granted, covers)
}

func (m *QueueManager) deniesCommand(user string, command mqsc.Command) bool {
	name, needed := command.Name, commandAuthorities[command.Verb]
	if name == "" {
		name = Name
	}
	if needed != Display && m.denies("", name, Administer) {
		return true
	}
	if needed == "" {
		needed = Administer
	}
	return m.denies(user, name, needed)
}
