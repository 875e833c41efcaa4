// Package ibmmq is the driver for IBM MQ. Administration is written once, here,
// as MQSC commands; a transport (rest or mqi) carries those and the messages.
//
// Names are case-sensitive and never folded. A topic goes by its topic string.
package ibmmq

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
	"reflect"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/rest"
	"qdesk/backend/retry"
)

// Driver is the default build's, which has no MQ client and so speaks REST only.
var Driver = DriverWith(nil)

// DriverWith returns a driver that also speaks MQI, through connect.
func DriverWith(connect verbs.Connect) backend.Driver {
	return backend.Driver{
		Type:         "ibmmq",
		NewSettings:  func() backend.Settings { return &Settings{connect: connect} },
		QueueOptions: optionsOf(typeOption, queueAttributes),
		TopicOptions: optionsOf(objectOption, topicAttributes),
		CommonKeys: []backend.CommonKey{
			{Name: "url", Help: "the address of mqweb"},
			{Name: "queue_manager", Help: "the queue manager's name"},
			{Name: "user", Help: "who logs in"},
			{Name: "password_env", Help: "the variable that holds the password"},
			{Name: "password_file", Help: "the file that holds the password", Advanced: true},
			{Name: "ca_file", Help: "the authorities to trust, as PEM", Advanced: true},
		},
	}
}

// Settings are the keys of an ibmmq context. It has those of one transport.
type Settings struct {
	// QueueManager is the queue manager's name, which is case-sensitive.
	QueueManager string `yaml:"queue_manager"`
	// User is who logs in.
	User string `yaml:"user"`
	// Password is that of User.
	Password backend.Secret `yaml:"password"`
	// Events says how event queues are read: browse, get (which consumes them; not over REST) or off.
	// Default: `browse`
	Events mqi.EventMode `yaml:"events"`
	REST   rest.Config   `yaml:",inline"`
	MQI    mqi.Config    `yaml:",inline"`
	Retry  retry.Policy  `yaml:",inline"`

	connect verbs.Connect
}

// Validate implements [backend.Settings].
func (s *Settings) Validate() error {
	isREST := s.REST.URL != ""
	switch events := cmp.Or(s.Events, mqi.EventsBrowse); {
	case s.QueueManager == "":
		return backend.Errorf(backend.Invalid, "queue_manager is missing")
	case isREST == s.MQI.Given():
		return backend.Errorf(backend.Invalid,
			"give either url, for REST, or channel and connection (or ccdt), for a client connection")
	case isREST && !reflect.ValueOf(s.MQI).IsZero():
		return backend.Errorf(backend.Invalid, "cipher, peer_name, certificate_label, key_repository and keep_context "+
			"are for a client connection, not for url")
	case !isREST && !reflect.ValueOf(s.REST).IsZero():
		return backend.Errorf(backend.Invalid, "login, cert_file, key_file, ca_file, server_name, cert_sha256, "+
			"messaging_user and gateway are for url, not for a client connection")
	case s.Password.Given() && s.User == "":
		return backend.Errorf(backend.Invalid, "a password needs a user")
	case events != mqi.EventsBrowse && events != mqi.EventsGet && events != mqi.EventsOff:
		return backend.Errorf(backend.Invalid, "events must be browse, get or off, not %q", events)
	case isREST && events == mqi.EventsGet:
		return backend.Errorf(backend.Invalid, "REST cannot read event messages, so events cannot be get")
	case isREST:
		return cmp.Or(s.REST.Validate(), s.Retry.Validate())
	}
	return cmp.Or(s.MQI.Validate(), s.Retry.Validate())
}

// Address implements [backend.Settings].
func (s *Settings) Address() string {
	switch {
	case s.MQI.CCDT != "":
		// The table's URL may hold a password.
		return s.QueueManager + " by channel table"
	case s.MQI.Given():
		return s.QueueManager + " at " + s.MQI.Connection + " by " + s.MQI.Channel
	}
	return s.QueueManager + " at " + s.REST.Address()
}

// OpensQuietly implements [backend.QuietOpener].
func (s *Settings) OpensQuietly(context.Context) bool {
	return !s.Password.Given() && !s.REST.MessagingPassword.Given() && !backend.RunsProgram(s.MQI.KeyRepositoryPassword)
}

// Open does no I/O: a transport connects when it is first used.
func (s *Settings) Open(context.Context, *slog.Logger) (backend.Conn, error) {
	if s.MQI.Given() {
		return s.openMQI()
	}
	config := s.REST
	config.QueueManager, config.User, config.Password, config.Retry = s.QueueManager, s.User, s.Password, s.Retry
	client, err := rest.New(config)
	if err != nil {
		return nil, err
	}
	return restConn{
		&administration{transport: client, manager: s.QueueManager, features: s.Features()}, client,
		s.Events == mqi.EventsOff,
	}, nil
}

// BuildHint tells how to get a qdesk that has IBM's client.
const BuildHint = "run `make build-mq` on a machine with IBM's client"

func (s *Settings) openMQI() (backend.Conn, error) {
	if s.connect == nil {
		return nil, backend.Errorf(backend.Unsupported,
			"this build of qdesk has no IBM MQ client, which a context with a channel or a ccdt needs").
			WithHint("%s, or give the context the url of an mqweb server", BuildHint)
	}
	config := s.MQI
	config.QueueManager = s.QueueManager
	config.User = s.User
	config.Password = s.Password
	config.Retry = s.Retry
	config.Events = s.Events
	client := mqi.New(s.connect, config)
	return mqiConn{&administration{transport: client, manager: s.QueueManager, features: s.Features()}, client}, nil
}

type mqiConn struct {
	*administration
	*mqi.Client
}

type restConn struct {
	*administration
	*rest.Client
	eventsOff bool
}

// Events asks the server nothing when events are off.
func (c restConn) Events(ctx context.Context) iter.Seq2[backend.Entry, error] {
	if c.eventsOff {
		return func(func(backend.Entry, error) bool) { <-ctx.Done() }
	}
	return c.Client.Events(ctx)
}
