package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

func newJSON(s Settings, files *schemaFiles) *content.Format {
	load := sync.OnceValues(func() (*jsonschema.Schema, error) {
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(jsonschema.SchemeURLLoader{"file": fileLoader{files}})
		return compiler.Compile(string(s.Schema))
	})
	return &content.Format{
		Load: func() error { _, err := load(); return err },
		Check: func(c *content.Content) error {
			schema, err := load()
			if err != nil {
				return err
			}
			return checkJSON(schema, c.Data)
		},
	}
}

// fileLoader is the only loader, so that no $ref reaches the network.
type fileLoader struct{ files *schemaFiles }

func (l fileLoader) Load(url string) (any, error) {
	path, err := jsonschema.FileLoader{}.ToFile(url)
	if err != nil {
		return nil, err
	}
	text, err := l.files.readJSON(path)
	if err != nil {
		return nil, err
	}
	return jsondoc.Parse(text)
}

func checkJSON(schema *jsonschema.Schema, body []byte) error {
	document := jsondoc.Trim(body)
	start := bytes.Index(body, document[:min(len(document), 1)])
	if jsondoc.HasMoreValues(document, jsondoc.MaxValues) && jsondoc.Valid(document) {
		return content.ErrTooManyValues
	}
	value, isJSON := jsondoc.Decode(document)
	if !isJSON {
		return whyNotJSON(document, start)
	}
	if err := checkLimits(value, 0); err != nil {
		return err
	}
	err := schema.Validate(value)
	failure, is := errors.AsType[*jsonschema.ValidationError](err)
	if !is {
		return err
	}
	breaches := leaves(failure)
	first, offset := firstBreach(breaches, document)
	why := first.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	err = fmt.Errorf(".%s, byte %d: %s", strings.Join(first.InstanceLocation, "."), start+offset, why)
	if len(breaches) > 1 {
		err = fmt.Errorf("%w, and %d more", err, len(breaches)-1)
	}
	return err
}

// checkLimits refuses what would keep the validator long:
// it calculates with every digit, and may try each branch at each level.
func checkLimits(value any, depth int) (err error) {
	if depth > jsondoc.MaxPatchDepth {
		return content.LimitError(jsondoc.ErrTooDeep.Error())
	}
	switch value := value.(type) {
	case json.Number:
		if (len(value) > jsondoc.MaxDigits || strings.ContainsAny(string(value), "eE")) && jsondoc.Exact(value) == nil {
			err = content.LimitError(fmt.Sprintf("a number has more than the limit of %d digits", jsondoc.MaxDigits))
		}
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			err = checkLimits(value[i], depth+1)
		}
	case map[string]any:
		for _, member := range value {
			if err := checkLimits(member, depth+1); err != nil {
				return err
			}
		}
	}
	return err
}

func leaves(failure *jsonschema.ValidationError) (found []*jsonschema.ValidationError) {
	for _, cause := range failure.Causes {
		found = append(found, leaves(cause)...)
	}
	if found == nil {
		return []*jsonschema.ValidationError{failure}
	}
	return found
}

// firstBreach is the first in the document, since the validator gives them in no order.
func firstBreach(breaches []*jsonschema.ValidationError, document []byte) (*jsonschema.ValidationError, int) {
	slices.SortFunc(breaches, func(a, b *jsonschema.ValidationError) int { return strings.Compare(a.Error(), b.Error()) })
	byPlace := map[jsontext.Pointer]*jsonschema.ValidationError{}
	for _, breach := range slices.Backward(breaches) {
		var place jsontext.Pointer
		for _, step := range breach.InstanceLocation {
			place = place.AppendToken(step)
		}
		byPlace[place] = breach
	}
	for decoder := jsondoc.NewDecoder(document); ; {
		rest := bytes.TrimLeft(document[decoder.InputOffset():], ",: \t\r\n")
		container, length := decoder.StackIndex(decoder.StackDepth())
		if _, err := decoder.ReadToken(); err != nil {
			return breaches[0], 0
		}
		if isName := container == '{' && length%2 == 0; !isName && byPlace[decoder.StackPointer()] != nil {
			return byPlace[decoder.StackPointer()], len(document) - len(rest)
		}
	}
}

func whyNotJSON(document []byte, start int) error {
	_, err := jsontext.AppendFormat(nil, document, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is {
		return fmt.Errorf("byte %d: it is not JSON: %w", int64(start)+syntax.ByteOffset, syntax.Err)
	}
	return errors.New("it is not JSON")
}
