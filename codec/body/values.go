package body

// MaxValues is the most values of one document that are taken into memory, where each costs up to some 200 bytes.
const MaxValues = 1_000_000

// HasMoreValues reports whether a JSON document holds more than so many values, without building any.
// An empty array or object counts twice.
func HasMoreValues(document []byte, most int) bool {
	if len(document) <= most {
		return false
	}
	values, inString := 1, false
	for i := 0; i < len(document) && values <= most; i++ {
		switch document[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		case ',', '[', '{':
			if !inString {
				values++
			}
		}
	}
	return values > most
}
