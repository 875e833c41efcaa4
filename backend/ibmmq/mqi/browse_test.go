package mqi_test

import (
	"slices"
	"strconv"
	"testing"

	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/codec/mq"
)

// busyQueue has a writer that is faster than any browse: two messages arrive for each one read.
type busyQueue struct {
	verbs.Object
	write func()
}

func (q busyQueue) Get(md *mq.Descriptor, options verbs.GetOptions, buffer []byte) (int, error) {
	q.write()
	q.write()
	return q.Object.Get(md, options, buffer)
}

type busyConn struct {
	verbs.Conn
	write func()
}

func (c busyConn) Open(descriptor verbs.ObjectDescriptor, options verbs.OpenOptions) (verbs.Object, error) {
	object, err := c.Conn.Open(descriptor, options)
	if err != nil || descriptor.Queue != "A" {
		return object, err
	}
	return busyQueue{object, c.write}, nil
}

func TestBrowseOfADeepQueueOutrunsNoWriterAndMissesNothing(t *testing.T) {
	for _, c := range []struct {
		order      string
		priorities []int32
		late       int32
	}{
		{"PRIORITY", []int32{4, 0}, 4}, {"PRIORITY", []int32{9, 4, 1}, 7}, {"PRIORITY", []int32{4}, 4},
		{"PRIORITY", []int32{0}, 0}, {"FIFO", []int32{0, 4, 9}, 4},
	} {
		qm := mqtest.New(t)
		qm.Must(t, "DEFINE QLOCAL(A) MSGDLVSQ("+c.order+")")
		put := func(priority int32, body string) {
			md := mq.NewDescriptor()
			md.Priority = priority
			qm.Put(t, "A", md, []byte(body))
		}
		for i := range 600 {
			put(c.priorities[i%len(c.priorities)], strconv.Itoa(i))
		}
		want := qm.Bodies(t, "A")
		r := rig{t, newClient(t, func(target verbs.Target) (verbs.Conn, error) {
			conn, err := qm.Connect(target)
			return busyConn{conn, func() { put(c.late, "late") }}, err
		}, mqi.Config{}), qm}
		r.SkipHeadStart()
		var got []string
		for _, message := range r.browseA() {
			got = append(got, string(message.Body))
		}
		// Behind the only priority, the depth tells even those that arrived during the census.
		if len(c.priorities) > 1 {
			got = slices.DeleteFunc(got, func(body string) bool { return body == "late" })
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v: browsed %d messages, which are not the %d of the start", c, len(got), len(want))
		}
	}
}
