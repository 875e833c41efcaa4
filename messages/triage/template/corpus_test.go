package template

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

// A source is the causes of one queue or one log. The files in testdata hold sources under "## " headings, one cause
// on a line, all model-written and model-labelled. {word} draws a value, {a|b} one of the choices, and ⏎ ends a line.
type source struct {
	name   string
	causes []string
}

func readSources(tb testing.TB, file string) []source {
	tb.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		tb.Fatal(err)
	}
	var sources []source
	for _, section := range strings.Split("\n"+strings.TrimSpace(string(data)), "\n## ")[1:] {
		lines := strings.Split(strings.TrimSpace(section), "\n")
		sources = append(sources, source{lines[0], lines[1:]})
	}
	return sources
}

// sample draws n texts with skewed counts, and the cause of each. In a large sample, some causes have one message.
func (s source) sample(r *rand.Rand, n int) (texts []string, causes []int) {
	order := r.Perm(len(s.causes))
	lineEnd := []string{"\n", "\n", " ", `\n`, "\r\n"}[r.IntN(5)]
	singles := 0
	if n >= 100 {
		singles = len(order) / 6
	}
	for i := range n {
		cause := order[singles+skewed(r, len(order)-singles)]
		if i < singles {
			cause = order[i]
		}
		text := variable.ReplaceAllStringFunc(s.causes[cause], func(v string) string { return draw(r, v[1:len(v)-1]) })
		texts, causes = append(texts, strings.ReplaceAll(text, "⏎", lineEnd)), append(causes, cause)
	}
	return texts, causes
}

func skewed(r *rand.Rand, n int) int { return int(math.Pow(float64(n+1), r.Float64())) - 1 }

var variable = regexp.MustCompile(`\{([a-zA-Z]+|[^{}"]*\|[^{}"]*)\}`)

var pools = map[string]string{
	"user": "root,admin,alice,bob,test,oracle,carol,guest,dmitri,ubuntu,postgres,support,mwangi,j.smith,git,nagios," +
		"backup,li_wei,deploy,fatima,user1,ftp,webmaster,pi,svc-batch,hiro,www-data,noor,jenkins,olga",
	"tenant":  "acme,globex,initech,umbrella,hooli,stark-industries,wayne,wonka,cyberdyne,tyrell,contoso,northwind,blue-sky",
	"service": "payments,inventory,billing,orders-api,shipping,auth,search,ledger,notifications,pricing-v2,catalog",
	"machine": "zeus,hera,apollo,web01,athena,db-primary,hermes,cache-3,atlas,mercury,node17,falcon",
	"person":  "Ann Lee,José García,Mary Jane Watson,Chen,Olu Adeyemi,Sven Åberg,Priya Nair,Tom Baker,Grace Hopper,Will Young",
	"product": "Desk Lamp,Blue Widget,USB Cable,Espresso Machine,Chair,Wireless Network Adapter,Trail Shoes,Kettle,Pro Max 15",
	"domain": "api.example.com,db.internal,mail.corp.example.org,cdn-7.edge.example.net,shop.example.co.uk," +
		"redis.prod.svc.cluster.local,example.io,gw.example.no,static.example.de",
	"app": "com.example.mail,org.sample.browser,com.acme.camera,com.vendor.launcher.home,net.demo.maps,com.example.music",
	"word": "the,parcel,left,at,my,door,please,call,thanks,great,late,again,blue,gift,wrap,for,mum,ring,twice,office," +
		"back,gate,dog,is,friendly,leave,with,neighbour,urgent,birthday,red,box",
}

func draw(r *rand.Rand, what string) string {
	pick := func(list, separator string) string {
		choices := strings.Split(list, separator)
		return choices[skewed(r, len(choices))]
	}
	several := func(most int, separator string, one func() string) string {
		items := make([]string, 1+r.IntN(most))
		for i := range items {
			items[i] = one()
		}
		return strings.Join(items, separator)
	}
	letters := func(alphabet string, n int) string {
		out := make([]byte, n)
		for i := range out {
			out[i] = alphabet[r.IntN(len(alphabet))]
		}
		return string(out)
	}
	hex := func(n int) string { return letters("0123456789abcdef", n) }
	moment := time.Unix(1.7e9+r.Int64N(4e7), r.Int64N(1e9)).UTC()
	switch what {
	case "n":
		return fmt.Sprint(int(math.Pow(1e5, r.Float64())) - 1)
	case "d":
		return fmt.Sprint(1 + r.IntN(9))
	case "f":
		return fmt.Sprintf("%.2f", r.Float64()*1000)
	case "port":
		return fmt.Sprint(1024 + r.IntN(64000))
	case "hex":
		return hex(8)
	case "uuid":
		return hex(8) + "-" + hex(4) + "-" + hex(4) + "-" + hex(4) + "-" + hex(12)
	case "token":
		return letters("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", 16)
	case "ref":
		return letters("ABCDEFGHJKLMNPQRSTUVWXYZ23456789", 6)
	case "ip":
		return fmt.Sprintf("10.%d.%d.%d", r.IntN(256), r.IntN(256), r.IntN(256))
	case "ipv":
		return "fe80::" + hex(4) + ":" + hex(3) + ":" + hex(4)
	case "mac":
		return strings.Join([]string{hex(2), hex(2), hex(2), hex(2), hex(2), hex(2)}, ":")
	case "host":
		return draw(r, pick("ip,domain,machine", ","))
	case "iso":
		return moment.Format(time.RFC3339Nano)
	case "date":
		return moment.Format(time.UnixDate)
	case "duration":
		return (time.Duration(math.Pow(1e6, r.Float64())) * time.Millisecond).String()
	case "size":
		return draw(r, "f") + pick(" KB, MB, B, GB", ",")
	case "path":
		return "/" + pick("var,data,home,srv", ",") + "/" + several(3, "/", func() string { return draw(r, "tenant") })
	case "url":
		return "https://" + draw(r, "domain") + draw(r, "path") + pick(",?id="+hex(6)+"&x=1", ",")
	case "email":
		return draw(r, "user") + "@" + draw(r, "tenant") + ".example.com"
	case "name":
		return letters("bdfgklmnprstvz", 1) + letters("aeiou", 1) + letters("bdfgklmnprstvz", 2) + letters("aiou", 1) +
			letters("kmnvxz", 1) + letters("aiou", 1)
	case "numbers":
		return several(5, ", ", func() string { return draw(r, "n") })
	case "users":
		return several(4, ", ", func() string { return draw(r, "user") })
	case "text":
		words := strings.Split(pools["word"], ",")
		return several(8, " ", func() string { return words[r.IntN(len(words))] })
	}
	if strings.Contains(what, "|") {
		return pick(what, "|")
	}
	if pools[what] == "" {
		panic("no generator for {" + what + "}")
	}
	return pick(pools[what], ",")
}

// mine gives the groups of some texts, and each text's place among them.
func mine(texts []string) (groups []Group, groupOf []int) {
	var miner Miner
	groupOf = make([]int, len(texts))
	for i, text := range texts {
		groupOf[i] = miner.Add(Mask(text))
	}
	groups = miner.Groups()
	byKey := map[int]int{}
	for i, group := range groups {
		for _, key := range group.Keys {
			byKey[key] = i
		}
	}
	for i, key := range groupOf {
		groupOf[i] = byKey[key]
	}
	return groups, groupOf
}
