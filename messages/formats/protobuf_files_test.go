package formats

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
)

func protoTree(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestProtobufFindsImports(t *testing.T) {
	const start = `syntax = "proto3"; `
	root := protoTree(t, map[string]string{
		"tree/api/x/shop/v1/a.proto": start + `package shop.v1; import "beside.proto"; import "package.proto";
			import "api/path.proto"; import "named.proto"; import "settings.proto"; message A { Named named = 1; }`,
		"tree/api/x/shop/v1/beside.proto": start,
		"tree/api/x/package.proto":        start,
		"tree/api/path.proto":             start,
		"vendor/named.proto":              start + "message Named {}",
		"home/settings.proto":             start,
	})
	settings := Settings{Schema: backend.Path(root + "/tree/api/x/shop/v1/a.proto"), Imports: []backend.Path{backend.Path(root + "/vendor")}}
	if err := newProtobuf(settings, &schemaFiles{folder: root + "/home"}).Load(); err != nil {
		t.Error(err)
	}
}

func TestProtobufSchemasAsPeopleSaveThem(t *testing.T) {
	const text = "// Größe\nsyntax = \"proto3\";\nimport \"b.proto\";\nmessage A { B b = 1; }\n"
	inUTF16 := func(text string) string {
		saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return saved
	}
	for name, save := range map[string]func(string) string{
		"BOM":          func(text string) string { return "\ufeff" + text },
		"UTF-16":       inUTF16,
		"CRLF":         strings.NewReplacer("\n", "\r\n").Replace,
		"CR":           strings.NewReplacer("\n", "\r").Replace,
		"Windows-1252": strings.NewReplacer("öß", "\xf6\xdf").Replace,
		"empty line":   func(text string) string { return "\n" + text },
	} {
		root := protoTree(t, map[string]string{"a.proto": save(text), "b.proto": save("// Größe\nsyntax = \"proto3\";\nmessage B { int32 n = 1; }")})
		if got := jsondoc.Marshal(protoValueOf(t, protoFormat(root+"/a.proto", ""), []byte{10, 2, 8, 7})); string(got) != `{"b":{"n":7}}` {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestProtobufSchemaErrors(t *testing.T) {
	root := protoTree(t, map[string]string{
		"two.proto":     "package p; message A { message In {} } message B { message In {} message Only {} }",
		"imports.proto": "\nimport \"bad.proto\";",
		"bad.proto":     "message A {\n\noptional Gone a = 1; }",
		"lacks.proto":   "\nimport \"gone.proto\";",
		"empty.proto":   "",
		"later.proto":   `edition = "2024";`,
		"cut.desc":      "\n\x7f\n\x01a",
	})
	for _, c := range []struct{ file, message, want string }{
		{"two.proto", "p.A.In", ""},
		{"two.proto", "Only", ""},
		{"two.proto", "B.In", ""},
		{"two.proto", "", "two.proto: set message to one of p.A, p.B, p.A.In"},
		{"two.proto", "In", "the message In could be any of p.A.In, p.B.In"},
		{"two.proto", "C", "it has no message C; it has p.A, p.B"},
		{"imports.proto", "", filepath.Join(root, "bad.proto") + ", line 3: "},
		{"lacks.proto", "", "lacks.proto, line 2: gone.proto is not in " + root},
		{"empty.proto", "", "it defines no message"},
		{"later.proto", "", "give a descriptor set"},
		{"cut.desc", "", "neither a .proto file nor a whole descriptor set"},
		{".", "", "is not a file"},
	} {
		err := protoFormat(filepath.Join(root, c.file), c.message).Load()
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: %v", c.file, c.message, err)
		}
	}
}

func TestProtobufDescriptorSet(t *testing.T) {
	files, err := loadProtoFiles(Settings{Schema: orderProto}, &schemaFiles{})
	if err != nil {
		t.Fatal(err)
	}
	order, money := protodesc.ToFileDescriptorProto(files[0]), protodesc.ToFileDescriptorProto(files[0].Imports().Get(0))
	set := func(files ...*descriptorpb.FileDescriptorProto) string {
		data, _ := proto.Marshal(&descriptorpb.FileDescriptorSet{File: files})
		return string(data)
	}
	root := protoTree(t, map[string]string{"whole.pb": set(money, order, money), "part.pb": set(order)})
	want, _ := jsondoc.Decode([]byte(protocSamples[0].value))
	if got := protoValueOf(t, protoFormat(root+"/whole.pb", ""), protoBytes(t, protocSamples[0].bytes)); !jsondoc.Same(got, want) {
		t.Errorf("it reads %v", got)
	}
	if err := protoFormat(root+"/part.pb", "").Load(); err == nil || !strings.Contains(err.Error(), "it lacks common/money.proto") {
		t.Error(err)
	}
}
