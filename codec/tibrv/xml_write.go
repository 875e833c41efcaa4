package tibrv

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

// ToXML writes a message as RvXML, in UTF-8. A value or name that XML cannot
// hold is written in hex, so only a Datetime pattern can lose anything.
func (f Format) ToXML(message Message) ([]byte, error) {
	c, err := f.compile()
	if err != nil {
		return nil, err
	}
	w := xmlWriter{converter: c}
	w.message(message, "")
	return w.Bytes(), nil
}

type xmlWriter struct {
	converter
	bytes.Buffer
}

const indentStep = "  "

func (w *xmlWriter) message(message Message, indent string) {
	w.WriteString(indent + "<Message>\n")
	for _, field := range message {
		w.WriteString(indent + indentStep + "<Field")
		if name, err := w.decode(field.Name); err != nil || !fitsXML(name) {
			fmt.Fprintf(w, ` name-hex="%X"`, field.Name)
		} else if !field.Nameless {
			w.WriteString(` name="` + attributeEscaper.Replace(name) + `"`)
		}
		if field.ID != 0 {
			fmt.Fprintf(w, ` id="%d"`, field.ID)
		}
		w.WriteString(` type="` + typePrefix + field.Type.String() + `"`)
		w.value(field, "Field", indent+indentStep)
	}
	w.WriteString(indent + "</Message>\n")
}

// value ends an open tag, and writes its content and its closing tag.
func (w *xmlWriter) value(field Field, tag, indent string) {
	switch inner := indent + indentStep; {
	case field.Type == TypeMsg:
		w.WriteString(">\n")
		w.message(field.nested, inner)
		w.WriteString(indent)
	case field.Type.Element() != 0:
		w.WriteString(">\n" + inner + "<Array>\n")
		for i := range field.Len() {
			w.WriteString(inner + indentStep + "<Element")
			w.value(field.Index(i), "Element", inner+indentStep)
		}
		w.WriteString(inner + "</Array>\n" + indent)
	default:
		if text, exact := w.text(field); exact && fitsXML(text) {
			w.WriteString(">" + textEscaper.Replace(text))
		} else {
			fmt.Fprintf(w, ` encoding="hex">%X`, field.raw())
		}
	}
	w.WriteString("</" + tag + ">\n")
}

var (
	textEscaper      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;", "\t", "&#9;")
	attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\r", "&#13;", "\n",
		"&#10;", "\t", "&#9;")
)

// fitsXML also keeps out what XML allows but a terminal would act on.
func fitsXML(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		isSpace := r == '\t' || r == '\n' || r == '\r'
		return !isSpace && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) ||
			r == 0xfffe || r == 0xffff
	})
}
