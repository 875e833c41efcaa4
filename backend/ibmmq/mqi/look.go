package mqi

import (
	"context"
	"errors"
	"slices"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/backend/ibmmq/transport"
	"qdesk/codec/mq"
)

// attribute is one that MQINQ gives, under its MQSC keyword. Words are the names of its numbers.
type attribute struct {
	key      string
	selector verbs.Selector
	words    map[int32]string
}

var (
	inhibitWords = map[int32]string{0: "ENABLED", 1: "DISABLED"}

	everyQueue = []attribute{
		{"type", verbs.QueueType, map[int32]string{1: "QLOCAL", 3: "QALIAS", 6: "QREMOTE", 7: "QCLUSTER"}},
		{"put", verbs.InhibitPut, inhibitWords},
		{"defpsist", verbs.DefaultPersistence, map[int32]string{0: "NO", 1: "YES"}},
	}
	// byType are asked for apart, since one attribute that a queue's type lacks spoils the whole call.
	byType = map[string][]attribute{
		"QLOCAL": {
			{"get", verbs.InhibitGet, inhibitWords},
			{"curdepth", verbs.CurrentDepth, nil}, {"maxdepth", verbs.MaxDepth, nil}, {"maxmsgl", verbs.MaxMessageLength, nil},
			{"ipprocs", verbs.OpenInputCount, nil}, {"opprocs", verbs.OpenOutputCount, nil},
			{"deftype", verbs.DefinitionType, map[int32]string{1: "PREDEFINED", 2: "PERMDYN", 3: "TEMPDYN", 4: "SHAREDYN"}},
			{"trigger", verbs.TriggerControl, map[int32]string{0: "NO", 1: "YES"}},
		},
		"QALIAS":  {{"get", verbs.InhibitGet, inhibitWords}, {"target", verbs.BaseQueue, nil}},
		"QREMOTE": {{"rname", verbs.RemoteQueue, nil}, {"rqmname", verbs.RemoteQueueManager, nil}},
	}
)

// Bars implements [transport.Transport]. Commands also fail where no command server runs, and on z/OS.
func (*Client) Bars(err error) bool {
	return slices.Contains([]backend.Kind{backend.Denied, backend.Failed}, backend.KindOf(err)) && !isConnecting(err)
}

// Look implements [transport.Transport], with MQINQ and the name that an open resolves to.
func (c *Client) Look(ctx context.Context, name string) (definition backend.Fields, _ error) {
	err := c.briefly(ctx, "queue "+name, func(s *session) (err error) {
		definition = backend.Fields{{Name: "queue", Value: backend.Text(name)}}
		if err = s.inquire(ctx, name, &definition); err != nil && verbs.ReasonOf(err) != mq.ReasonNotAuthorized {
			return err
		}
		if kind := definition.Get("type").String(); kind == "" || kind == "QALIAS" {
			return c.resolve(ctx, s, name, &definition)
		}
		return nil
	}, func(*session) {})
	if errors.Is(err, transport.ErrModel) {
		return append(definition, backend.Field{Name: "type", Value: backend.Text("QMODEL")}), nil
	}
	return definition, err
}

func (s *session) inquire(ctx context.Context, name string, definition *backend.Fields) error {
	queue, err := s.openExisting(ctx, verbs.ObjectDescriptor{Queue: name}, verbs.OpenInquire)
	if err == nil {
		err = s.readAttributes(ctx, queue, everyQueue, definition)
	}
	if more := byType[definition.Get("type").String()]; err == nil && more != nil {
		err = s.readAttributes(ctx, queue, more, definition)
	}
	return err
}

func (s *session) readAttributes(
	ctx context.Context, queue verbs.Object, attributes []attribute, row *backend.Fields,
) error {
	selectors := make([]verbs.Selector, len(attributes))
	for i, a := range attributes {
		selectors[i] = a.selector
	}
	values, err := call(ctx, s, func() (map[verbs.Selector]verbs.Value, error) { return queue.Inquire(selectors) })
	if err != nil {
		return err
	}
	for _, a := range attributes {
		switch value := values[a.selector]; {
		case a.selector.IsText():
			row.Add(a.key, mqsc.ParseValue(value.Text))
		case a.words != nil:
			row.Add(a.key, mqsc.ParseValue(a.words[value.Number]))
		default:
			row.Add(a.key, backend.Int(int64(value.Number)))
		}
	}
	return nil
}

// resolve adds where a put would go, which MQ tells anyone who may put. If the open fails, so would the put.
func (c *Client) resolve(ctx context.Context, s *session, name string, definition *backend.Fields) error {
	object, err := s.openExisting(ctx, verbs.ObjectDescriptor{Queue: name}, verbs.OpenOutput)
	if err != nil {
		if verbs.ReasonOf(err) != 0 && !isBroken(err) {
			return nil
		}
		return err
	}
	// A channel table's group, such as *QM, does not say which queue manager this is.
	own := c.config.QueueManager
	switch queue, manager := object.Resolved(); {
	case queue == "":
		definition.Add("targtype", backend.Text("TOPIC"))
	case manager != own && mqsc.IsName(own):
		definition.Add(transport.ElsewhereKey, backend.Bool(true))
	case queue != name && !definition.Get("target").Known():
		definition.Add("target", backend.Text(queue))
	}
	return nil
}

// openExisting refuses a model queue, of which an open makes another. MQ makes none without a name for it.
func (s *session) openExisting(
	ctx context.Context, queue verbs.ObjectDescriptor, options verbs.OpenOptions,
) (verbs.Object, error) {
	queue.DynamicName = " "
	object, err := s.open(ctx, queue, options)
	if verbs.ReasonOf(err) == mq.ReasonDynamicQueueNameError ||
		err == nil && queue.Queue != "" && object.Name() != queue.Queue {
		return nil, transport.ModelRefusal(queue.Queue)
	}
	return object, err
}
