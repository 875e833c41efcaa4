package tibrv

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"qdesk/codec/textfile"
)

// Format says how values are written as text. The zero Format is ISO 8601 and UTF-8.
type Format struct {
	// Datetime is a pattern as Java writes them, such as dd.MM.yyyy HH:mm:ss.SSS. Times without a zone are UTC.
	Datetime string
	// Encoding is the character set of strings and names on the wire: an IANA name, or a CCSID.
	Encoding string
}

// Validate refuses a pattern or character set that cannot be used.
func (f Format) Validate() error {
	_, err := f.compile()
	return err
}

// EncodeString turns UTF-8 text into the bytes of a STRING field.
func (f Format) EncodeString(text string) (string, error) {
	c, err := f.compile()
	if err != nil {
		return "", err
	}
	return c.encode(text)
}

// DecodeString turns the bytes of a STRING field into UTF-8 text.
func (f Format) DecodeString(data string) (string, error) {
	c, err := f.compile()
	if err != nil {
		return "", err
	}
	return c.decode(data)
}

const isoLayout = "2006-01-02T15:04:05.999999"

// converter is a checked Format.
type converter struct {
	layout      string
	charsetName string
	// charset is nil for UTF-8.
	charset encoding.Encoding
}

var charsetAliases = map[string]string{
	"": "UTF-8", "UTF8": "UTF-8", "1208": "UTF-8", "819": "ISO-8859-1", "923": "ISO-8859-15",
	"1252": "windows-1252", "437": "IBM437", "850": "IBM850",
}

func (f Format) compile() (c converter, err error) {
	c.charsetName = cmp.Or(charsetAliases[strings.ToUpper(f.Encoding)], f.Encoding)
	if charset := textfile.Encoding(c.charsetName); charset != encoding.Nop {
		if c.charset = charset; c.charset == nil {
			return c, fmt.Errorf("the encoding %q is not known; give a name such as UTF-8 or ISO-8859-15", f.Encoding)
		}
		if _, err := c.encode("a"); err != nil {
			return c, fmt.Errorf("the encoding %q cannot be used, since a string ends at a zero byte", f.Encoding)
		}
	}
	c.layout = isoLayout
	if f.Datetime != "" {
		c.layout, err = goLayout(f.Datetime)
	}
	return c, err
}

func (c converter) encode(text string) (data string, err error) {
	if !utf8.ValidString(text) {
		return "", errors.New("the text is not UTF-8")
	}
	data = text
	if c.charset != nil {
		if data, err = c.charset.NewEncoder().String(text); err != nil {
			return "", fmt.Errorf("the text has a character that %s lacks", c.charsetName)
		}
	}
	if strings.IndexByte(data, 0) >= 0 {
		return "", errZeroByte
	}
	return data, nil
}

// decode refuses bytes that the text would not give back, since a decoder replaces them without a word.
func (c converter) decode(data string) (text string, err error) {
	text = data
	if c.charset != nil {
		text, err = c.charset.NewDecoder().String(data)
	}
	if again, _ := c.encode(text); err != nil || again != data {
		return "", fmt.Errorf("the string is not valid %s", c.charsetName)
	}
	return text, nil
}

var (
	patternPart = regexp.MustCompile(`'[^']*'|[.,]S+|y+|M+|d+|H+|h+|m+|s+|E+|X+|Z+|.`)
	layoutParts = map[string]string{
		"yyyy": "2006", "yy": "06", "MMMM": "January", "MMM": "Jan", "MM": "01", "dd": "02", "EEE": "Mon",
		"HH": "15", "hh": "03", "a": "PM", "mm": "04", "ss": "05", "XXX": "Z07:00", "XX": "Z0700", "Z": "-0700",
	}
)

func goLayout(pattern string) (string, error) {
	var layout strings.Builder
	for _, part := range patternPart.FindAllString(pattern, -1) {
		literal := strings.Trim(part, "'")
		switch {
		case layoutParts[part] != "":
			layout.WriteString(layoutParts[part])
		case part[0] != '\'' && len(part) > 1 && part[1] == 'S':
			layout.WriteString(strings.ReplaceAll(part, "S", "0"))
		case strings.Trim(literal, "TZ -/:.,") == "" && (part[0] == '\'' || !strings.ContainsRune(part, 'Z')):
			layout.WriteString(literal)
		default:
			return "",
				fmt.Errorf("the datetime format %q has %s; it may have yyyy yy MMMM MMM MM dd EEE HH hh a mm ss .SSS XXX XX Z, 'T' and punctuation",
					pattern, part)
		}
	}
	return layout.String(), nil
}

// parseTime takes ISO 8601 whatever the pattern, since that is never ambiguous.
func (c converter) parseTime(text string) (t time.Time, err error) {
	for _, layout := range []string{c.layout, isoLayout, time.RFC3339Nano} {
		if t, err = time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return t, fmt.Errorf("%.40q is not a time such as %s", text,
		time.Date(2012, 6, 21, 10, 9, 8, 0, time.UTC).Format(c.layout))
}
