package sink

import (
	"qdesk/backend"
	"qdesk/backend/ibmmq"
)

// Carrier is what a system can carry, which decides the envelope. The zero Carrier takes any body, with attributes.
type Carrier struct {
	// MQ says that a message has a descriptor.
	MQ bool
	// REST says that it has no header of our making, and is text.
	REST bool
	// WhyTextOnly is set where another system takes nothing but text.
	WhyTextOnly string
}

// CarrierOf tells from a context's settings, without connecting.
func CarrierOf(settings backend.Settings) Carrier {
	switch settings := settings.(type) {
	case *ibmmq.Settings:
		return Carrier{MQ: true, REST: !settings.MQI.Given()}
	case backend.TextOnly:
		return Carrier{WhyTextOnly: settings.WhyTextOnly()}
	}
	return Carrier{}
}

func carrierOn(conn backend.Conn) Carrier {
	switch conn := conn.(type) {
	case backend.ManagerInquirer:
		_, isREST := conn.(backend.Lossy)
		return Carrier{MQ: true, REST: isREST}
	case backend.TextOnly:
		return Carrier{WhyTextOnly: conn.WhyTextOnly()}
	}
	return Carrier{}
}
