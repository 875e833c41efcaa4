package sinkdoc

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxBindingsBytes = 32 << 20
	propertySpace    = " \t\f"
)

// property is a value of a Java properties file. The libraries for that format do not keep its line.
type property struct {
	place
	value string
}

var (
	propertyName = regexp.MustCompile(`^((?:\\.|[^\\=: \t\f])*)[ \t\f]*[=:]?[ \t\f]*`)
	escapes      = regexp.MustCompile(`(?:\\u[0-9A-Fa-f]{4})+|\\.`)
)

// readProperties reads the ASCII that Java writes, and what an editor adds to it in UTF-8. Comments may hold any bytes.
func (r *report) readProperties(file string, data []byte) map[string]property {
	properties := map[string]property{}
	var entry strings.Builder
	at, number := place{file: file}, 0
	for line := range strings.SplitSeq(string(data)+"\n", "\n") {
		number++
		line = strings.TrimLeft(line, propertySpace)
		if entry.Len() == 0 {
			at.line = number
			if line == "" || line[0] == '#' || line[0] == '!' {
				continue
			}
		}
		if !utf8.ValidString(line) {
			r.addf(place{file, number},
				`this line is not UTF-8: save the file as UTF-8, or write each character beyond ASCII as \uXXXX`)
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			entry.WriteString(line[:len(line)-1])
			continue
		}
		entry.WriteString(line)
		name := propertyName.FindStringSubmatch(entry.String())
		properties[r.unescapeProperty(name[1], at)] = property{at, r.unescapeProperty(entry.String()[len(name[0]):], at)}
		entry.Reset()
	}
	return properties
}

func (r *report) unescapeProperty(text string, at place) string {
	broken, halved := false, false
	text = escapes.ReplaceAllStringFunc(text, func(escape string) string {
		if escape[1] != 'u' {
			if i := strings.IndexByte("tnrf", escape[1]); i >= 0 {
				return "\t\n\r\f"[i : i+1]
			}
			return escape[1:]
		}
		var units []uint16
		for digits := range strings.SplitSeq(escape[2:], `\u`) {
			unit, err := strconv.ParseUint(digits, 16, 16)
			units, broken = append(units, uint16(unit)), broken || err != nil
		}
		decoded := utf16.Decode(units)
		halved = halved || !slices.Equal(utf16.Encode(decoded), units)
		return string(decoded)
	})
	if broken {
		r.addf(at, `a \u is not followed by four hex digits`)
	} else if halved {
		r.addf(at, `a \u is half of a surrogate pair`)
	}
	return text
}
