package sink

import (
	"qdesk/backend"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/nodes/sinkdoc"
)

// Factory is the settings of a document's connection factory.
type Factory struct{ *ibmmq.Settings }

// MayReach reports whether a context may be the factory's own queue manager.
// It goes by the address only for a factory that takes whichever queue manager answers.
func (f Factory) MayReach(context backend.Settings) bool {
	other, isMQ := context.(*ibmmq.Settings)
	if f.QueueManager != "" {
		return isMQ && f.QueueManager == other.QueueManager
	}
	return isMQ && f.MQI.Connection == other.MQI.Connection && f.MQI.CCDT == other.MQI.CCDT
}

// NoClient is the error of a build that cannot open a Factory. Its hint ends with the caller's other ways.
func NoClient(otherWays string) error {
	return backend.Errorf(backend.Unsupported,
		"this build of qdesk has no IBM MQ client, which the document's connection factory needs").
		WithHint("%s; or %s", ibmmq.BuildHint, otherWays)
}

// FactorySettings makes a document's connection factory into settings for this build's IBM MQ driver.
func FactorySettings(resolved sinkdoc.Resolved, drivers []backend.Driver) (Factory, error) {
	factory := resolved.Factory
	if factory.Local {
		return Factory{}, backend.Errorf(backend.Unsupported,
			"the connection factory uses local bindings, and qdesk connects only as a client").
			WithHint("name an ibmmq context for that queue manager with -c")
	}
	for _, driver := range drivers {
		if settings, isMQ := driver.NewSettings().(*ibmmq.Settings); isMQ {
			settings.QueueManager, settings.User, settings.Password = factory.QueueManager, resolved.User, resolved.Password
			settings.MQI = mqi.Config{
				Channel: factory.Channel, Connection: factory.Connection, Cipher: factory.Cipher, PeerName: factory.PeerName,
			}
			if factory.CCDT != "" {
				settings.MQI = mqi.Config{CCDT: factory.CCDT}
			} else if factory.Cipher == "" {
				settings.MQI.PeerName = "" // as in JMS, where it counts only with TLS
			}
			return Factory{settings}, settings.MQI.Validate()
		}
	}
	return Factory{}, backend.Errorf(backend.Unsupported, "this build has no IBM MQ driver")
}
