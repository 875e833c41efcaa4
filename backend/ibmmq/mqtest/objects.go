package mqtest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"qdesk/codec/mq"
)

// attributes are MQSC values by lower-case keyword.
type attributes map[string]string

func (a attributes) number(key string) int {
	n, _ := strconv.Atoi(a[key])
	return n
}

func parseAttributes(pairs string) attributes {
	parsed := attributes{}
	for pair := range strings.FieldsSeq(pairs) {
		key, value, _ := strings.Cut(pair, "=")
		parsed[key] = value
	}
	return parsed
}

const (
	everyQueue = "descr put=ENABLED defpsist=NO defprty=0 defpresp=SYNC cluster clusnl custom "
	storeQueue = everyQueue + `get=ENABLED maxdepth=5000 maxmsgl=4194304 usage=NORMAL boqname bothresh=0 share=SHARE
		defsopt=SHARED msgdlvsq=PRIORITY monq=QMGR qdepthhi=80 qdepthlo=20 qdphiev=DISABLED qdploev=DISABLED qdpmaxev=ENABLED
		trigger=NOTRIGGER trigtype=FIRST trigdata initq process propctl=COMPAT npmclass=NORMAL retintvl=999999999 `
)

// defaults also says which attributes each kind of object has.
var defaults = map[string]attributes{
	"qlocal":  parseAttributes(storeQueue + "deftype=PREDEFINED"),
	"qmodel":  parseAttributes(storeQueue + "deftype=TEMPDYN"),
	"qalias":  parseAttributes(everyQueue + "get=ENABLED target targtype=QUEUE"),
	"qremote": parseAttributes(everyQueue + "rname rqmname xmitq"),
	"topic":   parseAttributes("topicstr descr pub=ASPARENT sub=ASPARENT defpsist=ASPARENT dursub=ASPARENT cluster"),
	"sub": parseAttributes(`topicstr topicobj dest destqmgr destclas=PROVIDED selector userdata durable=YES subtype=ADMIN
		subuser=mqm subid psprop=MSGPROP expiry=UNLIMITED wschema=TOPIC`),
	"channel": parseAttributes(
		"chltype conname xmitq descr trptype=TCP maxmsgl=4194304 mcauser sslciph hbint=300 batchsz=50"),
	"qmgr": parseAttributes("qmname=" + Name +
		` descr deadq defxmitq maxmsgl=4194304 maxumsgs=10000 ccsid=1208 version=09040000
		cmdlevel=940 platform=UNIX monq=OFF perfmev=DISABLED localev=DISABLED chlev=DISABLED authorev=DISABLED
		inhibtev=DISABLED remoteev=DISABLED strstpev=ENABLED configev=DISABLED cmdev=DISABLED commandq=` + CommandQueue),
}

// object is a queue, topic, subscription or channel.
type object struct {
	// kind is the qualifier that defines it, such as qlocal.
	kind, name string
	attrs      attributes
	damaged    bool
	deleted    bool

	// messages is in the order of delivery, and has uncommitted puts but not uncommitted gets.
	messages    []*message
	handles     []*handle
	uncommitted int

	// status is a channel's, and empty while it is inactive.
	status  string
	started time.Time
}

func familyOf(kind string) string {
	if strings.HasPrefix(kind, "q") {
		return "queue"
	}
	return kind
}

func (m *QueueManager) create(kind, name string) *object {
	created := &object{kind: kind, name: name, attrs: maps.Clone(defaults[kind])}
	if kind == "sub" {
		created.attrs["subid"] = m.newHexID()
	}
	m.objects[familyOf(kind)][name] = created
	return created
}

func (m *QueueManager) remove(o *object) {
	if !o.deleted {
		o.deleted = true
		delete(m.objects[familyOf(o.kind)], o.name)
	}
}

// matching is a family's objects by name. A trailing * is a wildcard.
func (m *QueueManager) matching(family, pattern string) (found []*object) {
	prefix, generic := strings.CutSuffix(pattern, "*")
	if !generic {
		if o := m.objects[family][pattern]; o != nil {
			found = append(found, o)
		}
		return found
	}
	for name, o := range m.objects[family] {
		if strings.HasPrefix(name, prefix) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *object) int { return cmp.Compare(a.name, b.name) })
	return found
}

type message struct {
	Message
	rank        int32
	sequence    uint64
	arrived     time.Time
	uncommitted bool
}

func (m *QueueManager) newMessage(md mq.Descriptor, data []byte) *message {
	return &message{Message: Message{md, data}, rank: min(md.Priority, 9), sequence: m.next(), arrived: time.Now()}
}

// expiry is the tenths of a second left: zero once expired, or mq.ExpiryUnlimited.
func (s *message) expiry() int32 {
	if s.Descriptor.Expiry <= 0 {
		return mq.ExpiryUnlimited
	}
	return max(0, s.Descriptor.Expiry-int32(time.Since(s.arrived)/(time.Second/10)))
}

// position is where a message is on the queue, or would be.
func (o *object) position(s *message) (int, bool) {
	return slices.BinarySearchFunc(o.messages, s, func(a, b *message) int {
		return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(a.sequence, b.sequence))
	})
}

func (o *object) insert(s *message) {
	if o.attrs["msgdlvsq"] == "FIFO" {
		s.rank = 0
	}
	i, _ := o.position(s)
	o.messages = slices.Insert(o.messages, i, s)
}

func (o *object) take(s *message) {
	switch i, found := o.position(s); {
	case found && i == 0:
		o.messages[0] = nil
		o.messages = o.messages[1:]
	case found:
		o.messages = slices.Delete(o.messages, i, i+1)
	}
}

func (m *QueueManager) newID() (id mq.ID) {
	copy(id[:], fmt.Sprintf("AMQ %-12s", Name))
	binary.BigEndian.PutUint64(id[16:], m.next())
	return id
}

func (m *QueueManager) newHexID() string {
	id := m.newID()
	return fmt.Sprintf("%X", id[:])
}

const (
	defaultUser = "mqm"
	application = "mqtest"
	unixProgram = 6
)

func setContext(md *mq.Descriptor, user string) {
	now := time.Now().UTC()
	copyContext(md, mq.Descriptor{
		UserIdentifier: user, PutApplType: unixProgram, PutApplName: application,
		PutDate: now.Format("20060102"), PutTime: strings.Replace(now.Format("150405.00"), ".", "", 1),
	})
}

func copyContext(to *mq.Descriptor, from mq.Descriptor) {
	to.UserIdentifier = from.UserIdentifier
	to.AccountingToken = from.AccountingToken
	to.ApplIdentityData = from.ApplIdentityData
	to.PutApplType, to.PutApplName, to.ApplOriginData = from.PutApplType, from.PutApplName, from.ApplOriginData
	to.PutDate, to.PutTime = from.PutDate, from.PutTime
}

func withDefaults(md mq.Descriptor, queue attributes) mq.Descriptor {
	if md.Priority == mq.PriorityAsQueue {
		md.Priority = int32(queue.number("defprty"))
	}
	if md.Persistence == mq.PersistenceAsQueue {
		md.Persistence = pick[int32](queue["defpsist"] == "YES", mq.Persistent, mq.NotPersistent)
	}
	md.CCSID = cmp.Or(md.CCSID, mq.CCSIDUTF8)
	return md
}
