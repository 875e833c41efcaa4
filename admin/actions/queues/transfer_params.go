package queues

import (
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

// The parameters that choose messages, and that pace a transfer.
var (
	idsParam = admin.Param{
		Name: "id", Role: admin.RowID, Repeated: true, Advanced: true, Help: "only the message with this id",
	}
	limitParam = admin.Param{
		Name: "limit", Role: admin.Limit, Type: admin.Int, Min: 1, Help: "stop after that many messages",
	}
	rateParam = admin.Param{
		Name: "rate", Role: admin.Pace, Type: admin.Int, Min: 1, Advanced: true, Help: "the most messages in a second",
	}
	// scanHoldParam is the hold of a look that is a receive.
	scanHoldParam = admin.Param{
		Name: "hold", Type: admin.Duration, Advanced: true,
		Help: "how long messages stay hidden if qdesk is killed (default 30s on SQS, 10s on NATS)",
	}
	inFlightParam = admin.Param{
		Name: "in-flight", Type: admin.Bool, Advanced: true, Needs: func(f backend.Features) bool { return f.ClaimsInFlight },
		Help: "also take messages that a reader holds, though it may finish them too",
	}
	toContextParam = admin.Param{
		Name: "to-context", Type: admin.ContextName, Help: "the destination's context, if it is another",
	}
	fillerGroupParam = admin.Param{
		Name: "group", Advanced: true, Help: "the group for messages that have none, which a FIFO destination needs",
	}

	lossyParam = admin.Param{
		Name: "lossy", Type: admin.Bool, Help: "go ahead although part of each message is lost",
		Needs: func(f backend.Features) bool { return f.Loses != "" || f.Descriptors },
	}

	choosingParams = []admin.Param{
		kit.GrepParam, kit.JQParam, kit.CauseParam, kit.ByParam, limitParam, idsParam, admin.AsParam,
		rateParam, scanHoldParam,
	}
)

var onQueueOrMessage = []admin.ObjectKind{admin.OnQueue, admin.OnMessage}

func withParams(first []admin.Param, more ...admin.Param) []admin.Param {
	return slices.Concat(first, choosingParams, more)
}
