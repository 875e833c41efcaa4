package mqtest

import (
	"cmp"
	"strings"
)

// ClusterTransmitQueue takes what is put on a queue of [QueueManager.HostElsewhere].
const ClusterTransmitQueue = "SYSTEM.CLUSTER.TRANSMIT.QUEUE"

// HostElsewhere joins a cluster in which another queue manager has a queue. This one is a
// partial repository: it can display the queue only once a program has opened it.
func (m *QueueManager) HostElsewhere(queue, manager string) {
	defer m.lock()()
	if m.objects["queue"][ClusterTransmitQueue] == nil {
		m.create("qlocal", ClusterTransmitQueue).attrs["usage"] = "XMITQ"
	}
	attrs := parseAttributes(everyQueue + "clusqt=QLOCAL cluster=CLUSTER1 clusqmgr=" + manager)
	m.objects["hosted"][queue] = &object{kind: "qcluster", name: queue, attrs: attrs}
}

// findQueue is a queue of this queue manager, or else of its cluster.
func (m *QueueManager) findQueue(name string) *object {
	if hosted := m.objects["hosted"][name]; hosted != nil {
		m.objects["qcluster"][name] = hosted
	}
	return cmp.Or(m.objects["queue"][name], m.objects["hosted"][name])
}

func (m *QueueManager) displayCluster(r request) (items []Item) {
	if r.Qualifier == "qcluster" {
		for _, q := range m.matching("qcluster", r.Name) {
			items = show(items, nouns["queue"].shown, q.row(), "queue", "type")
		}
	} else if hosted := m.matching("hosted", "*"); len(hosted) > 0 {
		items = show(items, "AMQ8441I: Display Cluster Queue Manager details.", attributes{
			"clusqmgr": hosted[0].attrs["clusqmgr"],
		})
	}
	return orElse(items, notFound("queue", strings.ToUpper(r.Name)))
}
