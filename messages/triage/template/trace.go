package template

import "strings"

// A traceReader finds the message and the top frame in one family of stack traces. None relies on line ends, which a
// trace often loses on its way into an attribute.
type traceReader func(text string) (message, frame string, ok bool)

var traceReaders = []traceReader{
	pythonTrace, goTrace, rustTrace, phpTrace, rubyTrace, elixirTrace, causedTrace, atTrace,
}

var unescaper = strings.NewReplacer(`\n`, "\n", `\r`, " ", `\t`, "\t", `\"`, `"`, `\\`, `\`)

// reduceTrace returns any text that is no stack trace as it is, with no frame.
func reduceTrace(text string) (message, frame string) {
	drive := strings.Index(text, `:\`) // in C:\new nothing is escaped
	if strings.Contains(text, `\n`) && (drive < 1 || !isUpper(text[drive-1]) || strings.Contains(text, `\n `)) {
		text = unescaper.Replace(text)
	}
	for _, read := range traceReaders {
		if message, frame, ok := read(text); ok {
			return message, cleanFrame(frame)
		}
	}
	return text, ""
}

func pythonTrace(text string) (message, frame string, ok bool) {
	if !strings.Contains(text, `", line `) {
		return "", "", false
	}
	before, rest := cutLast(text, `", line `)
	if _, rest, ok = strings.Cut(rest, ", in "); !ok {
		return "", "", false
	}
	function := field(rest)
	frame = strings.TrimSuffix(baseName(before), ".py") + "." + function
	rest = rest[len(function):]
	// The frame's source line comes first. The exception starts a line, or is a class that is not being called.
	for i := 1; i < len(rest); i++ {
		if rest[i-1] > ' ' || !isAlnum(rest[i]) {
			continue
		}
		word := field(rest[i:])
		class, labelled := strings.CutSuffix(word, ":")
		class = class[strings.LastIndexByte(class, '.')+1:]
		isClass := class != "" && isUpper(class[0]) && (labelled || i+len(word) == len(rest))
		if rest[i-1] == '\n' || isClass && !strings.Contains(word, "(") {
			return rest[i:], frame, true
		}
	}
	return rest, frame, true
}

func goTrace(text string) (message, frame string, ok bool) {
	message, rest, _ := strings.Cut(text, "goroutine ")
	if rest, ok = strings.CutPrefix(rest[span(rest, isDigit):], " ["); !ok {
		return "", "", false
	}
	_, rest, _ = strings.Cut(rest, "]:")
	// In a recovered panic, the frames above the call of panic are those of the handler.
	if _, below, recovered := strings.Cut(rest, "panic("); recovered {
		rest = below
	}
	for call := range strings.FieldsSeq(rest) {
		if open := strings.LastIndexByte(call, '('); open > 0 && !strings.HasPrefix(call, "runtime") {
			return message, baseName(call[:open]), true
		}
	}
	return message, "", true
}

func rustTrace(text string) (message, frame string, ok bool) {
	_, message, ok = strings.Cut(text, "panicked at ")
	if !ok {
		return "", "", false
	}
	message, _, _ = strings.Cut(message, "stack backtrace:")
	message, _, _ = strings.Cut(message, "note: run with")
	if place := field(message); strings.Contains(place, ".rs:") {
		message, frame = message[len(place):], baseName(place)
	}
	return "panicked: " + message, frame, true
}

func phpTrace(text string) (message, frame string, ok bool) {
	message, rest, _ := strings.Cut(text, "Stack trace:")
	if _, rest, ok = strings.Cut(rest, "#0 "); !ok {
		return "", "", false
	}
	_, rest, _ = strings.Cut(rest, ": ")
	frame, _, _ = strings.Cut(field(rest), "(")
	return message, frame, true
}

func rubyTrace(text string) (message, frame string, ok bool) {
	before, rest, ok := cutAtSource(text, ".rb:", ":in ")
	if !ok || rest == "" {
		return "", "", false
	}
	frame, rest, _ = strings.Cut(rest[1:], "'")
	frame = frame[strings.LastIndexByte(frame, ' ')+1:] // block (2 levels) in perform
	if message, ok = strings.CutPrefix(rest, ": "); !ok {
		return strings.TrimSuffix(before, "from"), frame, true
	}
	message, _, _ = cutAtSource(message, ".rb:", ":in ")
	return before + " " + strings.TrimSuffix(message, "from"), frame, true
}

func elixirTrace(text string) (message, frame string, ok bool) {
	message, rest, ok := cutAtSource(text, ".ex:", ": ")
	if !ok {
		return "", "", false
	}
	if before, application := cutLast(message, "("); strings.HasSuffix(application, ")") {
		message = before
	}
	frame, _, _ = strings.Cut(field(strings.TrimPrefix(rest, "anonymous ")), "/")
	return message, frame, true
}

// causedTrace reads a chain of Java exceptions as the outermost class and the root, which comes last.
func causedTrace(text string) (message, frame string, ok bool) {
	const causedBy = "Caused by: "
	if !strings.Contains(text, causedBy) {
		return "", "", false
	}
	outer, root := cutLast(text, causedBy)
	message, frame, _ = atTrace(root)
	message, _, _ = strings.Cut(message, "\t... ")
	outer, _, _ = strings.Cut(outer, causedBy)
	outer, _, _ = atTrace(outer)
	for word := range strings.FieldsSeq(outer) {
		if class := strings.TrimSuffix(word, ":"); isException(class) {
			outer = class
			break
		}
	}
	return outer + " " + causedBy + message, frame, true
}

// atTrace reads the frames of Java, .NET and Node. Without one, the message is the whole text.
func atTrace(text string) (message, frame string, ok bool) {
	for end := 0; ; {
		i := strings.Index(text[end:], "at ")
		if i < 0 {
			return text, "", false
		}
		start := end + i
		end = start + len("at ")
		if start == 0 || text[start-1] > ' ' {
			continue
		}
		rest := strings.TrimPrefix(strings.TrimPrefix(text[end:], "async "), "new ")
		first := field(rest)
		call, _, called := strings.Cut(first, "(")
		rest = rest[len(first):]
		if strings.HasPrefix(rest, " [as ") {
			rest = rest[1+len(field(rest[1:])):]
			rest = rest[len(rest)-len(strings.TrimLeft(rest, " ")):]
			rest = rest[len(field(rest)):]
		}
		place := field(strings.TrimPrefix(rest, " "))
		if called && strings.Contains(call, ".") && !isDigit(call[0]) || isScriptPlace(first) ||
			strings.HasPrefix(place, "(") && (isScriptPlace(place) || place == "(<anonymous>)") {
			return text[:start], baseName(call), true
		}
	}
}

// isScriptPlace reports a file with a line and a column.
func isScriptPlace(s string) bool {
	s, column := cutLast(strings.TrimRight(s, `)",}]`), ":")
	file, line := cutLast(s, ":")
	return column != "" && line != "" && span(line+column, isDigit) == len(line+column) &&
		(strings.Contains(file, "node:") || strings.HasSuffix(file, "js") || strings.HasSuffix(file, "ts"))
}

// cutAtSource cuts around the first frame such as "path.rb:12:in ", given its extension and what follows its line.
func cutAtSource(text, extension, afterLine string) (before, after string, ok bool) {
	before, after, _ = strings.Cut(text, extension)
	if after, ok = strings.CutPrefix(after[span(after, isDigit):], afterLine); !ok {
		return text, "", false
	}
	return strings.TrimSpace(before[:strings.LastIndexAny(before, " \t\n")+1]), after, true
}

// cleanFrame drops a frame's position, and the numbers that compilers give to closures and proxies.
func cleanFrame(frame string) string {
	var clean []byte
	for i := 0; i < len(frame) && !strings.HasPrefix(frame[i:], "$$"); i++ {
		if c := frame[i]; isAlnum(c) && !isDigit(c) || strings.IndexByte(`._:#\$`, c) >= 0 {
			clean = append(clean, c)
		} else if c == '>' && i > 0 && isAlnum(frame[i-1]) { // <Consume>d__4.MoveNext
			break
		} else if c == '-' {
			clean = append(clean, '.')
		}
	}
	return strings.Trim(string(clean[max(0, len(clean)-maxWord):]), ".:$")
}

// field is what precedes the first white space, within the length of any plausible frame.
func field(s string) string {
	return s[:span(s[:min(len(s), 4*maxWord)], func(c byte) bool { return c > ' ' })]
}

func baseName(path string) string { return path[strings.LastIndexAny(path, `/\"`)+1:] }

func cutLast(s, separator string) (before, after string) {
	if i := strings.LastIndex(s, separator); i >= 0 {
		return s[:i], s[i+len(separator):]
	}
	return s, ""
}
