package formats

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/avro"

	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

// show is a single value that was read without an error.
func (t *avroType) show(raw []byte) (content.Kind, string) {
	switch t.kind {
	case "null":
		return content.Null, "null"
	case "boolean":
		return content.Bool, strconv.FormatBool(raw[0] == 1)
	case "int", "long":
		n, _ := binary.Varint(raw)
		if text, isTime := t.clock.format(n); isTime {
			return content.String, text
		}
		return content.Number, strconv.FormatInt(n, 10)
	case "float":
		return showAvroFloat(uint64(binary.LittleEndian.Uint32(raw)), 32)
	case "double":
		return showAvroFloat(binary.LittleEndian.Uint64(raw), 64)
	case "enum":
		i, _ := binary.Varint(raw)
		return content.String, t.symbols[i]
	case "string":
		return content.String, string(afterAvroLength(raw))
	case "bytes":
		raw = afterAvroLength(raw)
	}
	switch {
	case t.precision > 0:
		return content.Number, avro.RatFromBytes(raw, t.scale).FloatString(t.scale)
	case t.isUUID:
		return content.String, fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:])
	}
	return content.String, base64.StdEncoding.EncodeToString(raw)
}

func showAvroFloat(bits uint64, size int) (content.Kind, string) {
	text := jsondoc.FloatText(bits, size)
	if jsondoc.IsFloatWord(text) {
		return content.String, text
	}
	return content.Number, text
}

// errAvroOtherType says that a value is not even of the right sort, which tells the branches of a union apart.
var errAvroOtherType = errors.New("it is of another type")

func (t *avroType) appendScalar(out []byte, value any) ([]byte, error) {
	switch value := value.(type) {
	case nil:
		if t.kind == "null" {
			return out, nil
		}
	case bool:
		if t.kind == "boolean" && value {
			return append(out, 1), nil
		} else if t.kind == "boolean" {
			return append(out, 0), nil
		}
	case json.Number:
		return t.appendNumber(out, value)
	case string:
		return t.appendText(out, value)
	}
	return nil, errAvroOtherType
}

func (t *avroType) appendNumber(out []byte, number json.Number) ([]byte, error) {
	exact := jsondoc.Exact(number)
	switch {
	case exact == nil:
		return nil, fmt.Errorf("it has more than %d digits", jsondoc.MaxDigits)
	case t.precision > 0:
		return t.appendDecimal(out, number, exact)
	case t.kind == "float" || t.kind == "double":
		return t.appendFloat(out, string(number))
	case t.kind != "int" && t.kind != "long":
		return nil, errAvroOtherType
	case !exact.IsInt():
		return nil, fmt.Errorf("%.40s is not a whole number", number)
	case !exact.Num().IsInt64() || t.kind == "int" && exact.Num().Int64() != int64(int32(exact.Num().Int64())):
		return nil, fmt.Errorf("%.40s is out of the range of the type %s", number, t.kind)
	}
	// Seconds given for milliseconds would be stored as a time in 1970.
	if _, isTime := t.clock.format(exact.Num().Int64()); isTime {
		return nil, errAvroOtherType
	}
	return binary.AppendVarint(out, exact.Num().Int64()), nil
}

func (t *avroType) appendFloat(out []byte, text string) ([]byte, error) {
	if t.kind == "float" {
		bits, err := jsondoc.FloatBits(text, 32)
		return binary.LittleEndian.AppendUint32(out, uint32(bits)), err
	}
	bits, err := jsondoc.FloatBits(text, 64)
	return binary.LittleEndian.AppendUint64(out, bits), err
}

func (t *avroType) appendDecimal(out []byte, number json.Number, exact *big.Rat) ([]byte, error) {
	exact.Mul(exact, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.scale)), nil)))
	if !exact.IsInt() {
		return nil, fmt.Errorf("%.40s has more than %d decimals", number, t.scale)
	}
	// In two's complement, a negative number is the inverse of its magnitude less one.
	magnitude, sign := exact.Num(), byte(0)
	if magnitude.Sign() < 0 {
		magnitude, sign = new(big.Int).Not(magnitude), 0xff
	}
	size := magnitude.BitLen()/8 + 1
	if len(strings.TrimPrefix(exact.Num().String(), "-")) > t.precision || t.kind == "fixed" && size > t.size {
		return nil, fmt.Errorf("%.40s has more than %d digits before the point", number, t.precision-t.scale)
	}
	if t.kind == "fixed" {
		size = min(t.size, maxAvroDecimalBytes)
	}
	data := magnitude.FillBytes(make([]byte, size))
	for i := range data {
		data[i] ^= sign
	}
	return t.appendBytes(out, data)
}

func (t *avroType) appendText(out []byte, text string) ([]byte, error) {
	switch {
	case t.kind == "string":
		return appendAvroBytes(out, []byte(text)), nil
	case t.kind == "enum":
		i := slices.Index(t.symbols, text)
		if i < 0 {
			return nil, fmt.Errorf("%.40q is not one of %.200s", text, strings.Join(t.symbols, ", "))
		}
		return binary.AppendVarint(out, int64(i)), nil
	case t.clock != nil:
		n, err := t.clock.parse(text)
		return binary.AppendVarint(out, n), err
	case (t.kind == "float" || t.kind == "double") && jsondoc.IsFloatWord(text):
		return t.appendFloat(out, text)
	case t.isUUID:
		data, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
		if err != nil || len(data) != t.size {
			return nil, fmt.Errorf("%.40q is not a UUID", text)
		}
		return append(out, data...), nil
	case (t.kind == "bytes" || t.kind == "fixed") && t.precision == 0:
		data, err := base64.StdEncoding.Strict().DecodeString(text)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not base64", text)
		}
		return t.appendBytes(out, data)
	}
	return nil, errAvroOtherType
}

func (t *avroType) appendBytes(out, data []byte) ([]byte, error) {
	if t.kind == "bytes" {
		return appendAvroBytes(out, data), nil
	}
	if len(data) != t.size {
		return nil, fmt.Errorf("it takes %d bytes, not %d", t.size, len(data))
	}
	return append(out, data...), nil
}

func appendAvroBytes(out, data []byte) []byte {
	return append(binary.AppendVarint(out, int64(len(data))), data...)
}
