package content

import (
	"bytes"
	"testing"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
)

// FuzzRead also demands that a body which is given a new field reads back with it, and with all the rest.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		enveloped(encoded(zipped(`{"id":7}`))), `{"a":"{\"b\":[1.10]}","c":"` + encoded(`{"d":"\u00fc"}`) + `"}`,
		"\xff\xfe{\x00}\x00", "<?xml version='1.0' encoding='latin1'?><a b='\xe4'/>", "\x08\x07\x12\x03abc", "eJyrVipKTVOyUsrMK8vPTE7VNTE3NFaqBQBS5wbh",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		stored := bytes.Clone(body)
		c := Reader{}.Read(backend.Message{Body: body})
		c.Summary()
		_, _ = c.Texts()
		_, _ = c.Draft()
		view, err := c.Shown()
		if !bytes.Equal(body, stored) {
			t.Fatal("reading changed the body")
		}
		object, isObject := view.Value().(map[string]any)
		if err != nil || !isObject || c.Format() != JSON {
			return
		}
		object["added"] = true
		changed, err := c.Rewrite(view, object)
		if err != nil {
			return
		}
		if again, _ := (Reader{}).Read(backend.Message{Body: changed}).Shown(); !jsondoc.Same(again.Value(), object) {
			t.Fatalf("it became %q", changed)
		}
	})
}
