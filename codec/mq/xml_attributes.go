package mq

import (
	"encoding/xml"
	"regexp"
	"strings"
	"sync"
)

var xmlAttribute = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\s([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')`)
})

// otherAttributes are those of a start tag that a Property does not hold, as they are spelled, each behind a blank.
func otherAttributes(tag string) string {
	var others strings.Builder
	for _, match := range xmlAttribute().FindAllStringSubmatch(tag, -1) {
		if local := match[1][strings.LastIndex(match[1], ":")+1:]; local != "dt" && local != "nil" {
			others.WriteString(" " + match[0][1:])
		}
	}
	return others.String()
}

// xmlAttributeFields has a field for each element with other attributes. The folder must be one that ParseFolder reads.
func xmlAttributeFields(folder string) (fields []Field) {
	if !strings.Contains(folder, "=") {
		return nil
	}
	decoder := xml.NewDecoder(strings.NewReader(folder))
	var path []string
	for {
		before := decoder.InputOffset()
		token, err := decoder.RawToken()
		if err != nil {
			return fields
		}
		switch token := token.(type) {
		case xml.StartElement:
			path = append(path, token.Name.Local)
			if others := otherAttributes(folder[before:decoder.InputOffset()]); others != "" {
				name := strings.Join(path[min(1, len(path)-1):], ".")
				fields = append(fields, leaf(name+" (XML attributes)", others[1:]))
			}
		case xml.EndElement:
			if len(path) <= 1 {
				return fields
			}
			path = path[:len(path)-1]
		}
	}
}

// HasXMLAttributes reports whether a folder that ParseFolder reads says more than its properties do.
func HasXMLAttributes(folder string) bool { return len(xmlAttributeFields(folder)) > 0 }
