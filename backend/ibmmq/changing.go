package ibmmq

import "qdesk/backend/ibmmq/mqi"

// ChangingKey names the one setting that takes messages unasked.
func (s *Settings) ChangingKey() string {
	if s.Events == mqi.EventsGet {
		return "events: get"
	}
	return ""
}
