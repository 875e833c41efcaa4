package content

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"qdesk/codec/jsondoc"
)

var errReadOnly = errors.New("that format can be read, but not written")

// Rewrite is the stored body, changed so that one of its views holds another value. It keeps the layers, and all that
// the change does not touch. An error may quote the body.
func (c *Content) Rewrite(view View, value any) ([]byte, error) {
	was := view.Value()
	if jsondoc.Same(was, value) {
		return c.message.Body, nil
	}
	// A slip such as == for = must not replace a whole body with false.
	if isCompound(was) && !isCompound(value) {
		return nil, fmt.Errorf("the result is %.40s, not the whole of the body", jsondoc.Marshal(value))
	}
	body, err := c.rewrap(view, value)
	if err != nil {
		return nil, err
	}
	again, err := c.readAgain(body)
	if format := c.Format(); err == nil && (format == JSON || format == XML) && again.Format() != format {
		err = fmt.Errorf("the result is not %s", format)
	}
	return body, err
}

func isCompound(value any) bool {
	_, isObject := value.(map[string]any)
	_, isList := value.([]any)
	return isObject || isList
}

// readAgain reads a new body as its readers will, and refuses one that they could not.
func (c *Content) readAgain(body []byte) (*Content, error) {
	message, reader := c.message, c.reader
	message.Body, reader.As = body, c.Chosen
	again := reader.Read(message)
	switch {
	case again.misfit != nil:
		return nil, fmt.Errorf("after the change %w", again.misfit)
	case again.Err != nil && c.Err == nil:
		return nil, fmt.Errorf("the result could not be read again: %w", again.Err)
	}
	return again, nil
}

func (c *Content) rewrap(view View, value any) ([]byte, error) {
	data, err := c.encode(view, value)
	if err != nil || view.stored {
		return data, err
	}
	return c.wrap(data)
}

// wrap puts the layers on again, around other Data.
func (c *Content) wrap(data []byte) (_ []byte, err error) {
	layers := c.Layers[len(c.Layers)-len(c.outer):]
	for i, layer := range slices.Backward(layers) {
		if layer.Wrap == nil {
			return nil, fmt.Errorf("%s: %w", layer, errReadOnly)
		}
		if data, err = layer.Wrap(c.outer[i], data); err != nil {
			return nil, fmt.Errorf("%s: %w", layer, err)
		}
	}
	return c.behindHeaders(data)
}

func (c *Content) encode(view View, value any) ([]byte, error) {
	text, isText := value.(string)
	switch format := c.Format(); {
	case view.stored && isText && c.MQ == nil:
		return []byte(text), nil
	case view.stored, format == Binary, c.Tree != nil && view.IsText:
		return nil, errors.Join(errors.New("it is not text, and has no field of that name"), c.Err)
	case c.Tree != nil && format.Encode == nil:
		return nil, fmt.Errorf("%s: %w", format, errReadOnly)
	case c.Tree != nil:
		return format.Encode(c, value)
	case format == XML && !view.IsText:
		// Such a document is in any character set, and must stay so.
		asciiOnly := declaresOtherThanUnicode(c.Data) && !c.Unwrapped &&
			!bytes.ContainsFunc(c.Data, func(r rune) bool { return r >= utf8.RuneSelf })
		return c.xml.Patch(value, asciiOnly)
	case !view.IsText && jsondoc.Valid(jsondoc.Trim(c.Data)) && view.opened:
		return jsondoc.Patch(c.Data, value, c.closers())
	case !view.IsText && jsondoc.Valid(jsondoc.Trim(c.Data)):
		return jsondoc.Patch(c.Data, value, nil)
	case isText:
		return []byte(text), nil
	case isCompound(value):
		return jsondoc.Marshal(value), nil
	}
	return nil, fmt.Errorf("the body is text, and the result is %.40s", jsondoc.Marshal(value))
}
