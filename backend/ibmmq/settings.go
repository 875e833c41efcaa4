// Package ibmmq is the driver for IBM MQ. Administration is written once, here,
// as MQSC commands; a transport (rest or mqi) carries those and the messages.
//
// Names are case-sensitive and never folded. A topic goes by its topic string.
package ibmmq

import (
	"context"
	"log/slog"

	"qdesk/backend"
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
	}
}

// Settings are the keys of an ibmmq context.
type Settings struct {
	QueueManager string         `yaml:"queue_manager"`
	User         string         `yaml:"user"`
	Password     backend.Secret `yaml:"password"`
	REST         rest.Config    `yaml:",inline"`
	Retry        retry.Policy   `yaml:",inline"`

	connect verbs.Connect
}

// Validate implements [backend.Settings].
func (s *Settings) Validate() error {
	if s.QueueManager == "" {
		return backend.Errorf(backend.Invalid, "queue_manager is missing")
	}
	if err := s.Retry.Validate(); err != nil {
		return err
	}
	return s.REST.Validate()
}

// Address implements [backend.Settings].
func (s *Settings) Address() string { return s.QueueManager + " at " + s.REST.Address() }

// Open implements [backend.Settings].
func (s *Settings) Open(context.Context, *slog.Logger) (backend.Conn, error) {
	config := s.REST
	config.QueueManager, config.User, config.Password, config.Retry = s.QueueManager, s.User, s.Password, s.Retry
	client, err := rest.New(config)
	if err != nil {
		return nil, err
	}
	return restConn{&administration{commander: client, manager: s.QueueManager}, client}, nil
}

type restConn struct {
	*administration
	*rest.Client
}
