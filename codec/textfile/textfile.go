// Package textfile reads text as people save it: in UTF-8, or in the encoding
// that a byte order mark or the caller names. It never guesses one.
package textfile

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding returns the encoding of that name, or nil. No name is UTF-8, whose bytes pass unchanged, valid or not.
func Encoding(name string) encoding.Encoding {
	found, _ := ianaindex.IANA.Encoding(name)
	if found == nil {
		found, _ = htmlindex.Get(name) // has the everyday names, such as utf8 and cp1252
	}
	if name == "" || found == unicode.UTF8 {
		return encoding.Nop
	}
	return found
}

// Reader gives its input as UTF-8, without a byte order mark.
type Reader struct {
	io.Reader
	decoder watchedDecoder
}

// NewReader reads UTF-8, or what a byte order mark announces.
func NewReader(r io.Reader) *Reader { return NewReaderIn(r, encoding.Nop) }

// NewReaderIn reads the given encoding, unless a byte order mark announces another.
func NewReaderIn(r io.Reader, from encoding.Encoding) *Reader {
	reader := &Reader{decoder: watchedDecoder{Transformer: unicode.BOMOverride(from.NewDecoder())}}
	reader.Reader = transform.NewReader(r, &reader.decoder)
	return reader
}

// Replaced reports whether text that was read has U+FFFD in place of bytes that are no character.
func (r *Reader) Replaced(text string) bool {
	return r.decoder.hasReplaced && strings.ContainsRune(text, utf8.RuneError)
}

// watchedDecoder tells a U+FFFD that the library made, which it does in silence, from one that it only copied.
type watchedDecoder struct {
	transform.Transformer
	hasReplaced bool
}

func (w *watchedDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = w.Transformer.Transform(dst, src, atEOF)
	if out := dst[:nDst]; !bytes.HasSuffix(src[:nSrc], out) && bytes.Contains(out, []byte("\ufffd")) {
		w.hasReplaced = true
	}
	return nDst, nSrc, err
}

func errDamaged(line int) error {
	return fmt.Errorf("line %d is not the UTF-16 that the byte order mark announces; save the file as UTF-8", line)
}

// ReadAll reads a whole text as [NewReader] does, and refuses damaged UTF-16.
func ReadAll(r io.Reader) (string, error) {
	reader := NewReader(r)
	data, err := io.ReadAll(reader)
	text := string(data)
	if err == nil && reader.Replaced(text) {
		before, _, _ := strings.Cut(text, "\ufffd")
		return "", errDamaged(strings.Count(before, "\n") + 1)
	}
	return text, err
}

// Line is one line without its ending. Numbers start at 1.
type Line struct {
	Number int
	Text   []byte
}

// Lines yields the lines that are not blank. An error ends the sequence.
func Lines(r io.Reader, maxLineBytes int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		reader := NewReader(r)
		scanner := bufio.NewScanner(reader)
		// What a failed read leaves of a line is not a line.
		scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			return bufio.ScanLines(data, atEOF && scanner.Err() == nil)
		})
		scanner.Buffer(nil, maxLineBytes+len("\r\n"))
		number := 1
		for ; scanner.Scan(); number++ {
			if len(bytes.TrimSpace(scanner.Bytes())) == 0 {
				continue
			}
			if reader.decoder.hasReplaced && reader.Replaced(scanner.Text()) {
				yield(Line{}, errDamaged(number))
				return
			}
			if !yield(Line{number, bytes.Clone(scanner.Bytes())}, nil) {
				return
			}
		}
		switch err := scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(Line{}, fmt.Errorf("line %d is longer than the limit of %d bytes", number, maxLineBytes))
		case err != nil:
			yield(Line{}, fmt.Errorf("line %d: %w", number, err))
		}
	}
}

// NewXMLDecoder reads a document with any byte order mark, in the character set that it declares.
func NewXMLDecoder(r io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(NewReader(r))
	decoder.CharsetReader = func(name string, input io.Reader) (io.Reader, error) {
		// A declaration that could be read this far is no longer in UTF-16.
		if strings.HasPrefix(strings.ToUpper(name), "UTF") {
			return input, nil
		}
		charset := Encoding(name)
		if charset == nil {
			return nil, fmt.Errorf("the character set %q is not known", name)
		}
		return charset.NewDecoder().Reader(input), nil
	}
	return decoder
}
