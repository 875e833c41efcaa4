package aws

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"qdesk/backend"
)

// attributes are those of a queue or topic, or a message's system attributes, under AWS's names.
type attributes map[string]string

func (a attributes) count(name string) backend.Count {
	n, err := strconv.ParseInt(a[name], 10, 64)
	return backend.Count{N: n, Known: err == nil}
}

// time reads a count of units since 1970. A fraction is dropped.
func (a attributes) time(name string, unit time.Duration) time.Time {
	whole, _, _ := strings.Cut(a[name], ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(n * unit.Milliseconds()).UTC()
}

// details lists where the object is, then every attribute, even one that AWS adds later.
func (a attributes) details(arnName string) backend.Fields {
	var fields backend.Fields
	if parsed, err := arn.Parse(a[arnName]); err == nil {
		fields.Add("account", backend.Text(parsed.AccountID))
		fields.Add("region", backend.Text(parsed.Region))
	}
	for _, name := range slices.Sorted(maps.Keys(a)) {
		fields.Add(snakeCase(name), a.value(name))
	}
	return fields
}

// textAttributes stay text even when they look like a number.
var textAttributes = []string{"Owner", "DisplayName", "KmsMasterKeyId"}

func (a attributes) value(name string) backend.Value {
	text := a[name]
	switch {
	case slices.Contains(textAttributes, name):
	case strings.HasSuffix(name, "Policy"):
		return backend.Document([]byte(text))
	case strings.HasSuffix(name, "Timestamp"):
		return backend.Time(a.time(name, time.Second))
	case text == "true" || text == "false":
		return backend.Bool(text == "true")
	case a.count(name).Known:
		return a.count(name).Value()
	}
	return backend.Text(text)
}

var wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

func snakeCase(name string) string {
	return strings.ToLower(wordBreak.ReplaceAllString(name, "${1}${3}_${2}${4}"))
}

// addTags shows tags that could not be read as unknown, with the reason:
// reading them is a permission of its own, which many roles lack.
func addTags(fields *backend.Fields, tags map[string]string, err error) {
	if err != nil {
		fields.Add("tags", backend.Value{})
		fields.Add("tags_error", backend.Text(err.Error()))
		return
	}
	if tags == nil {
		tags = map[string]string{}
	}
	document, _ := backend.MarshalJSON(tags) // strings always encode
	fields.Add("tags", backend.Document(document))
}
