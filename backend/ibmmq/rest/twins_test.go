package rest_test

import (
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/codec/mq"
)

func twinAt(priority int32) mq.Descriptor {
	md := mq.NewDescriptor()
	md.Format, md.MsgID, md.Priority = mq.FormatString, mq.ID{9}, priority
	return md
}

func TestATwinInFrontIsNotDeletedInsteadOfTheMessage(t *testing.T) {
	server := start(t)
	server.Manager.Put(t, "Q", twinAt(0), []byte("copied"))
	client := connect(t, server)
	got, err := client.Receive(t.Context(), "Q", backend.ReceiveOptions{Max: 1})
	backendtest.Must(t, err)
	server.Manager.Put(t, "Q", twinAt(9), []byte("never copied"))
	wantError(t, client.Remove(t.Context(), "Q", got)[0], backend.Invalid, "comes first")
	wantError(t, connect(t, server).Confirm(t.Context(), "Q", []string{got[0].Receipt})[0], backend.Invalid, "comes first")
	wantError(t, client.Confirm(t.Context(), "Q", []string{got[0].ID})[0], backend.Invalid, "not a receipt")
	wantError(t, client.Remove(t.Context(), "Q", browse(t, client)[1:])[0], backend.Invalid, "comes first")
	want(t, "bodies", server.Manager.Bodies(t, "Q"), []string{"never copied", "copied"})
}

func TestATwinThatSlipsInFrontOfTheDeleteIsPutBack(t *testing.T) {
	server := start(t)
	server.Manager.Put(t, "Q", twinAt(0), []byte("copied"))
	client := connect(t, server)
	server.Inject(resttest.Fault{Method: "DELETE", Before: func() { server.Manager.Put(t, "Q", twinAt(9), []byte("never copied")) }})
	wantError(t, client.Remove(t.Context(), "Q", browse(t, client))[0], backend.Invalid, "put back")
	want(t, "bodies", server.Manager.Bodies(t, "Q"), []string{"never copied", "copied"})
}

func TestATwinIsBrowsedOnceWhenTheOneBeforeItGoes(t *testing.T) {
	server, second := start(t), twinAt(0)
	second.CorrelID = mq.ID{2}
	server.Manager.Put(t, "Q", twinAt(0), []byte("first"))
	server.Manager.Put(t, "Q", second, []byte("second"))
	client := connect(t, server)
	first := browse(t, client)[:1]
	server.Inject(resttest.Fault{Method: "GET", Path: "/message", Before: func() { client.Remove(t.Context(), "Q", first) }})
	got := browse(t, client)
	if len(got) != 1 || string(got[0].Body) != "second" {
		t.Errorf("browsed %+v", got)
	}
}
