package node

import "qdesk/nodes/certified"

// ListenerConfig is that of a certified input or sink node.
func (s Settings) ListenerConfig() certified.ListenerConfig {
	return certified.ListenerConfig{
		Name: s.CMName, Pattern: s.Subject, RequestOld: s.requestsOld(), Memory: s.Ledger == memoryLedger,
	}
}

// SenderConfig is that of a certified output node.
func (s Settings) SenderConfig() certified.SenderConfig {
	config := certified.SenderConfig{
		Name: s.CMName, Memory: s.Ledger == memoryLedger, DisallowListeners: s.DisallowListeners,
		TimeLimit: s.TimeLimit, MaxBytes: s.LedgerMaxBytes, NoResponseEvery: s.NoResponseEvery,
	}
	for _, listener := range s.AddListeners {
		for _, pattern := range s.subjectsSent() {
			config.AddListeners = append(config.AddListeners, certified.Agreement{Listener: listener, Subject: pattern})
		}
	}
	return config
}
