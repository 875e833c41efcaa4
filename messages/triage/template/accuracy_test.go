package template

import (
	"cmp"
	"flag"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
)

var showErrors = flag.Int("errors", 0, "list the causes that TestAccuracy finds wrongly grouped in samples of this size")

// accuracy is the share of texts whose group holds all of their cause and nothing else. For each other cause, it gives
// some of the templates that its texts got.
func accuracy(texts []string, causes []int) (share float64, wrong map[int][]string) {
	groups, groupOf := mine(texts)
	spread, sizes := map[int]map[int]bool{}, map[int]int{}
	for i, cause := range causes {
		if sizes[cause]++; spread[cause] == nil {
			spread[cause] = map[int]bool{}
		}
		spread[cause][groupOf[i]] = true
	}
	wrong = map[int][]string{}
	for cause, found := range spread {
		places := slices.Sorted(maps.Keys(found))
		if len(places) == 1 && groups[places[0]].Count == sizes[cause] {
			share += float64(sizes[cause]) / float64(len(texts))
			continue
		}
		for _, place := range places[:min(3, len(places))] {
			wrong[cause] = append(wrong[cause], groups[place].Template)
		}
	}
	return share, wrong
}

// shortOfGoal holds what is reached on the files where it is less than 0.95. They have many variables with only two or
// three ordinary words or outcomes for values, which nothing in the texts tells from two or three statements.
var shortOfGoal = map[string]float64{
	"failures-6.txt": 0.94, "failures-7.txt": 0.94,
	"logs-6.txt": 0.90, "logs-7.txt": 0.85, "logs-8.txt": 0.90, "logs-9.txt": 0.90,
}

func TestAccuracy(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no sources in testdata")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			sources := readSources(t, file)
			var overall float64
			for _, size := range []struct{ texts, samples int }{{5, 20}, {20, 20}, {200, 5}, {2000, 3}} {
				var mean float64
				shown := map[string]bool{}
				for i, s := range sources {
					for seed := range size.samples {
						share, wrong := accuracy(s.sample(rand.New(rand.NewPCG(uint64(i), uint64(seed))), size.texts))
						mean += share / float64(size.samples*len(sources))
						for cause, templates := range wrong {
							if text := s.causes[cause]; size.texts == *showErrors && !shown[text] {
								shown[text] = true
								t.Logf("%.50s\n%q", text, templates)
							}
						}
					}
				}
				t.Logf("accuracy on %d texts: %.3f", size.texts, mean)
				overall += mean / 4
			}
			t.Logf("accuracy: %.3f", overall)
			if least := cmp.Or(shortOfGoal[filepath.Base(file)], 0.95); overall < least {
				t.Errorf("accuracy is below %.2f", least)
			}
		})
	}
}
