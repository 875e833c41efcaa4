package aws

import (
	"time"

	"qdesk/backend"
)

// Features implements [backend.Featured].
func (*Settings) Features() backend.Features { return features }

func (*conn) Features() backend.Features { return features }

var features = backend.Features{
	WhyTextOnly: "SQS and SNS take only text, and no empty message",
	// Standard queues and topics take a group too.
	Drops:     backend.Drops{Queue: backend.DescriptorPart, Topic: backend.DescriptorPart, Why: "AWS has no place for it"},
	Unordered: true, FIFOSuffix: fifoSuffix, DedupOption: contentDedup.Name, Redrives: true, CountsLag: time.Minute,
	// At 120,000 in flight SQS stops answering other readers too, and a short poll misses messages.
	Scan: backend.ScanLimits{Batch: maxBatch, Pollers: 32, MaxHeld: 100_000, ShortestPoll: time.Second},
	// Each request is billed.
	Pace: backend.Pace{
		Visible: 5 * time.Second, DeadLetter: 15 * time.Second, Hidden: 5 * time.Minute, Names: time.Minute, Workers: 48,
	},
	PurgeCost: backend.Cost{
		Danger: backend.Destroy, Warning: "SQS takes up to 60 seconds to purge. It removes messages in flight too, " +
			"may remove those sent during that minute, and refuses another purge until it is over.",
	},
	TailCost: backend.Cost{Danger: backend.Write,
		Warning: "SNS cannot be read directly: the tail makes a queue and a subscription, and removes both when it ends."},
}
