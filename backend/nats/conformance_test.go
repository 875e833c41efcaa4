package nats_test

import (
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/natstest"
)

const engineCapabilities = `Definer QueueInquirer QueueLister QueueAdmin Sealer Sender Receiver Browser Remover Claimer
	TopicLister TopicAdmin Publisher Requester Tailer LossCounter Clock Mortal Diagnoser
	LedgerStore LogStore NodeDirectory Leases Featured AudienceReader BatchSender PublishChecker`

func TestConformance(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	backendtest.Run(t, engineCapabilities, backendtest.Traits{
		Connect:  func(*testing.T) backend.Conn { return engine.Connect() },
		Settings: nats.Driver.NewSettings(), OrderedAttributes: true, KeepsIDs: true,
	})
}
