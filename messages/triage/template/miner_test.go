package template

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// checkPromises mines texts, and fails unless each matches its own template alone, whatever their order.
func checkPromises(t *testing.T, texts []string, r *rand.Rand) {
	t.Helper()
	groups, groupOf := mine(texts)
	masked := map[string]int{}
	for i, text := range texts {
		masked[Mask(text)] = groupOf[i]
	}
	for i, group := range groups {
		if !utf8.ValidString(group.Template) || strings.ContainsFunc(group.Template, unicode.IsControl) {
			t.Fatalf("template %q is not printable", group.Template)
		}
		pattern, err := Parse(group.Template)
		if err != nil {
			t.Fatalf("template %q: %v", group.Template, err)
		}
		for text, own := range masked {
			if len(text) > maxMasked || pattern.Matches(text) != (own == i) {
				t.Fatalf("%q belongs to %q, but matching %q gives %v", text, groups[own].Template, group.Template, own != i)
			}
		}
	}
	order := r.Perm(len(texts))
	shuffled := make([]string, len(texts))
	for i, from := range order {
		shuffled[i] = texts[from]
	}
	again, againOf := mine(shuffled)
	for i, from := range order {
		if got, want := again[againOf[i]], groups[groupOf[from]]; got.Template != want.Template || got.Count != want.Count {
			t.Fatalf("%q is in %v, and in another order in %v", shuffled[i], want, got)
		}
	}
}

func TestTemplatesChooseTheirGroupsInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	files, _ := filepath.Glob("testdata/*.txt")
	var mixed []string
	for _, file := range files {
		for _, s := range readSources(t, file) {
			texts, _ := s.sample(r, 600)
			checkPromises(t, texts, r)
			mixed = append(mixed, texts[:30]...)
		}
	}
	checkPromises(t, mixed, r)
}

var awkward = []string{
	"<*>", "<name>", "<words>", "<...>", "<n>", "<", ">", "name", `"`, "'", "`", "[", "]", "(", ")", "{", ",", ", ", ":", ": ", "=",
	" ", " ", " ", " ", "\x00", "\x1b[31m", "\xff", "\n", `\n`, `\`, "\u202e", "“", "”", "é", "订单", ".", "-", "/", "…",
	"user", "for", "at", "failed", "message", "errors", "queue", "Mary", "Lee", "Order", "bob", "404", "status", "7",
	"KeyError", "can't", "ORA-00001", "ms",
}

// awkwardTexts are variations of one jumble, so that they are near enough to be merged.
func awkwardTexts(r *rand.Rand, n int) []string {
	base := make([]string, 1+r.IntN(14))
	for i := range base {
		base[i] = awkward[r.IntN(len(awkward))] + strings.Repeat(" ", r.IntN(2))
	}
	places := []int{r.IntN(len(base)), r.IntN(len(base)), len(base) - 1}
	texts := make([]string, n)
	for i := range texts {
		parts := slices.Clone(base)
		for _, place := range places[:1+r.IntN(3)] {
			choices := []string{awkward[r.IntN(len(awkward))], draw(r, "name"), draw(r, "name"), draw(r, "text")}
			parts[place] = choices[r.IntN(len(choices))]
		}
		texts[i] = strings.Join(parts, "")
	}
	return texts
}

func TestAwkwardTextsKeepThePromises(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		checkPromises(t, awkwardTexts(r, 2+r.IntN(200)), r)
	}
}

// FuzzMiner puts a few words, and enough names to be forgotten, in the place of each "§".
func FuzzMiner(f *testing.F) {
	f.Add(`user '§' failed: [§, x]`, "timeout", uint64(1))
	f.Add("a.BError: §\n\tat a.B.c(B.java:1)\nCaused by: x=§", "<*>", uint64(2))
	f.Add("Traceback File \"a.py\", line 1, in f § x.rb:1:in `f': goroutine 1 [a]: y.ex:1: Stack trace: #0 ", "\xff", uint64(3))
	f.Fuzz(func(t *testing.T, text, other string, seed uint64) {
		if len(text)+len(other) > 400 {
			return
		}
		r := rand.New(rand.NewPCG(seed, 0))
		texts := []string{text, other}
		for range r.IntN(60) {
			word := []string{other, draw(r, "word"), draw(r, "name"), draw(r, "name"), draw(r, "name")}[r.IntN(5)]
			texts = append(texts, strings.ReplaceAll(text, "§", word))
		}
		checkPromises(t, texts, r)
	})
}

func TestTemplates(t *testing.T) {
	for name, c := range map[string]struct{ texts, want []string }{
		"names vary": {
			[]string{"User alice is locked", "User Mary Ann Lee is locked"},
			[]string{"User <name> is locked"},
		},
		"an ordinary word among names": {
			[]string{"no quota for user export", "no quota for user bob", "no quota for user 17"},
			[]string{"no quota for user <*>"},
		},
		"outcomes": {
			[]string{"connection refused", "connection reset", "connection reset"},
			[]string{"connection reset", "connection refused"},
		},
		"fields": {
			[]string{"missing field 'sku'", "missing field 'price'", "missing field 'gtin'"},
			[]string{"missing field 'gtin'", "missing field 'price'", "missing field 'sku'"},
		},
		"lists": {
			[]string{"cannot notify [ann, bob]", "cannot notify [eve]", "cannot notify []"},
			[]string{"cannot notify [<name>]"},
		},
		"a count that looks like a status": {
			[]string{"received 404 widgets", "received 12 widgets", "received 12 widgets"},
			[]string{"received <*> widgets"},
		},
		"three nouns": {
			[]string{"flush of orders done", "flush of events done", "flush of users done"},
			[]string{"flush of <*> done"},
		},
		"three verbs": {
			[]string{"failed to open the log of a job", "failed to read the log of a job", "failed to sync the log of a job"},
			[]string{"failed to open the log of a job", "failed to read the log of a job", "failed to sync the log of a job"},
		},
		"two nouns, once": {
			[]string{"waiting for quorum", "waiting for leader", "waiting for leader"},
			[]string{"waiting for leader", "waiting for quorum"},
		},
		"two nouns, in two statements": {
			[]string{"added cache orders", "added cache events", "removed cache orders", "removed cache events"},
			[]string{"added cache <*>", "removed cache <*>"},
		},
		"a value of several words": {
			[]string{"user ann has no bed", "user bob has no bed", "user night nurse has no bed"},
			[]string{"user <words> has no bed"},
		},
		"an empty value": {[]string{"bad login, user=ann", "bad login, user=7", "bad login, user="},
			[]string{"bad login, user=<words>"}},
		"a longer statement": {
			[]string{"call from ann", "call from bob", "call from bob ended"},
			[]string{"call from <name>", "call from bob ended"},
		},
		"a success beside a failure": {
			[]string{"GET /a 200 5ms", "GET /b 200 7ms", "GET /a 404 1ms"},
			[]string{"GET <path> 200 <n>", "GET <path> 404 <n>"},
		},
		"free text": {
			strings.Split("bad note: "+strings.ReplaceAll("hi,the dog,my gate,a box,so late,or else,we left,it is red,up",
				",", ",bad note: "), ","),
			[]string{"bad note: <...>"},
		},
		"no text": {[]string{"", "\x00"}, []string{"(no text)"}},
	} {
		groups, _ := mine(c.texts)
		var got []string
		for _, group := range groups {
			got = append(got, group.Template)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNamesAreForgotten(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var miner Miner
	for range 100_000 {
		miner.Add(fmt.Sprintf("user %s of tenant %s is locked", draw(r, "name"), draw(r, "name")))
	}
	groups := miner.Groups()
	if len(groups) != 1 || groups[0].Count != 100_000 || miner.keys > 200 {
		t.Errorf("got %d groups, the first of %d texts, and %d keys", len(groups), groups[0].Count, miner.keys)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, template := range []string{"", " ", "a\nb", "\xff", "<...>", "a <...> b", "a <words> b <words>", "a <words> b <...>",
		strings.Repeat("a", maxTemplate+1)} {
		if _, err := Parse(template); err == nil {
			t.Errorf("%.20q was accepted", template)
		}
	}
}

func BenchmarkMiner(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	var failures, names, different []string
	sources := readSources(b, "testdata/failures-1.txt")
	for _, s := range sources {
		texts, _ := s.sample(r, 100_000/len(sources))
		failures = append(failures, texts...)
	}
	for range 100_000 {
		names = append(names, "User "+draw(r, "name")+" is not allowed to approve order "+draw(r, "n"))
		different = append(different, draw(r, "text")+" "+draw(r, "name")+": "+draw(r, "text")+" "+draw(r, "text"))
	}
	b.Run("Mask", func(b *testing.B) {
		b.SetBytes(int64(len(strings.Join(failures, ""))))
		for b.Loop() {
			for _, text := range failures {
				Mask(text)
			}
		}
	})
	for name, texts := range map[string][]string{"failures": failures, "names": names, "different": different} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mine(texts)
			}
		})
	}
}
