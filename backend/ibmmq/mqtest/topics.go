package mqtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

func (c *conn) Subscribe(topicString string) (subscription, queue verbs.Object, err error) {
	sub, reader := &handle{c: c}, &handle{c: c, options: verbs.OpenInputShared | verbs.OpenBrowse}
	err = c.call(VerbSubscribe, "", func() mq.Reason {
		switch {
		case topicString == "":
			return topicStringError
		case c.m.denies(c.target.User, topicString, Subscribe):
			return notAuthorized
		case c.m.topicAttribute(topicString, "sub") == "DISABLED":
			return subscribeInhibited
		}
		q := c.m.create("qlocal", fmt.Sprintf("SYSTEM.MANAGED.NDURABLE.%016X", c.m.next()))
		q.attrs["deftype"], q.attrs["maxdepth"], q.attrs["maxmsgl"] = "PERMDYN", "999999999", "104857600"
		reader.name, reader.named, reader.queue, reader.owned = q.name, q, q, q
		sub.owned = c.m.create("sub", c.m.newHexID())
		a := sub.owned.attrs
		a["topicstr"], a["dest"], a["subuser"] = topicString, q.name, c.target.User
		a["durable"], a["subtype"], a["destclas"] = "NO", "API", "MANAGED"
		sub.register()
		reader.register()
		return 0
	})
	if err != nil {
		return nil, nil, err
	}
	return sub, reader, nil
}

// publish gives each matching subscription a copy with an id of its own. A persistent
// publication that a durable subscriber cannot take goes to nobody.
func (m *QueueManager) publish(topic string, md mq.Descriptor, data []byte, unit *conn) mq.Reason {
	if m.topicAttribute(topic, "pub") == "DISABLED" {
		return putInhibited
	}
	md = withDefaults(md, attributes{"defpsist": m.topicAttribute(topic, "defpsist")})
	var takers []*object
	for _, sub := range m.subscribers(topic) {
		if q := m.objects["queue"][sub.attrs["dest"]]; q != nil && q.kind == "qlocal" && m.admit(q, md, len(data)) == 0 {
			takers = append(takers, sub)
		} else if md.Persistence == mq.Persistent && sub.attrs["durable"] == "YES" {
			return publicationFailure
		}
	}
	for _, sub := range takers {
		md.MsgID = m.newID()
		m.store(m.objects["queue"][sub.attrs["dest"]], md, data, unit)
	}
	return 0
}

func (m *QueueManager) subscribers(topic string) []*object {
	return slices.DeleteFunc(m.matching("sub", "*"), func(sub *object) bool {
		return !topicMatches(sub.attrs["topicstr"], topic)
	})
}

// topicAttribute is the value at the nearest topic object, going up the tree, that sets one.
func (m *QueueManager) topicAttribute(topic, key string) (value string) {
	nearest := -1
	for _, o := range m.objects["topic"] {
		at := o.attrs["topicstr"]
		if (at == "" || strings.HasPrefix(topic+"/", at+"/")) && len(at) > nearest && o.attrs[key] != "ASPARENT" {
			nearest, value = len(at), o.attrs[key]
		}
	}
	return value
}

func topicMatches(pattern, topic string) bool {
	return levelsMatch(strings.Split(pattern, "/"), strings.Split(topic, "/"))
}

// levelsMatch takes + for one level, and # anywhere for any number of them.
func levelsMatch(pattern, topic []string) bool {
	switch {
	case len(pattern) == 0:
		return len(topic) == 0
	case pattern[0] == "#":
		return levelsMatch(pattern[1:], topic) || len(topic) > 0 && levelsMatch(pattern, topic[1:])
	}
	return len(topic) > 0 && (pattern[0] == "+" || pattern[0] == topic[0]) && levelsMatch(pattern[1:], topic[1:])
}

// topicTree is every topic string that an object or a subscription names, with its ancestors.
func (m *QueueManager) topicTree() (nodes []string) {
	add := func(topic string) {
		levels := strings.Split(topic, "/")
		for i := 0; i < len(levels) && levels[i] != "#" && levels[i] != "+"; i++ {
			nodes = append(nodes, strings.Join(levels[:i+1], "/"))
		}
	}
	for _, o := range append(m.matching("topic", "*"), m.matching("sub", "*")...) {
		add(o.attrs["topicstr"])
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func (m *QueueManager) topicStatus(r request) (items []Item) {
	const heading = "AMQ8754I: Display topic status details."
	for _, topic := range m.topicTree() {
		if !topicMatches(r.Name, topic) {
			continue
		}
		items = show(items, heading, attributes{
			"topicstr": topic, "pubcount": "0", "subcount": fmt.Sprint(len(m.subscribers(topic))), "retained": "NO",
			"pub": cmp.Or(m.topicAttribute(topic, "pub"), "ENABLED"), "sub": cmp.Or(m.topicAttribute(topic, "sub"), "ENABLED"),
		}, "topicstr")
	}
	return orElse(items, refuse(topicStatusMissing, "AMQ8147E: IBM MQ object %s not found.", r.Name))
}
