package kit

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"iter"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/textfile"
)

// MaxBodyBytes is the largest message that any supported system takes.
const MaxBodyBytes = 100 << 20

// The parameters with which put, publish and send make their messages.
var (
	BodyParam  = admin.Param{Name: "body", Type: admin.Body, Positional: true, Help: "the message; - reads standard input"}
	FileParam  = admin.Param{Name: "file", Type: admin.InputFile, Help: "take the message from a file, byte for byte"}
	LinesParam = admin.Param{
		Name: "lines", Type: admin.Bool, Advanced: true, Help: "send each line that is not blank as a message",
	}
	AttrParam = admin.Param{
		Name: "attr", Type: admin.Content, Repeated: true,
		Help: "an attribute, NAME[:TYPE]=VALUE; a Binary value is base64, or hex after 0x",
	}
	GroupParam = admin.Param{Name: "group", Advanced: true, Help: "the message group; a FIFO queue or topic needs one"}
	DedupParam = admin.Param{Name: "dedup-id", Advanced: true, Help: "an id by which the system drops a repeat"}
)

// Draft is the messages that a call's arguments describe, checked but not yet read.
type Draft struct {
	call     *admin.Call
	Template backend.Message
	// file is where the bodies are; empty when the body is an argument.
	file  string
	lines bool
	// fields is the body, where it was given as typed fields.
	fields []byte
}

// NewDraft checks the call's arguments, and reads no file.
func NewDraft(call *admin.Call) (Draft, error) {
	return NewDraftWithFields(call, call.Args[FieldParam.Name])
}

// NewDraftWithFields is NewDraft for an action whose --field is not always a typed field.
func NewDraftWithFields(call *admin.Call, fields []string) (d Draft, err error) {
	args := call.Args
	d = Draft{call: call, file: args.Text("file"), lines: args.Bool("lines")}
	switch {
	case len(fields) > 0 && (args.Has("body") || d.file != "" || d.lines || args.Has(TibrvParam.Name)):
		return d, backend.Errorf(backend.Invalid,
			"--field makes the whole message, so it cannot go with BODY, --file, --lines or --tibrv")
	case len(fields) > 0:
		d.fields, err = messageOfFields(fields)
	case args.Has("body") && d.file != "":
		return d, backend.Errorf(backend.Invalid, "give the message as BODY or with --file, not both")
	case !args.Has("body") && d.file == "":
		return d, backend.Errorf(backend.Invalid, "there is no message").
			WithHint("give BODY, --file FILE, or - for standard input")
	case d.lines && args.Has("dedup-id"):
		return d, backend.Errorf(backend.Invalid,
			"with one --dedup-id, every line but the first would be dropped as a repeat")
	case args.Text("body") == admin.Stdio:
		d.file = admin.Stdio
	case d.file == "" && !d.lines:
		_, err = d.convert([]byte(args.Text("body")))
	}
	if err != nil {
		return d, err
	}
	d.Template = backend.Message{GroupID: args.Text("group"), DedupID: args.Text("dedup-id")}
	for _, text := range args["attr"] {
		attribute, err := ParseAttribute(text)
		if err != nil {
			return d, err
		}
		if _, repeated := d.Template.Attribute(attribute.Name); repeated {
			return d, backend.Errorf(backend.Invalid, "the attribute %s is given twice", attribute.Name)
		}
		d.Template.Attributes = append(d.Template.Attributes, attribute)
	}
	return d, nil
}

// String says what will be sent, without its content.
func (d Draft) String() string {
	if d.lines {
		return "a message for each line"
	}
	return "1 message"
}

// ParseAttribute reads a value of [AttrParam].
func ParseAttribute(text string) (backend.Attribute, error) {
	head, value, found := strings.Cut(text, "=")
	name, typeName, typed := strings.Cut(head, ":")
	if !found || name == "" || (typed && typeName == "") {
		return backend.Attribute{}, backend.Errorf(backend.Invalid, "an attribute is written NAME=VALUE or NAME:TYPE=VALUE")
	}
	attribute := backend.TextAttribute(name, value)
	if typed {
		attribute.Type = typeName
	}
	var err error
	switch attribute.BaseType() {
	case backend.StringType, backend.NumberType:
	case backend.BinaryType:
		if digits, isHex := strings.CutPrefix(value, "0x"); isHex {
			attribute.Value, err = hex.DecodeString(digits)
		} else {
			attribute.Value, err = base64.StdEncoding.DecodeString(value)
		}
	default:
		return attribute, backend.Errorf(backend.Invalid, "the attribute %s has the unknown type %q", name, typeName).
			WithHint("the types are String, Number and Binary, each with an optional .suffix")
	}
	if err != nil {
		return attribute, backend.Errorf(backend.Invalid,
			"the Binary attribute %s is neither base64 nor 0x and hex digits", name)
	}
	return attribute, nil
}

// AttributeText is an attribute as ParseAttribute reads it.
func AttributeText(attribute backend.Attribute) string {
	value := string(attribute.Value)
	if attribute.BaseType() == backend.BinaryType {
		value = "0x" + hex.EncodeToString(attribute.Value)
	}
	if attribute.Type == backend.StringType {
		return attribute.Name + "=" + value
	}
	return attribute.Name + ":" + attribute.Type + "=" + value
}

// numbered is a message with the line that it came from.
type numbered struct {
	backend.Message
	line int
}

// Messages reads the bodies. An error ends the sequence.
func (d Draft) Messages() iter.Seq2[numbered, error] {
	return func(yield func(numbered, error) bool) {
		source, err := d.open()
		if err != nil {
			yield(numbered{}, err)
			return
		}
		defer source.Close()
		message := numbered{d.Template, 1}
		if !d.lines {
			if message.Body, err = ReadBody(source); err == nil {
				message.Body, err = d.convert(message.Body)
			}
			yield(message, err)
			return
		}
		for line, err := range textfile.Lines(source, MaxBodyBytes) {
			if err != nil {
				err = backend.AsInvalid(err)
			} else if message.Body, err = d.convert(line.Text); err != nil {
				err = fmt.Errorf("line %d: %w", line.Number, err)
			}
			message.line = line.Number
			if !yield(message, err) || err != nil {
				return
			}
		}
	}
}

func (d Draft) open() (io.ReadCloser, error) {
	if d.fields != nil {
		return io.NopCloser(bytes.NewReader(d.fields)), nil
	}
	if d.file == "" {
		return io.NopCloser(bytes.NewBufferString(d.call.Args.Text("body"))), nil
	}
	return d.call.Open(d.file)
}

// ReadBody reads one whole message.
func ReadBody(source io.Reader) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(source, MaxBodyBytes+1))
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "read the message: %w", err)
	}
	if len(body) > MaxBodyBytes {
		return nil, backend.Errorf(backend.Invalid, "the message is larger than the limit of %d MiB", MaxBodyBytes>>20)
	}
	return body, nil
}
