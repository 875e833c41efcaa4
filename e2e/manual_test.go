package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manualWords bounds the hand-written pages, as wc -w counts them. Flags, keys and settings belong in the references.
const manualWords = 30_000

func TestTheManualStaysShort(t *testing.T) {
	words := 0
	for _, page := range got(filepath.Glob("../docs/*.md")) {
		words += len(strings.Fields(string(got(os.ReadFile(page)))))
	}
	if words == 0 || words > manualWords {
		t.Errorf("docs/*.md has %d words, and may have %d", words, manualWords)
	}
}

var (
	markdownFence   = regexp.MustCompile("(?s)```.*?```")
	markdownCode    = regexp.MustCompile("`[^`\n]*`")
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.+?)\r?$`)
	notInAnchor     = regexp.MustCompile(`[^\pL\pN _-]`)
)

func proseOf(page string) string {
	return markdownFence.ReplaceAllString(string(got(os.ReadFile(page))), "")
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, heading := range markdownHeading.FindAllStringSubmatch(proseOf(page), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestEveryLinkOfTheManualResolves(t *testing.T) {
	var pages []string
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../docs/*/*.md", "../examples/*/*.md"} {
		pages = append(pages, got(filepath.Glob(pattern))...)
	}
	linked := map[string]bool{}
	for _, page := range pages {
		for _, link := range markdownLink.FindAllStringSubmatch(markdownCode.ReplaceAllString(proseOf(page), ""), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
				linked[target] = true
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !slices.Contains(anchorsOf(target), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, link[1])
			}
		}
	}
	for _, page := range got(filepath.Glob("../docs/*.md")) {
		if !linked[page] {
			t.Errorf("no page links to %s", page)
		}
	}
}
