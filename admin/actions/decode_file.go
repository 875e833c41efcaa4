package actions

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/codec/mq"
	"qdesk/codec/safetext"
	"qdesk/codec/tibrv"
	"qdesk/messages/content"
)

// maxDecodedBytes bounds what one file is printed as.
const maxDecodedBytes = 4 * kit.MaxBodyBytes

var errDecodesTooFar = fmt.Errorf("it decodes to more than the limit of %d MiB", maxDecodedBytes>>20)

// decodedFile is the bytes that decode was given. Its methods return, with any error, what could be read.
type decodedFile struct {
	call   *admin.Call
	reader content.Reader
	data   []byte
	// kind is Partial where only some of the records were bad.
	kind backend.Kind
}

// bodies are the file's records, where its format has any, or else the file itself.
func (f *decodedFile) bodies() iter.Seq2[*content.Content, error] {
	return func(yield func(*content.Content, error) bool) {
		if f.hasMQHeader() {
			md, data, _, err := f.mqMessage()
			yield(f.reader.ReadMQ(md, data), err)
			return
		}
		whole := f.reader.Read(backend.Message{Body: f.data})
		if f.reader.As == nil || f.reader.As.Records == nil || whole.Unwrapped && whole.Fits() == nil {
			yield(whole, nil)
			return
		}
		for record, err := range f.reader.As.Records(whole.Data) {
			if !yield(f.reader.Read(backend.Message{Body: record}), err) {
				return
			}
		}
	}
}

// each hands over the bodies that have a value, and says what is wrong with the first of the bad ones.
// As in a search, bad fields in some of the records are only noted, since each record was shown.
func (f *decodedFile) each(use func(*content.Content) (size int, err error)) error {
	var first error
	var count, shown, bad, total int
	for body, err := range f.bodies() {
		count++
		if err == nil && (body.Fits() == nil || body.Tree != nil) {
			var size int
			size, err = use(body)
			total += size
			if err == nil {
				shown++
			}
		}
		if total > maxDecodedBytes {
			return errDecodesTooFar
		}
		if err = cmp.Or(err, body.Err); err != nil {
			bad, first = bad+1, cmp.Or(first, fmt.Errorf("record %d: %w", count, err))
		}
	}
	switch {
	case bad == 0:
		return nil
	case count == 1:
		return errors.Unwrap(first)
	}
	err := fmt.Errorf("%d of %d records are bad; %w", bad, count, first)
	if bad < count && shown == count {
		f.call.Notef("%v", err)
		return nil
	} else if bad < count {
		f.kind = backend.Partial
	}
	return err
}

var valueLayout = admin.Layout[backend.Value]{{Title: "VALUE", Cell: backend.Value.String}}

func (f *decodedFile) values() (admin.Result, error) {
	var values []backend.Value
	err := f.each(func(body *content.Content) (int, error) {
		view, err := body.Shown()
		if err == nil && body.Format() == content.Binary {
			err = cmp.Or(body.Err, errors.New("it is binary, and no format reads it; --as names one"))
		} else if err == nil {
			values = append(values, backend.Document(view.JSON()))
		}
		return len(view.Data), err
	})
	if err != nil && values == nil {
		return nil, err
	}
	return valueLayout.List(values), err
}

func (f *decodedFile) page(format string) (admin.Result, error) {
	var page strings.Builder
	err := f.each(func(body *content.Content) (int, error) {
		before := page.Len()
		if before > 0 {
			page.WriteString("\n")
		}
		writeDecoded(&page, body)
		return page.Len() - before, nil
	})
	return pageOf(format, page.String()), err
}

func pageOf(format, text string) admin.Result {
	if text == "" {
		return nil
	}
	return admin.Object(admin.Page{Format: format, Text: text})
}

func writeDecoded(page *strings.Builder, body *content.Content) {
	if len(body.Layers) > 0 || body.Format().Guess {
		page.WriteString("Decoded: " + safetext.Line(body.Steps()) + "\n")
	}
	view, _ := body.Shown() // past a limit, it is shown as text
	switch format := body.Format(); {
	case body.Tree != nil:
		writeFields(page, *body.Tree, "")
	case format == content.Binary:
		writeHex(page, body.Data, mq.Content{}.Characters(body.Data))
	case format == content.JSON:
		if guesses := body.Guesses(); guesses != "" {
			page.WriteString("Opened, by guess: " + safetext.Line(guesses) + "\n")
		}
		page.Write(append(jsondoc.Indent(jsondoc.Trim(view.Data)), '\n'))
	default:
		page.WriteString(strings.TrimSuffix(string(body.Data), "\n") + "\n")
	}
}

// rvXML is TibrvMsg in its own notation, which has each field's type and id.
func (f *decodedFile) rvXML() (admin.Result, error) {
	format := tibrv.Format{Datetime: f.call.Args.Text("datetime-format"), Encoding: f.call.Args.Text("string-encoding")}
	var documents []byte
	offset := 0
	for record := range content.Tibrv.Records(content.Reader{}.Read(backend.Message{Body: f.data}).Data) {
		message, err := tibrv.Decode(record)
		if err != nil {
			return nil, fmt.Errorf("at byte %d: %w", offset, err)
		}
		document, err := format.ToXML(message)
		if err != nil {
			return nil, err
		}
		documents, offset = append(documents, document...), offset+len(record)
		if len(documents) > maxDecodedBytes {
			return nil, errDecodesTooFar
		}
	}
	return pageOf("rvxml", string(documents)), nil
}
