package ui

import (
	"bytes"
	"io"
	"os"

	"github.com/charmbracelet/x/ansi"
)

// pasteReader takes the text out of each bracketed paste and leaves the brackets, because Bubble Tea
// would drop escape sequences, U+FFFD and invalid UTF-8 from it.
type pasteReader struct {
	io.Reader
	pastes  chan<- string
	seen    []byte // the paste so far, or the last few keys
	pasting bool
}

// pasteFile is a terminal that Bubble Tea can still make raw and stop reading.
type pasteFile struct {
	*os.File
	reader io.Reader
}

func (f pasteFile) Read(p []byte) (int, error) { return f.reader.Read(p) }

func (r *pasteReader) Read(p []byte) (int, error) {
	start, end := []byte(ansi.BracketedPasteStart), []byte(ansi.BracketedPasteEnd)
	n, err := r.Reader.Read(p[:len(p)-len(end)]) // with room for a bracket that began in the last read
	var keys []byte
	for _, b := range p[:n] {
		r.seen = append(r.seen, b)
		if !r.pasting {
			keys, r.seen = append(keys, b), r.seen[max(len(r.seen)-len(start), 0):]
			r.pasting = bytes.Equal(r.seen, start)
		} else if bytes.HasSuffix(r.seen, end) {
			r.pastes <- string(r.seen[len(start) : len(r.seen)-len(end)])
			keys, r.seen, r.pasting = append(keys, end...), nil, false
		}
	}
	return copy(p, keys), err
}
