package template

import "strings"

// placeholderFor says what stands for a word that is plainly a value, and is empty for any other.
func placeholderFor(word string) string {
	var digits, dots, slashes, flips int
	for i := range len(word) {
		switch c := word[i]; {
		case isLower(c):
		case isDigit(c):
			digits++
		case c == '.':
			dots++
		case c == '/':
			slashes++
		case c == '@' && i > 0 && strings.Contains(word[i:], "."):
			return anEmail
		case isUpper(c) && i > 0 && isLower(word[i-1]):
			flips++
		}
	}
	var ending role
	if dots > 0 {
		ending = roleOf(word[strings.LastIndexByte(word, '.')+1:])
	}
	switch {
	case len(word) > maxWord:
		return anID
	case digits > 0 && (roleOf(word) != 0 || isException(word)):
		return ""
	case slashes > 0 && isDigit(word[0]):
		return aNumber
	case slashes > 1, slashes == 1 && len(word) > 1 && (word[0] == '/' || dots+digits > 0), ending&extension != 0:
		return aPath
	case dots == 3 && digits == len(word)-3, ending&domain != 0 && isLower(word[len(word)-1]), word == "localhost":
		return aHost
	case digits >= 6 && len(word) >= 10 && word[4] == '-' && word[7] == '-':
		return aTime
	case digits > 0 && isNumber(word):
		return aNumber
	case digits > 0, len(word) >= 8 && span(word, isHex) == len(word), len(word) >= 12 && flips*4 >= len(word):
		return anID
	}
	return ""
}

// isNumber reports digits, with any sign, fraction and unit.
func isNumber(word string) bool {
	n := span(word, func(c byte) bool { return isDigit(c) || strings.IndexByte(".-+$%", c) >= 0 })
	return n == len(word) || n > 0 && roleOf(word[n:])&measure != 0
}

// longValue recognises the values that reach beyond their first word, s[:n].
func longValue(s string, n int) (placeholder string, length int) {
	word, rest := s[:n], s[n:]
	switch {
	case rest == "" || rest[0] != ':' && rest[0] != '?':
	case strings.HasPrefix(rest, "://"), rest[0] == '?' && word[0] == '/', word == "jdbc" && locatorLen(rest) > 1:
		return aURL, max(n, locatorLen(s))
	case rest[0] == '?':
	case word == "arn" || word == "urn":
		return anID, locatorLen(s)
	case n == 1 && strings.HasPrefix(rest, `:\`):
		return aPath, max(n, locatorLen(s))
	case addressLen(s) >= n:
		if isDigit(s[0]) && n <= 2 && addressLen(s) <= len("00:00:00") {
			return aTime, n
		}
		return aHost, addressLen(s)
	}
	return "", 0
}

// locatorLen is the length of a URL or the like, without the punctuation that follows it.
func locatorLen(s string) int {
	n := span(s, func(c byte) bool { return c > ' ' && strings.IndexByte("\"'`<>()[],", c) < 0 })
	return len(strings.TrimRight(s[:n], `.:;\`))
}

// addressLen is the length of an IPv6 or hardware address at the start of s, or 0.
func addressLen(s string) int {
	n := span(s[:min(len(s), maxWord)], func(c byte) bool { return isHex(c) || c == ':' })
	if n < len(s) && isAlnum(s[n]) {
		return 0
	}
	address := strings.TrimRight(s[:n], ":")
	if colons := strings.Count(address, ":"); colons >= 5 || colons >= 2 && strings.ContainsAny(address, "0123456789") {
		return len(address)
	}
	return 0
}

// measureLen is the length of a number and its unit in parentheses at the start of s, or 0.
func measureLen(s string) int {
	inside, _, closed := strings.Cut(s[1:min(len(s), 16)], ")")
	number, unit, _ := strings.Cut(inside, " ")
	if closed && number != "" && isNumber(number) && roleOf(unit)&measure != 0 {
		return len(inside) + 2
	}
	return 0
}

func startsDate(rest string) bool {
	next := firstWord(rest, " ,")
	return next != "" && (isDigit(next[0]) || roleOf(next)&calendar != 0)
}

// isCode reports whether a word with digits, followed by rest, says which failure this is.
func (m *masker) isCode(word, rest string) bool {
	if len(word) > 14 {
		return false
	}
	if prefix := codePrefix(word); prefix != "" {
		startsClause := m.last == "" || !isAlnum(m.out[len(m.out)-1]) && roleOf(m.last)&(owner|preposition) == 0
		return roleOf(prefix)&vendor != 0 || m.announcesCode() || startsClause && strings.HasPrefix(rest, ":")
	}
	next := firstWord(rest, " ")
	if roleOf(next)&(measure|counted) != 0 && roleOf(next)&trouble == 0 {
		return false
	}
	if m.announcesCode() {
		number := strings.TrimPrefix(word, "-")
		isState := len(word) <= 5 && span(word, func(c byte) bool { return isDigit(c) || isUpper(c) }) == len(word)
		isResult := strings.HasPrefix(word, "0x") && len(word) <= 10
		return isState || isResult || len(number) <= 6 && span(number, isDigit) == len(number)
	}
	isMQReason := len(word) == 4 && word > "2000" && word < "2600" && span(word, isDigit) == 4
	if !isMQReason && (len(word) != 3 || roleOf("#"+word)&httpStatus == 0) {
		return false
	}
	if isMQReason {
		return roleOf(m.last)&trouble != 0 || roleOf(m.before)&trouble != 0 && m.last == "with"
	}
	if roleOf(next)&httpStatus != 0 && isUpper(next[0]) {
		return true
	}
	// Without its phrase it is kept on suspicion: the miner lets it go if other numbers stand in the same place.
	following := firstWord(rest, ",:(")
	if following != "" && isDigit(following[0]) {
		return false
	}
	return m.spaced && (m.last == aURL || m.last == aPath) || roleOf(m.last)&reply != 0 ||
		word[0] >= '4' && (m.last == "" || isException(m.last) || roleOf(m.last)&trouble != 0 ||
			roleOf(m.before)&reply != 0 && m.last[0] != '<')
}

// announcesCode reports whether the last words are such as "status", "exit code" or "SQL state".
func (m *masker) announcesCode() bool {
	if len(m.out) > 0 && strings.IndexByte(",;.)", m.out[len(m.out)-1]) >= 0 {
		return false
	}
	if strings.EqualFold(m.last, "state") || strings.EqualFold(m.last, "number") {
		return strings.EqualFold(m.before, "sql") || strings.EqualFold(m.before, "error")
	}
	if m.last == "with" {
		return m.before == "exited"
	}
	return isCodeCue(m.last) && (!strings.EqualFold(m.last, "code") || roleOf(m.before)&notFailure == 0)
}

func isCodeCue(word string) bool {
	if n := len(word) - len("code"); n > 0 && strings.EqualFold(word[n:], "code") {
		stem := strings.TrimRight(word[:n], "_-.")
		return roleOf(stem)&notFailure == 0 && (!isLower(word[n]) || len(stem) < n || roleOf(stem) != 0)
	}
	return roleOf(word)&codeCue != 0 || strings.HasSuffix(word, "Status") || strings.HasSuffix(word, "_status")
}

// codePrefix gives the letters of a word shaped like ORA-00001 or AMQ9999E, and is empty for any other.
func codePrefix(word string) string {
	letters := span(word, isUpper)
	number := strings.TrimLeft(word[letters:], "-_")
	digits := span(number, isDigit)
	if digits < 3 || digits > 7 || len(number) > digits+1 {
		return ""
	}
	return word[:letters]
}

func isException(word string) bool {
	for _, suffix := range [...]string{"Exception", "Error", "Fault"} {
		if len(word) > len(suffix) && strings.HasSuffix(word, suffix) {
			return true
		}
	}
	return false
}
