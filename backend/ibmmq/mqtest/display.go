package mqtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"qdesk/backend/ibmmq/mqi/verbs"
)

func (m *QueueManager) display(r request) []Item {
	if r.has("where") {
		return badSyntax("where") // not imitated
	}
	switch r.Qualifier {
	case "qmgr":
		return show(nil, "AMQ8408I: Display Queue Manager details.", m.attrs, "qmname")
	case "qmstatus":
		row := attributes{
			"qmname": Name, "status": "RUNNING", "conns": fmt.Sprint(len(m.conns)), "cmdserv": "RUNNING", "chinit": "RUNNING",
		}
		row["startda"], row["startti"] = dateAndTime(m.started)
		return show(nil, "AMQ8705I: Display Queue Manager Status Details.", row, "qmname", "status")
	case "qcluster", "clusqmgr":
		return m.displayCluster(r)
	case "qstatus":
		return m.queueStatus(r)
	case "tpstatus":
		return m.topicStatus(r)
	case "chstatus":
		return m.channelStatus(r)
	case "queue", "qlocal", "qalias", "qremote", "qmodel", "topic", "sub", "channel":
		return m.definitions(r)
	}
	return badSyntax(r.Qualifier)
}

func (m *QueueManager) definitions(r request) (items []Item) {
	family := familyOf(r.Qualifier)
	for _, o := range m.matching(family, r.Name) {
		if r.Qualifier != family && r.Qualifier != o.kind {
			continue
		}
		if o.damaged {
			items = append(items, damaged()...)
			continue
		}
		items = show(items, nouns[family].shown, o.row(), family, "type", "chltype")
	}
	return orElse(items, notFound(family, r.Name))
}

// row is what a DISPLAY shows of the object.
func (o *object) row() attributes {
	row, family := maps.Clone(o.attrs), familyOf(o.kind)
	switch family {
	case "queue":
		row["type"] = strings.ToUpper(o.kind)
	case "topic":
		row["type"] = "LOCAL"
	}
	if o.kind == "qlocal" {
		o.addCounts(row)
	}
	row[family] = o.name
	return row
}

func (o *object) addCounts(row attributes) {
	readers, writers := 0, 0
	for _, h := range o.handles {
		readers += pick(h.has(openInput), 1, 0)
		writers += pick(h.has(verbs.OpenOutput), 1, 0)
	}
	row["curdepth"] = strconv.Itoa(len(o.messages))
	row["ipprocs"] = strconv.Itoa(readers)
	row["opprocs"] = strconv.Itoa(writers)
}

func (m *QueueManager) queueStatus(r request) (items []Item) {
	const heading = "AMQ8450I: Display queue status details."
	for _, q := range m.matching("queue", r.Name) {
		switch {
		case q.kind != "qlocal":
		case q.damaged && q.name == r.Name:
			return damaged()
		case q.damaged: // A generic status leaves a damaged queue out without a word.
		case r.word("type") == "HANDLE":
			for _, h := range q.handles {
				items = show(items, heading, h.status(), "queue", "type")
			}
		default:
			items = show(items, heading, statusOf(q), "queue", "type")
		}
	}
	if q := m.objects["queue"][r.Name]; q != nil && q.kind == "qlocal" {
		return orElse(items, refuse(unknownObject, "AMQ8565E: Queue Status not found."))
	}
	return orElse(items, notFound("queue", r.Name))
}

// statusOf is that of a queue without monitoring, which leaves its times blank.
func statusOf(q *object) attributes {
	row := parseAttributes(
		"type=QUEUE monq=OFF lgetdate lgettime lputdate lputtime msgage medialog curfsize=1 curmaxfs=2088960")
	row["queue"], row["qtime"] = q.name, " , "
	row["uncom"] = pick(q.uncommitted > 0, strconv.Itoa(q.uncommitted), "NO")
	q.addCounts(row)
	return row
}

func (h *handle) status() attributes {
	return attributes{
		"queue": h.queue.name, "type": "HANDLE", "appltag": application, "appltype": "USER", "pid": "4242",
		"userid": h.c.target.User, "channel": h.c.target.Channel, "conname": "127.0.0.1",
		"input":  pick(h.has(openInput), pick(h.exclusive, "EXCL", "SHARED"), "NO"),
		"output": pick(h.has(verbs.OpenOutput), "YES", "NO"), "browse": pick(h.has(verbs.OpenBrowse), "YES", "NO"),
		"inquire": "NO", "set": "NO", "hstate": pick(h.c.busy.Load(), "ACTIVE", "INACTIVE"),
	}
}

func (m *QueueManager) channelStatus(r request) (items []Item) {
	for _, channel := range m.matching("channel", r.Name) {
		if channel.status == "" {
			continue
		}
		row := parseAttributes("substate rqmname msgs=0 bytssent=0 bytsrcvd=0 indoubt=NO")
		for _, key := range []string{"chltype", "conname", "xmitq"} {
			row[key] = channel.attrs[key]
		}
		row["channel"], row["status"] = channel.name, channel.status
		row["chstada"], row["chstati"] = dateAndTime(channel.started)
		items = show(items, "AMQ8417I: Display Channel Status details.", row, "channel", "chltype")
	}
	return orElse(items, refuse(channelStatusMissing, "AMQ8420I: Channel Status not found."))
}

// show adds a row in runmqsc's two columns: the leading keys, then the rest sorted.
func show(items []Item, heading string, row attributes, leading ...string) []Item {
	const column = 40
	rest := slices.DeleteFunc(slices.Sorted(maps.Keys(row)), func(key string) bool {
		return slices.Contains(leading, key)
	})
	lines, half := []string{heading}, false
	for _, key := range append(leading, rest...) {
		value, present := row[key]
		if !present {
			continue
		}
		cell := value
		if !slices.Contains(switches, key) {
			cell = strings.ToUpper(key) + "(" + cmp.Or(value, " ") + ")"
		}
		if half && len(cell) < column {
			last := &lines[len(lines)-1]
			*last += strings.Repeat(" ", 3+column-len(*last)) + cell
			half = false
		} else {
			lines, half = append(lines, "   "+cell), len(cell) < column
		}
	}
	return append(items, Item{Lines: lines})
}

func dateAndTime(at time.Time) (date, clock string) {
	return at.Format(time.DateOnly), at.Format("15.04.05")
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
