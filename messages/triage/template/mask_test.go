package template

import (
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	for _, c := range [][2]string{
		{"order 123 of a@b.org took 1.5 s at 2026-01-02T03:04:05Z", "order <n> of <email> took <n> at <time>"},
		{"dial 10.0.0.1:80, then [fe80::1]:80 or db.example.com", "dial <host>, then [<host>]:<n> or <host>"},
		{"GET https://x.io/a?b=1 as arn:aws:iam::1:role/x.", "GET <url> as <id>."},
		{`open /var/x and C:\temp\new on Mon Jan 5 10:00:00 UTC 2026`, "open <path> and <path> on <time>"},
		{"drop blk_1 blk_22 and 1, 2, 3", "drop <id> and <n>"},
		{"a\x1b[0m\xff\u202ex <*>", "a [<n> x <id>"},
		{"zip code 90210 got 500 items", "zip code <n> got <n> items"},
		{"订单123不存在", "订单<n>不存在"},
	} {
		if got := Mask(c[0]); got != c[1] {
			t.Errorf("%q: got %q, want %q", c[0], got, c[1])
		}
	}
}

func TestCodesTellCausesApart(t *testing.T) {
	for _, c := range [][3]string{
		{"status code §", "503", "502"}, {"StatusCode: §", "400", "403"}, {`{"status":§}`, "401", "429"},
		{"HTTP §", "401", "429"}, {"HTTP/1.1 §", "401", "429"}, {"§ Client Error", "404", "410"},
		{"api responded with §", "502", "504"}, {"request failed (§)", "500", "503"}, {"http_status=§", "500", "503"},
		{"GET https://x.io/a returned §", "404", "500"}, {"GET https://x.io/a: §", "404", "500"},
		{"upstream said 'status §'", "500", "503"}, {"call failed [§]", "500", "503"},
		{"service replied §", "200", "503"}, {"returned with reason code §", "AC04", "AM05"},
		{"reason §", "2035", "2053"}, {"MQRC=§", "2035", "2053"}, {"MQPUT failed with §", "2035", "2053"},
		{"SQLSTATE[§]", "23505", "42P01"}, {"SQL state [§]", "HY000", "08S01"}, {"§: sorry", "ORA-00001", "ORA-00060"},
		{"[Errno §]", "2", "13"}, {"connect §", "ECONNRESET", "EPIPE"}, {"rpc error: code = §", "Internal", "DataLoss"},
		{"§ UNAVAILABLE: x", "code 14", "code 4"}, {"exit code §", "1", "137"}, {"exited with §", "1", "137"},
		{"x.§: boom", "S3Exception", "IOException"}, {"§: boom", "Net::ReadTimeout", "Net::OpenTimeout"},
		{"§: boom", "stripe.CardDeclined", "stripe.RateLimit"}, {"failed (§)", "Throttling", "AccessDenied"},
	} {
		a, b := strings.ReplaceAll(c[0], "§", c[1]), strings.ReplaceAll(c[0], "§", c[2])
		if groups, _ := mine([]string{a, b}); len(groups) != 2 {
			t.Errorf("%q and %q are both %q", a, b, groups[0].Template)
		}
	}
}

func TestTracesAreReduced(t *testing.T) {
	for _, c := range [][2]string{
		{"a.OuterException: x 1\n\tat a.B.c(B.java:1)\nCaused by: a.RootError: y\n\tat java.base/a.D.e(D.java:2)\n\t... 3 more",
			"a.OuterException Caused by: a.RootError: y [at a.D.e]"},
		{"System.Exception: no\n   at Shop.C.<Consume>d__4.MoveNext() in C:\\src\\C.cs:line 9",
			"System.Exception: no [at Shop.C.Consume]"},
		{"Traceback (most recent call last):\n  File \"/a/b.py\", line 1, in f\n    raise KeyError(k)\nKeyError: 'sku'",
			"KeyError: 'sku' [at b.f]"},
		{"TypeError: no\n    at async Job.run [as go] (/app/a.js:1:2)\n    at /app/b.js:3:4", "TypeError: no [at Job.run]"},
		{"Error: no\n    at /app/b.js:3:4", "Error: no [at b.js]"},
		{"panic: no\n\ngoroutine 7 [running]:\nexample.com/x/y.(*W).do(0x1, {0x2})\n\t/s/w.go:3 +0x1", "panic: no [at y.W.do]"},
		{"/a/b.rb:1:in `block in run': no (Oops)\n\tfrom /a/c.rb:2:in `x'", "no (Oops) [at run]"},
		{"Oops: no in /a.php:1\nStack trace:\n#0 /b.php(2): Pay->charge(1)\n#1 {main}", "Oops: no in <path> [at Pay.charge]"},
		{"thread 'a' panicked at src/m.rs:1:2:\nno\nnote: run with `RUST_BACKTRACE=1`", "panicked: no [at m.rs]"},
		{"** (KeyError) no\n    (shop 0.1.0) lib/c.ex:1: Shop.Cart.total/1", "** (KeyError) no [at Shop.Cart.total]"},
	} {
		for _, lineEnd := range []string{"\n", "\r\n", " ", `\n`} {
			if text := strings.ReplaceAll(c[0], "\n", lineEnd); Mask(text) != c[1] {
				t.Errorf("%q: got %q, want %q", text, Mask(text), c[1])
			}
		}
	}
}

func TestLongTextsKeepTheirEnds(t *testing.T) {
	trace := "a.OuterException: x" + strings.Repeat("\n\tat a.B.c(B.java:1)", maxText) + "\nCaused by: a.RootError: y"
	if got, want := Mask(trace), "a.OuterException Caused by: a.RootError: y"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, filler := range []string{"word ", "é;", "at ", "-", "a:", "'"} {
		got := Mask("first " + strings.Repeat(filler, maxText) + " last")
		if len(got) > maxMasked || !strings.HasPrefix(got, "first ") || !strings.HasSuffix(got, " last") {
			t.Errorf("%q: got %q", filler, got)
		}
	}
}
