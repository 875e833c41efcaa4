package admin

import (
	"bytes"
	"slices"

	"qdesk/backend"
	"qdesk/messages/content"
)

// The parameters of any action that reads bodies. The core acts on them, so that no action can forget to.
var (
	AsParam = Param{
		Name: "as", Role: BodyFormat, Type: FormatName, Advanced: true,
		Help: "read bodies in this format of the settings, whatever the patterns say",
	}
	DecodeParam = Param{
		Name: "decode", Role: CommandLineOnly, Type: Bool, Advanced: true,
		Help: "add the decoded content to each message in JSON output",
	}
)

// Reader is how the bodies of a queue or a topic are read.
func (c *Core) Reader(place content.Place) content.Reader {
	return content.Reader{Formats: slices.Concat(c.Settings().BodyFormats, c.formats), Place: place}
}

// FormatNames are what a parameter of the role [BodyFormat] takes.
func (c *Core) FormatNames() (names []string) {
	for _, format := range c.Reader(content.Place{}).Nameable() {
		names = append(names, format.Name)
	}
	return names
}

// chooseReader goes by the queue or topic that the action names, and by any format that it does.
func (c *Call) chooseReader() (err error) {
	named := func(kind ObjectKind) string {
		param, _ := c.Action.ParamFor(Names(kind))
		return c.Args.Text(param.Name)
	}
	c.Reader = c.Core.Reader(content.Place{Context: c.Context, Queue: named(OnQueue), Topic: named(OnTopic)})
	for _, param := range c.Action.Params {
		if param.Type == FormatName && c.Args.Has(param.Name) {
			c.Reader.As, err = c.Reader.Named(c.Args.Text(param.Name))
		}
	}
	return err
}

// Show gives the operator a result.
func (c *Call) Show(result Result) error {
	if messages, are := Items[backend.Message](result); are && c.Args.Bool(DecodeParam.Name) && c.Stdout != nil {
		result = decoded{result, messages, c.Reader}
	}
	return c.Output.Show(result)
}

// decoded is messages with their content.
type decoded struct {
	Result
	messages []backend.Message
	reader   content.Reader
}

func (d decoded) JSON(i int) ([]byte, error) {
	return WithContent(d.messages[i], d.reader)
}

// WithContent is a message's JSON with the key that --decode adds.
func WithContent(message backend.Message, reader content.Reader) ([]byte, error) {
	object, err := message.MarshalJSON()
	if err != nil {
		return nil, err
	}
	summary, err := backend.MarshalJSON(reader.Read(message).Summary())
	return bytes.Join([][]byte{bytes.TrimSuffix(object, []byte("}")), []byte(`,"content":`), summary, []byte("}")},
		nil), err
}
