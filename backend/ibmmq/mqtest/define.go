package mqtest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"qdesk/backend/ibmmq/mqsc"
)

var objectName = regexp.MustCompile(`^[A-Za-z0-9._/%]{1,48}$`)

// nouns is what MQ says about each family of object.
var nouns = map[string]struct{ created, changed, deleted, shown string }{
	"queue": {
		"AMQ8006I: IBM MQ queue created.", "AMQ8008I: IBM MQ queue changed.",
		"AMQ8007I: IBM MQ queue deleted.", "AMQ8409I: Display Queue details.",
	},
	"topic": {
		"AMQ8690I: IBM MQ topic created.", "AMQ8691I: IBM MQ topic changed.",
		"AMQ8692I: IBM MQ topic deleted.", "AMQ8633I: Display topic details.",
	},
	"sub": {
		"AMQ8094I: IBM MQ subscription created.", "AMQ8098I: IBM MQ subscription changed.",
		"AMQ8095I: IBM MQ subscription deleted.", "AMQ8096I: IBM MQ subscription inquired.",
	},
	"channel": {
		"AMQ8014I: IBM MQ channel created.", "AMQ8016I: IBM MQ channel changed.",
		"AMQ8015I: IBM MQ channel deleted.", "AMQ8414I: Display Channel details.",
	},
}

var (
	choices = parseAttributes(`get=ENABLED,DISABLED put=ENABLED,DISABLED defpsist=YES,NO,ASPARENT usage=NORMAL,XMITQ
		pub=ENABLED,DISABLED,ASPARENT sub=ENABLED,DISABLED,ASPARENT monq=OFF,QMGR targtype=QUEUE,TOPIC
		defsopt=SHARED,EXCL msgdlvsq=PRIORITY,FIFO destclas=PROVIDED chltype=SDR,SVR,RCVR,RQSTR,SVRCONN,CLNTCONN,CLUSSDR,CLUSRCVR`)
	maximums = map[string]int{
		"maxdepth": 999999999, "maxmsgl": 100 << 20, "defprty": 9, "bothresh": 999999999, "qdepthhi": 100, "qdepthlo": 100,
		"maxumsgs": 999999999,
	}
	// switches are shown and set as a bare keyword, or the same with NO in front.
	switches = []string{"share", "trigger"}
)

const maxDescription = 64

// apply sets all of a request's attributes, or none and says why.
func (r request) apply(to attributes) []Item {
	changes := attributes{}
	for _, p := range r.Params {
		key, value := p.Key, p.Value
		_, known := to[key]
		n, notNumber := strconv.Atoi(value)
		limit, numeric := maximums[key]
		switch positive := strings.TrimPrefix(key, "no"); {
		case slices.Contains([]string{"replace", "noreplace", "force"}, key):
			continue
		case slices.Contains(switches, positive) && to[positive] != "" && p.Kind == mqsc.Flag:
			key, value = positive, strings.ToUpper(key)
		case !known, p.Kind == mqsc.Flag, numeric && notNumber != nil,
			choices[key] != "" && !slices.Contains(strings.Split(choices[key], ","), value):
			return badSyntax(key)
		case numeric && (n < 0 || n > limit), key == "descr" && len(value) > maxDescription:
			return refuse(valueError, "AMQ8425E: Attribute value error.")
		}
		changes[key] = strings.TrimRight(value, " ")
	}
	maps.Copy(to, changes)
	return nil
}

func (m *QueueManager) define(r request) []Item {
	family := familyOf(r.Qualifier)
	existing, attrs := m.objects[family][r.Name], maps.Clone(defaults[r.Qualifier])
	if refusal := r.apply(attrs); refusal != nil {
		return refusal
	}
	switch {
	case r.Name == "", family != "sub" && !objectName.MatchString(r.Name):
		return refuse(objectNameError, "AMQ8424E: Error detected in a name keyword.")
	case existing != nil && existing.kind != r.Qualifier:
		return refuse(wrongType, "AMQ8151E: IBM MQ object has different type.")
	case existing != nil && !r.has("replace"):
		return refuse(alreadyExists, "AMQ8150E: IBM MQ object already exists.")
	case family == "channel" && attrs["chltype"] == "", family == "topic" && attrs["topicstr"] == "":
		return badSyntax(r.Name)
	case family == "sub":
		if refusal := m.completeSubscription(attrs); refusal != nil {
			return refusal
		}
	}
	if existing == nil {
		existing = m.create(r.Qualifier, r.Name)
	}
	existing.attrs = attrs
	return done(nouns[family].created)
}

func (m *QueueManager) completeSubscription(attrs attributes) []Item {
	switch {
	case attrs["topicstr"] == "":
		return refuse(topicStringError, "AMQ8425E: Attribute value error.")
	case m.objects["queue"][attrs["dest"]] == nil:
		return notFound("queue", attrs["dest"])
	}
	attrs["subid"], attrs["destqmgr"] = m.newHexID(), cmp.Or(attrs["destqmgr"], m.attrs["qmname"])
	return nil
}

// change finds the one object that a request names, and acts on it.
func (m *QueueManager) change(r request, act func(request, *object) []Item) []Item {
	family := familyOf(r.Qualifier)
	switch o := m.objects[family][r.Name]; {
	case o == nil:
		return notFound(family, r.Name)
	case o.kind != r.Qualifier:
		return refuse(wrongType, "AMQ8151E: IBM MQ object has different type.")
	case o.damaged && r.Verb != "delete":
		return damaged()
	default:
		return act(r, o)
	}
}

func (m *QueueManager) alter(r request, o *object) []Item {
	return orElse(r.apply(o.attrs), done(nouns[familyOf(o.kind)].changed))
}

func (m *QueueManager) delete(r request, o *object) []Item {
	switch {
	case len(o.handles) > 0 || o.uncommitted > 0:
		return inUse()
	case len(o.messages) > 0 && !r.has("purge"):
		return refuse(queueNotEmpty, "AMQ8143E: IBM MQ queue not empty.")
	case o.attrs["durable"] == "NO":
		return refuse(subscriptionInUse, "AMQ8148E: IBM MQ object in use.")
	}
	m.remove(o)
	return done(nouns[familyOf(o.kind)].deleted)
}

func (m *QueueManager) clear(_ request, q *object) []Item {
	if len(q.handles) > 0 || q.uncommitted > 0 {
		return inUse()
	}
	q.messages = nil
	return done("AMQ8022I: IBM MQ queue cleared.")
}

func (m *QueueManager) controlChannel(r request) []Item {
	switch channel := m.objects["channel"][r.Name]; {
	case channel == nil:
		return refuse(channelNotFound, "AMQ8227E: Channel %s not found.", r.Name)
	case r.Verb == "stop" && channel.status == "STOPPED":
		return refuse(channelNotActive, "AMQ9533W: Channel '%s' is not currently active.", r.Name)
	case r.Verb == "stop":
		m.setStatus(channel, "STOPPED")
		return done("AMQ8019I: Stop IBM MQ channel accepted.")
	case channel.status == "RUNNING":
		return refuse(channelInUse, "AMQ9514E: Channel '%s' is in use.", r.Name)
	case r.Verb == "start":
		m.setStatus(channel, "RUNNING")
		return done("AMQ8018I: Start IBM MQ channel accepted.")
	case channel.status == "RETRYING":
		return refuse(hostUnavailable, "AMQ9202E: Remote host '%s' not available, retry later.", channel.attrs["conname"])
	}
	return done("AMQ8020I: Ping IBM MQ channel complete.")
}

func (m *QueueManager) setStatus(channel *object, status string) {
	channel.status, channel.started = status, time.Now()
	m.channelEvent(channel)
}
