package rows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qdesk/codec/textfile"
)

// Options settle what a file leaves open. An empty field means "find out".
type Options struct {
	// Format is csv, tsv or jsonl.
	Format string
	// Delimiter is one ASCII character, or comma, semicolon, tab or pipe.
	Delimiter string
	// Decimal is "." or ",", or point or comma.
	Decimal string
	// Encoding is a name such as utf-16le or windows-1252, or empty for UTF-8. A byte order mark overrules it.
	Encoding string
	// Header is yes or no.
	Header string
	// SkipRows is how many lines to drop from the top, blank ones included.
	SkipRows int

	isOneLine, refusesTitles bool
	// surveyed is the decimal mark that a whole input settles, or 0.
	surveyed byte
}

var markNames = map[string]string{"comma": ",", "point": ".", "semicolon": ";", "tab": "\t", `\t`: "\t", "pipe": "|"}

// Check returns the first mistake in the options.
func (o Options) Check() error {
	_, err := o.normalized()
	return err
}

func (o Options) normalized() (Options, error) {
	o.Delimiter = cmp.Or(markNames[o.Delimiter], o.Delimiter)
	o.Decimal = cmp.Or(markNames[o.Decimal], o.Decimal)
	switch {
	case !slices.Contains([]string{"", "csv", "tsv", "jsonl"}, o.Format):
		return o, fmt.Errorf("--format is csv, tsv or jsonl, not %q", o.Format)
	case o.Delimiter != "" && !isDelimiter(o.Delimiter):
		return o, fmt.Errorf("--delimiter is tab or one ASCII character other than a quote, not %q", o.Delimiter)
	case !slices.Contains([]string{"", ".", ","}, o.Decimal):
		return o, fmt.Errorf("--decimal is point or comma, not %q", o.Decimal)
	case !slices.Contains([]string{"", "yes", "no"}, o.Header):
		return o, fmt.Errorf("--header is yes or no, not %q", o.Header)
	case o.SkipRows < 0:
		return o, fmt.Errorf("--skip-rows is 0 or more, not %d", o.SkipRows)
	case textfile.Encoding(o.Encoding) == nil:
		return o, fmt.Errorf("--encoding %q is not known: try utf-8, utf-16le, windows-1252 or another IANA name", o.Encoding)
	}
	if o.Format == "tsv" {
		o.Delimiter = cmp.Or(o.Delimiter, "\t")
	}
	return o, nil
}

func isDelimiter(text string) bool {
	return len(text) == 1 && text[0] < 0x80 && !strings.ContainsAny(text, "\"\r\n\x00")
}
