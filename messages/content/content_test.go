package content

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"qdesk/backend"
)

func zipped(text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return out.String()
}

func read(body string) *Content { return Reader{}.Read(backend.Message{Body: []byte(body)}) }

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func enveloped(text string) string {
	return fmt.Sprintf(`{"Type":"Notification","TopicArn":"arn:aws:sns:eu-west-1:1:orders","Message":%q}`, text)
}

func TestUnwrap(t *testing.T) {
	for _, c := range []struct {
		raw, want string
		format    *Format
		layers    []*Format
	}{
		{enveloped(encoded(zipped(`{"id":7}`))), `{"id":7}`, JSON, []*Format{SNS, Base64, Gzip}},
		{encoded("<a>1</a>") + "\r\n", "<a>1</a>", XML, []*Format{Base64}},
		{encoded("the order is late"), "the order is late", Text, []*Format{Base64}},
		{base64.RawURLEncoding.EncodeToString([]byte(`["???>>>"]`)), `["???>>>"]`, JSON, []*Format{Base64}},
		{zipped("\x00\xff"), "\x00\xff", Binary, []*Format{Gzip}},
		{enveloped(""), "", Text, []*Format{SNS}},
	} {
		got := read(c.raw)
		if string(got.Data) != c.want || got.Format() != c.format || !slices.Equal(got.Layers, c.layers) || got.Err != nil {
			t.Errorf("Unwrap(%q) = %q, %s, %v, %q", c.raw, got.Data, got.Format(), got.Layers, got.Err)
		}
	}
}

func TestOrdinaryBodiesAreLeftAlone(t *testing.T) {
	for _, raw := range []string{
		"", "test", "ping", "e30", "Question", "OrderCreated", "PaymentCompleted", "internationalisation", "1234567890123456",
		"d41d8cd98f00b204e9800998ecf8427e", "123e4567-e89b-12d3-a456-426614174000", "/var/spool/Orders/in", "====",
		`{"TopicArn":"t","Message":"not an envelope"}`,
	} {
		if got := read(raw); len(got.Layers) > 0 || string(got.Data) != raw {
			t.Errorf("%q was unwrapped as %v to %q", raw, got.Layers, got.Data)
		}
	}
}

func TestUnwrapSaysWhyItStopped(t *testing.T) {
	deep := "core"
	for range maxLayers + 1 {
		deep = zipped(deep)
	}
	for want, raw := range map[string]string{
		"inflates past 16 MiB": zipped(strings.Repeat("0", MaxInflated+1)),
		"more than 8 layers":   deep,
		"unexpected EOF":       zipped("cut short")[:20],
	} {
		if got := read(raw); !strings.Contains(fmt.Sprint(got.Err), want) || !isGzip(got.Data) {
			t.Errorf("stopped with %q, want %q and the wrapped bytes", got.Err, want)
		}
	}
}

func TestDetect(t *testing.T) {
	for data, want := range map[string]*Format{
		"\ufeff{\"a\":1}\r\n": JSON, "[1": Text, "7": Text, "<a><b/></a>": XML, "<a><b></a>": Text, "<3": Text,
		`<?xml version="1.0" encoding="ISO-8859-1"?><a/>`: XML, "a\x00": Binary, "\xff": Binary, "\x1b[31mred": Text,
	} {
		if got := Detect([]byte(data)); got != want {
			t.Errorf("Detect(%q) = %s, want %s", data, got, want)
		}
	}
}
