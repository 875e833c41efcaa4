package mqtest

import (
	"slices"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

// selectors has MQ's number of each attribute, its keyword, and the words that its values from 0 stand for.
var selectors = map[verbs.Selector]struct {
	key   string
	words []string
}{
	3: {key: "curdepth"}, 13: {key: "maxmsgl"}, 15: {key: "maxdepth"}, 17: {key: "ipprocs"}, 18: {key: "opprocs"},
	2002: {key: "target"}, 2017: {key: "rqmname"}, 2018: {key: "rname"},
	5:  {"defpsist", []string{"NO", "YES"}},
	7:  {"deftype", []string{1: "PREDEFINED", 2: "PERMDYN", 3: "TEMPDYN"}},
	9:  {"get", []string{"ENABLED", "DISABLED"}},
	10: {"put", []string{"ENABLED", "DISABLED"}},
	20: {"type", []string{1: "QLOCAL", 3: "QALIAS", 6: "QREMOTE", 7: "QCLUSTER"}},
	24: {"trigger", []string{"NOTRIGGER", "TRIGGER"}},
}

// Inquire tells of the object that was named: of an alias, not of its target.
func (h *handle) Inquire(asked []verbs.Selector) (map[verbs.Selector]verbs.Value, error) {
	values := map[verbs.Selector]verbs.Value{}
	err := h.call(VerbInquire, func() mq.Reason {
		if !h.has(verbs.OpenInquire) {
			return notOpenForInquire
		}
		row := h.named.row()
		for _, selector := range asked {
			known := selectors[selector]
			text, has := row[known.key]
			if !has {
				return selectorNotForType
			}
			values[selector] = verbs.Value{
				Text: text, Number: int32(pick(known.words == nil, row.number(known.key), slices.Index(known.words, text))),
			}
		}
		return 0
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// Resolved is blank for a topic, and for a queue that is open only to inquire.
func (h *handle) Resolved() (queue, manager string) {
	switch {
	case h.queue == nil || !h.has(openInput|verbs.OpenBrowse|verbs.OpenOutput):
		return "", ""
	case h.remoteManager != "":
		return h.remoteQueue, h.remoteManager
	}
	return h.queue.name, Name
}
