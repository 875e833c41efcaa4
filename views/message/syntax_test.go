package message

import (
	"strings"
	"testing"

	"qdesk/ui"
)

func TestOutlinesKeepTheSpellingOfTheBody(t *testing.T) {
	t.Parallel()
	for want, nodes := range map[string][]ui.Node{
		`{|  "b": 1e3,|  "a": [|    "\u00e9:,",|    {}|  ],|  "b": null|}`:        jsonOutline([]byte(`{"b" : 1e3, "a":["\u00e9:,",{}] ,"b":null}`)),
		`<a b="ü">|  ü<![CDATA[&lt;]]>|  <c/>|</a>`:                               xmlOutline([]byte(`<a b="&#252;">&#xfc;<![CDATA[&lt;]]><c/></a>`)),
		`<?xml version="1.0"?>|<o:a id='"1'>|  <b>x & y</b>|  text|  <c/>|</o:a>`: xmlOutline([]byte("<?xml version=\"1.0\"?>\n<o:a id='\"1'><b>x &amp; y</b> text <c/></o:a>")),
		`[|  "aaaaaaaaaaaaaaaaaaaaaaaaaaa|  aaa"|]`:                               jsonOutline([]byte(`["` + strings.Repeat("a", 30) + `"]`)),
		``: jsonOutline([]byte(strings.Repeat("[", nestingLimit+1) + strings.Repeat("]", nestingLimit+1))),
	} {
		var lines []string
		for _, line := range ui.OutlineLines(nodes, 30, 100) {
			lines = append(lines, line.String())
		}
		if got := strings.Join(lines, "|"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
