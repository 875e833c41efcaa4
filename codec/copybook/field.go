package copybook

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qdesk/codec/mq"
)

// readField gives a string, a json.Number, or nil for bytes that are no number.
func (l *Layout) readField(it *item, stored []byte) any {
	var number decimal
	var ok bool
	switch {
	case it.isText() && it.justified:
		return strings.TrimLeft(l.readText(it, stored), " \x00")
	case it.isText():
		return strings.TrimRight(l.readText(it, stored), " \x00")
	case it.isFloat():
		return l.readFloat(it, l.ordered(it, stored))
	case it.usage == packed:
		number, ok = readPacked(it.picture, stored)
	case it.usage > packed:
		number, ok = readBinary(it.picture, l.ordered(it, stored)), true
	case it.picture.edited:
		number, ok = l.readEdited(it, stored)
	default:
		number, ok = l.readZoned(it, stored)
	}
	if !ok {
		return nil
	}
	return number.text()
}

// fieldBytes encodes a value. The stored bytes show how the field's writer spells a sign.
func (l *Layout) fieldBytes(it *item, value any, stored []byte) ([]byte, error) {
	if it.isText() {
		text, ok := value.(string)
		if !ok {
			return nil, fmt.Errorf("it takes text, not %s", kindOf(value))
		}
		return l.textBytes(it, text)
	}
	if it.isFloat() {
		data, err := l.floatBytes(it, value)
		if err == nil && !isSame(l.readFloat(it, data), value) {
			return nil, fmt.Errorf("%v would be rounded to %v", value, l.readFloat(it, data))
		}
		return l.ordered(it, data), err
	}
	p := it.picture
	number, err := scaled(value, p.scale)
	switch {
	case err != nil:
		return nil, err
	case number.negative && !p.hasSign():
		return nil, fmt.Errorf("%s is negative, and the field has no sign", number.text())
	case len(number.digits) > p.digits && it.usage != native && it.usage != compact:
		return nil, fmt.Errorf("%s has more than the field's %d digits", number.text(), p.digits)
	case it.usage == packed:
		return packedBytes(p, number, stored), nil
	case it.usage > packed:
		data, err := binaryBytes(it, number)
		return l.ordered(it, data), err
	case p.edited:
		return l.editedBytes(it, number, stored)
	}
	return l.zonedBytes(it, number, stored), nil
}

// ordered turns big-endian bytes into the field's order, and back.
func (l *Layout) ordered(it *item, data []byte) []byte {
	if l.isLittleEndian(it) {
		data = slices.Clone(data)
		slices.Reverse(data)
	}
	return data
}

func (l *Layout) charset(it *item) (ccsid, encoding int32) {
	switch {
	case it.usage != national:
		return l.options.CCSID, mq.EncodingBigEndian
	case l.isLittleEndian(it):
		return mq.CCSIDUTF16, mq.EncodingLittleEndian
	}
	return mq.CCSIDUTF16, mq.EncodingBigEndian
}

func (l *Layout) readText(it *item, stored []byte) string {
	ccsid, encoding := l.charset(it)
	text, _ := mq.DecodeText(ccsid, encoding, stored) // Parse checked the CCSID
	return text
}

func (l *Layout) textBytes(it *item, text string) ([]byte, error) {
	ccsid, encoding := l.charset(it)
	data, err := mq.EncodeText(ccsid, encoding, text)
	if err != nil {
		return nil, err
	}
	if len(data) > it.size {
		return nil, fmt.Errorf("the text takes %d bytes, and the field has %d", len(data), it.size)
	}
	space, _ := mq.EncodeText(ccsid, encoding, " ")
	padding := bytes.Repeat(space, (it.size-len(data))/len(space))
	if it.justified {
		return append(padding, data...), nil
	}
	return append(data, padding...), nil
}

// initialBytes is a new field that was given no value: its VALUE clause, or else spaces or zero.
func (l *Layout) initialBytes(it *item) ([]byte, error) {
	blank := l.blanks(it.size)
	word := strings.ToUpper(it.initial)
	text, repeats := it.initial, it.initialRepeats
	quote := strings.IndexAny(text, `'"`)
	switch {
	case strings.HasPrefix(word, "LOW-VALUE"), strings.HasPrefix(word, "NULL"):
		return make([]byte, it.size), nil
	case strings.HasPrefix(word, "HIGH-VALUE"):
		return bytes.Repeat([]byte{0xFF}, it.size), nil
	case quote == 1 && word[0] == 'X':
		data, err := hex.DecodeString(strings.Trim(text[1:], `'"`))
		if err != nil || len(data) == 0 || len(data) > it.size {
			return nil, errors.New("its VALUE is not hexadecimal that fits")
		}
		if repeats {
			data = bytes.Repeat(data, it.size/len(data)+1)
		}
		copy(blank, data)
		return blank, nil
	case quote >= 0:
		mark := text[quote : quote+1]
		text = strings.ReplaceAll(strings.TrimSuffix(text[quote+1:], mark), mark+mark, mark)
	case strings.HasPrefix(word, "ZERO"), word == "" && !it.isText():
		text, repeats = "0", true
	case strings.HasPrefix(word, "QUOTE"):
		text, repeats = `"`, true
	case strings.HasPrefix(word, "SPACE"), word == "":
		return l.textBytes(it, "")
	}
	if characters := len([]rune(text)); repeats && it.isText() && characters > 0 {
		text = string([]rune(strings.Repeat(text, it.picture.length/characters+1))[:it.picture.length])
	}
	if it.isText() || quote >= 0 && it.usage <= national {
		return l.textBytes(it, text)
	}
	return l.fieldBytes(it, json.Number(text), blank)
}
