package mqsc

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"qdesk/backend"
)

var (
	verbSynonyms      = map[string]string{"dis": "display", "def": "define", "alt": "alter", "sta": "start"}
	qualifierSynonyms = map[string]string{
		"q": "queue", "ql": "qlocal", "qa": "qalias", "qr": "qremote", "qm": "qmodel", "qs": "qstatus",
		"chl": "channel", "chs": "chstatus", "tps": "tpstatus",
	}
	// term is a keyword, and perhaps a value in brackets, within which quotes hide everything.
	term       = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9_]*)(?: *\(((?:'[^']*'|[^'();]|\([^'();]*\))*)\))?[ ,]*`)
	quotedText = regexp.MustCompile(`^'((?:[^']|'')*)'$`)
)

// ParseCommand reads exactly one command, on one line. As MQ does, it folds what is not
// quoted to upper case. Short forms such as DIS QL become the full keywords, and a
// display's ALL is left out. Its errors never repeat the text, which may hold a password.
func ParseCommand(text string) (Command, error) {
	text = strings.TrimSuffix(strings.TrimSpace(strings.ReplaceAll(text, "\t", " ")), ";")
	if strings.ContainsFunc(text, unicode.IsControl) {
		return Command{}, backend.Errorf(backend.Invalid, "an MQSC command is one line, without control characters")
	}
	var terms []Param
	for rest := text; rest != ""; {
		at := term.FindStringSubmatchIndex(rest)
		if at == nil {
			return Command{}, backend.Errorf(backend.Invalid, "the MQSC command cannot be read from character %d",
				len(text)-len(rest)+1).
				WithHint("give one command, and close every quote and bracket")
		}
		param := Param{Key: strings.ToLower(rest[at[2]:at[3]]), Kind: Flag}
		if at[4] >= 0 {
			param.Kind, param.Value = readValue(strings.TrimSpace(rest[at[4]:at[5]]))
		}
		terms, rest = append(terms, param), rest[at[1]:]
	}
	if len(terms) < 2 || terms[0].Kind != Flag {
		return Command{}, backend.Errorf(backend.Invalid,
			"an MQSC command starts with a verb and a kind of object, as in DISPLAY QLOCAL(*)")
	}
	command := Command{
		Verb:      cmp.Or(verbSynonyms[terms[0].Key], terms[0].Key),
		Qualifier: cmp.Or(qualifierSynonyms[terms[1].Key], terms[1].Key),
		Name:      terms[1].Value,
	}
	for _, param := range terms[2:] {
		if !command.IsDisplay() || param != (Param{Key: "all", Kind: Flag}) {
			command.Params = append(command.Params, param)
		}
	}
	return command, nil
}

// IsDisplayText reports whether a typed command is known to change nothing, and so may be sent twice.
func IsDisplayText(text string) bool {
	command, err := ParseCommand(text)
	return err == nil && command.IsDisplay()
}

func readValue(text string) (ParamKind, string) {
	if quoted := quotedText.FindStringSubmatch(text); quoted != nil {
		return Quoted, strings.ReplaceAll(quoted[1], "''", "'")
	}
	if _, err := strconv.ParseInt(text, 10, 32); err == nil {
		return Number, text
	}
	if keyword.MatchString(text) {
		return Word, strings.ToUpper(text)
	}
	// What lies between quotes, as in a list or a filter, keeps its case.
	parts := strings.Split(text, "'")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ToUpper(parts[i])
	}
	return Quoted, strings.Join(parts, "'")
}
