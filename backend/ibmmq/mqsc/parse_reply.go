package mqsc

import (
	"regexp"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/codec/mq"
)

var (
	messageStart = regexp.MustCompile(`^(AMQ\d{4}|CSQ[A-Z0-9]\d{3})([IWESTAD]?)[: ]`)
	firstPair    = regexp.MustCompile(`(?:^|\s)[A-Z][A-Z0-9]*\(`)
	nextKeyword  = regexp.MustCompile(`^\s*([A-Z][A-Z0-9]*)(\(|\s|$)`)
)

// messageReasons are the reasons behind MQ's messages, which text output does not give.
var messageReasons = map[string]mq.Reason{
	"AMQ8135": mq.ReasonNotAuthorized,
	"AMQ8143": mq.ReasonQueueNotEmpty,
	"AMQ8147": mq.ReasonUnknownObjectName,
	"AMQ8148": mq.ReasonObjectInUse,
	"AMQ8149": mq.ReasonObjectDamaged,
	"AMQ8150": mq.ReasonObjectAlreadyExists,
	"AMQ8227": mq.ReasonChannelNotFound,
	"AMQ8420": mq.ReasonChlStatusNotFound,
	"CSQM125": mq.ReasonUnknownObjectName,
}

// ParseText reads what MQ prints for one command. An element of lines may itself hold several lines.
func ParseText(lines []string) Reply {
	var reply Reply
	// A row starts with the first pair after a message that is not a failure.
	expectRow, inRow := false, false
	for line := range strings.Lines(strings.Join(lines, "\n")) {
		line = strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), " \r\n")
		reply.Text = append(reply.Text, line)
		rest := strings.TrimSpace(line)
		if start := messageStart.FindStringSubmatch(rest); start != nil {
			reason, failed := failureOf(start[1], start[2])
			// CSQ9023E only repeats that the command failed.
			if failed && (start[1] != "CSQ9023" || len(reply.Failures) == 0) {
				reply.Failures = append(reply.Failures, Failure{reason, rest})
			}
			expectRow, inRow = !failed, false
		}
		if at := firstPair.FindStringIndex(rest); expectRow && at != nil {
			reply.Rows = append(reply.Rows, nil)
			rest, expectRow, inRow = rest[at[0]:], false, true
		}
		if inRow {
			readPairs(rest, strings.HasPrefix(line, "   "+rest), &reply.Rows[len(reply.Rows)-1])
		}
	}
	return reply
}

func failureOf(id, severity string) (mq.Reason, bool) {
	if reason, known := messageReasons[id]; known {
		return reason, true
	}
	return mq.ReasonCommandFailed, strings.ContainsAny(severity, "EST")
}

// columnWidth is the room of the first of the two columns in which runmqsc prints indented lines.
const columnWidth = 40

func readPairs(line string, inColumns bool, row *backend.Fields) {
	for {
		found := nextKeyword.FindStringSubmatch(line)
		if found == nil {
			return
		}
		line = line[len(found[0]):]
		value := backend.Bool(true)
		if found[2] == "(" {
			end := valueEnd(line, func(at int) bool { return !inColumns || len(found[1])+at+len("() ") == columnWidth })
			value, line = ParseValue(line[:end]), line[min(end+1, len(line)):]
		}
		row.Add(strings.ToLower(found[1]), value)
	}
}

// valueEnd finds the bracket that closes a value. Values are printed as they are, so a
// description's brackets need not balance: then the end of the column decides.
// oneBlankEnds says where a single blank may follow the bracket.
func valueEnd(text string, oneBlankEnds func(at int) bool) int {
	depth := 1
	for i, c := range text {
		if c == '(' {
			depth++
		}
		if c != ')' {
			continue
		}
		depth--
		rest := text[i+1:]
		if rest == "" ||
			nextKeyword.MatchString(rest) && (strings.HasPrefix(rest, "  ") || depth <= 0 && rest[0] == ' ' && oneBlankEnds(i)) {
			return i
		}
	}
	return len(text)
}

// ParseValue reads one value of a reply: blank is unknown, and a whole number is a number.
func ParseValue(text string) backend.Value {
	if strings.Trim(text, " ,") == "" {
		return backend.Value{}
	}
	text = strings.TrimRight(text, " ")
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
		return backend.Int(n)
	}
	return backend.Text(text)
}
