package formats

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"qdesk/codec/protofield"
	"qdesk/messages/content"
)

func newProtobuf(settings Settings, sources *schemaFiles) *content.Format {
	load := sync.OnceValues(func() (*protoMessage, error) {
		files, err := loadProtoFiles(settings, sources)
		if err != nil {
			return nil, err
		}
		root, err := newProtoTypes(files).choose(settings.Message, files)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", settings.Schema, err)
		}
		return root, nil
	})
	return &content.Format{
		Raw: true, Binary: true,
		Load: func() error {
			_, err := load()
			return err
		},
		Decode: func(c *content.Content) (*content.Node, error) {
			root, err := load()
			if err != nil {
				return nil, err
			}
			if err := root.checkBody(c.Data); err != nil {
				return nil, err
			}
			return new(root.read(0, protofield.Body(c.Data)).node()), nil
		},
		Encode: func(c *content.Content, value any) ([]byte, error) {
			root, err := load()
			if err != nil {
				return nil, err
			}
			return root.read(0, protofield.Body(c.Data)).change(value)
		},
	}
}

// protoTypes are a schema's messages by full name. They hold what descriptors would work out again for each body.
type protoTypes map[protoreflect.FullName]*protoMessage

type protoMessage struct {
	name     protoreflect.FullName
	fields   []*protoField
	byNumber map[protowire.Number]*protoField
	// byName has the JSON names too.
	byName  map[string]*protoField
	isEntry bool
	types   protoTypes
}

type protoField struct {
	name, typeName string
	number         protowire.Number
	kind           protoreflect.Kind
	wire           protowire.Type
	message        *protoMessage
	enum           protoreflect.EnumValueDescriptors
	// oneof, if the field is in one, is all of its members.
	oneof []protowire.Number

	isList, isMap, isPacked, isRequired, hasPresence, mustBeUTF8 bool
}

func newProtoTypes(files []protoreflect.FileDescriptor) protoTypes {
	types, seen := protoTypes{}, map[string]bool{}
	var addFile func(protoreflect.FileDescriptor)
	addFile = func(file protoreflect.FileDescriptor) {
		if seen[file.Path()] {
			return
		}
		seen[file.Path()] = true
		for i := range file.Imports().Len() {
			addFile(file.Imports().Get(i).FileDescriptor)
		}
		types.addAll(file.Messages(), file.Extensions())
	}
	for _, file := range files {
		addFile(file)
	}
	return types
}

func (t protoTypes) addAll(messages protoreflect.MessageDescriptors, extensions protoreflect.ExtensionDescriptors) {
	for i := range messages.Len() {
		t.of(messages.Get(i))
		t.addAll(messages.Get(i).Messages(), messages.Get(i).Extensions())
	}
	for i := range extensions.Len() {
		t.of(extensions.Get(i).ContainingMessage()).add(extensions.Get(i))
	}
}

func (t protoTypes) of(described protoreflect.MessageDescriptor) *protoMessage {
	if known := t[described.FullName()]; known != nil {
		return known
	}
	message := &protoMessage{
		name: described.FullName(), isEntry: described.IsMapEntry(), types: t,
		byNumber: map[protowire.Number]*protoField{}, byName: map[string]*protoField{},
	}
	t[message.name] = message
	for i := range described.Fields().Len() {
		message.add(described.Fields().Get(i))
	}
	return message
}

func (m *protoMessage) add(described protoreflect.FieldDescriptor) {
	field := &protoField{
		name: string(described.Name()), typeName: described.Kind().String(), number: described.Number(),
		kind: described.Kind(), wire: protoWireType(described.Kind()),
		isList: described.IsList(), isMap: described.IsMap(), isPacked: described.IsPacked(),
		isRequired: described.Cardinality() == protoreflect.Required, hasPresence: described.HasPresence() && !m.isEntry,
		mustBeUTF8: described.Kind() == protoreflect.StringKind && verifiesUTF8(described),
	}
	switch {
	case field.isMap:
		field.message, field.typeName = m.types.of(described.Message()), "map"
	case described.Message() != nil:
		field.message, field.typeName = m.types.of(described.Message()), string(described.Message().Name())
	case described.Enum() != nil:
		field.enum, field.typeName = described.Enum().Values(), string(described.Enum().Name())
	}
	if oneof := described.ContainingOneof(); oneof != nil {
		for i := range oneof.Fields().Len() {
			field.oneof = append(field.oneof, oneof.Fields().Get(i).Number())
		}
	}
	if described.IsExtension() {
		field.name = "[" + string(described.FullName()) + "]"
	} else if m.byName[described.JSONName()] == nil {
		m.byName[described.JSONName()] = field
	}
	m.fields, m.byNumber[field.number], m.byName[field.name] = append(m.fields, field), field, field
}

func protoWireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	}
	return protowire.VarintType
}

func verifiesUTF8(field protoreflect.FieldDescriptor) bool {
	own, _ := field.Options().(*descriptorpb.FieldOptions)
	file, _ := field.ParentFile().Options().(*descriptorpb.FileOptions)
	return field.Syntax() != protoreflect.Proto2 &&
		cmp.Or(own.GetFeatures().GetUtf8Validation(), file.GetFeatures().GetUtf8Validation()) != descriptorpb.FeatureSet_NONE
}

// choose finds the message that the settings name. Files are the schema's own, without what they import.
func (t protoTypes) choose(name string, files []protoreflect.FileDescriptor) (*protoMessage, error) {
	if message := t[protoreflect.FullName(strings.TrimPrefix(name, "."))]; message != nil {
		return message, nil
	}
	var topLevel, all, matching []string
	for _, file := range files {
		for i := range file.Messages().Len() {
			topLevel = append(topLevel, string(file.Messages().Get(i).FullName()))
		}
	}
	for full, message := range t {
		if !message.isEntry && !strings.HasPrefix(string(full), "google.protobuf.") {
			all = append(all, string(full))
			if strings.HasSuffix(string(full), "."+name) {
				matching = append(matching, string(full))
			}
		}
	}
	slices.Sort(all)
	slices.Sort(matching)
	all = append(topLevel, slices.DeleteFunc(all, func(full string) bool { return slices.Contains(topLevel, full) })...) //nolint:gocritic // The likeliest come first.
	switch {
	case len(all) == 0:
		return nil, errors.New("it defines no message")
	case name == "" && len(topLevel) == 1:
		return t[protoreflect.FullName(topLevel[0])], nil
	case name == "":
		return nil, fmt.Errorf("set message to one of %s", someProtoNames(all))
	case len(matching) == 1:
		return t[protoreflect.FullName(matching[0])], nil
	case len(matching) > 1:
		return nil, fmt.Errorf("the message %s could be any of %s", name, someProtoNames(matching))
	}
	return nil, fmt.Errorf("it has no message %s; it has %s", name, someProtoNames(all))
}

func someProtoNames(names []string) string {
	const most = 30
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
