package backendtest

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/store"
)

func of[T any]() reflect.Type { return reflect.TypeFor[T]() }

// optional is every interface that a driver's settings, connection or tail may have or lack.
var optional = []reflect.Type{
	of[backend.QueueInquirer](), of[backend.QueueLister](), of[backend.QueueNamer](),
	of[backend.QueueAdmin](), of[backend.Sealer](), of[backend.HandleLister](),
	of[backend.Inhibitor](), of[backend.Sender](), of[backend.Receiver](),
	of[backend.Browser](), of[backend.Remover](), of[backend.Claimer](),
	of[backend.Relocator](), of[backend.Reporter](), of[backend.DeadLetterer](),
	of[backend.Redriver](), of[backend.MetricReader](), of[backend.TopicLister](),
	of[backend.TopicAdmin](), of[backend.TopicSetter](), of[backend.TopicTreeReader](),
	of[backend.Publisher](), of[backend.NotificationSender](), of[backend.Requester](),
	of[backend.Subscriber](), of[backend.Tailer](), of[backend.TailSweeper](),
	of[backend.LossCounter](), of[backend.ChannelAdmin](), of[backend.ManagerInquirer](),
	of[backend.Interpreter](), of[backend.EventSource](), of[backend.AccountHolder](),
	of[backend.AccountFinder](), of[backend.ErrorCoder](), of[backend.Clock](),
	of[backend.Mortal](), of[backend.Diagnoser](), of[backend.Router](),
	of[backend.Featured](), of[backend.TransportReporter](), of[store.LedgerStore](),
	of[store.LogStore](), of[store.NodeDirectory](), of[store.Leases](),
	of[backend.Definer](), of[backend.RightsTester](), of[backend.CodeLogin](),
	of[backend.AgeReader](), of[backend.PublishChecker](), of[backend.AudienceReader](),
	of[backend.BatchSender](), of[backend.QuietOpener](),
}

// Pin fails unless the holders, between them, have just the optional interfaces that capabilities names.
func Pin(t *testing.T, capabilities string, holders ...any) {
	t.Helper()
	missing := strings.Fields(capabilities)
	for _, capability := range optional {
		if !slices.ContainsFunc(holders, func(holder any) bool { return reflect.TypeOf(holder).Implements(capability) }) {
			continue
		}
		if i := slices.Index(missing, capability.Name()); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		} else {
			t.Errorf("%T has %s, which its test does not name", holders[0], capability.Name())
		}
	}
	if len(missing) > 0 {
		t.Errorf("%T lacks %s", holders[0], missing)
	}
}
