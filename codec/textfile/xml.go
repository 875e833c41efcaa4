package textfile

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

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
