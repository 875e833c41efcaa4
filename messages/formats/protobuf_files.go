package formats

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"qdesk/codec/textfile"
	"qdesk/messages/content"
)

// maxProtoFile is the size of a .proto file or a descriptor set.
const maxProtoFile = 32 << 20

// wellKnownProtos are the files that come with protoc.
var wellKnownProtos = protocompile.WithStandardImports(protocompile.CompositeResolver{})

// loadProtoFiles returns the schema's own files, which lead to those that they import.
func loadProtoFiles(settings Settings, sources *schemaFiles) ([]protoreflect.FileDescriptor, error) {
	path, err := filepath.Abs(string(settings.Schema))
	if err != nil {
		return nil, err
	}
	data, err := sources.read(path, maxProtoFile)
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if proto.Unmarshal(data, &set) == nil && len(set.File) > 0 && set.File[0].GetName() != "" {
		files, err := linkDescriptorSet(&set)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return files, nil
	}
	text, err := protoText(path, data)
	if err != nil {
		return nil, err
	}
	if content.Detect([]byte(strings.ToValidUTF8(text, ""))) == content.Binary && filepath.Ext(path) != ".proto" {
		return nil, fmt.Errorf("%s is neither a .proto file nor a whole descriptor set", path)
	}
	return (&protoSources{schema: path, text: text, settings: settings, files: sources}).compile()
}

func protoText(path string, data []byte) (string, error) {
	text, err := textfile.ReadAll(bytes.NewReader(data))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil // a comment ends only at a line feed
}

// linkDescriptorSet takes the files that no other imports for the schema's own.
func linkDescriptorSet(set *descriptorpb.FileDescriptorSet) ([]protoreflect.FileDescriptor, error) {
	has, imported := map[string]bool{}, map[string]bool{}
	set.File = slices.DeleteFunc(set.File, func(file *descriptorpb.FileDescriptorProto) bool {
		repeated := has[file.GetName()] // sets are joined with cat
		has[file.GetName()] = true
		return repeated
	})
	for i := 0; i < len(set.File); i++ {
		for _, name := range set.File[i].Dependency {
			imported[name] = true
			if has[name] {
				continue
			}
			known, err := wellKnownProtos.FindFileByPath(name)
			if err != nil {
				return nil, fmt.Errorf("it lacks %s, which %s imports; make it with protoc --include_imports", name,
					set.File[i].GetName())
			}
			set.File, has[name] = append(set.File, protodesc.ToFileDescriptorProto(known.Desc)), true
		}
	}
	linked, err := protodesc.NewFiles(set)
	if err != nil {
		return nil, err
	}
	var own []protoreflect.FileDescriptor
	for _, described := range set.File {
		if file, err := linked.FindFileByPath(described.GetName()); err == nil && !imported[file.Path()] {
			own = append(own, file)
		}
	}
	return own, nil
}

// protoSources finds a schema's imports.
type protoSources struct {
	schema, text string
	files        *schemaFiles
	settings     Settings
	// paths has the file of each import, for errors. The compiler asks from many goroutines.
	paths sync.Map
}

func (s *protoSources) compile() ([]protoreflect.FileDescriptor, error) {
	files, err := (&protocompile.Compiler{Resolver: s}).Compile(context.Background(), s.schema)
	if placed, has := errors.AsType[reporter.ErrorWithPos](err); has {
		at, cause := placed.GetPosition(), placed.Unwrap()
		path, _ := s.paths.LoadOrStore(at.Filename, at.Filename)
		if strings.Contains(cause.Error(), `edition value "20`) {
			cause = fmt.Errorf("%w; for a later edition, give a descriptor set (protoc --include_imports -o FILE)", cause)
		}
		return nil, fmt.Errorf("%s, line %d: %w", path, at.Line, cause)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", s.schema, err)
	}
	return []protoreflect.FileDescriptor{files[0]}, nil
}

func (s *protoSources) FindFileByPath(name string) (protocompile.SearchResult, error) {
	if name == s.schema {
		return protocompile.SearchResult{Source: strings.NewReader(s.text)}, nil
	}
	if known, err := wellKnownProtos.FindFileByPath(name); !errors.Is(err, protoregistry.NotFound) {
		return known, err
	}
	folders := s.folders(name)
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if _, err := os.Stat(path); err != nil || path == s.schema {
			continue
		}
		data, err := s.files.read(path, maxProtoFile)
		if err != nil {
			return protocompile.SearchResult{}, err
		}
		s.paths.Store(name, path)
		text, err := protoText(path, data)
		return protocompile.SearchResult{Source: strings.NewReader(text)}, err
	}
	return protocompile.SearchResult{}, fmt.Errorf("%s is not in %s; name its folder under imports", name,
		strings.Join(folders, ", "))
}

// folders are where an import is looked for, in order. The root of a tree of files is as far above
// the schema as its package has parts, or just above a folder with which the import's path starts.
func (s *protoSources) folders(name string) []string {
	folders := []string{filepath.Dir(s.schema)}
	add := func(folder string) {
		if folder != "" && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	for _, folder := range s.settings.Imports {
		add(string(folder))
	}
	parts := 1 + strings.Count(regexp.MustCompile(`(?m)(^|;)\s*package\s+[\w.]+`).FindString(s.text), ".")
	start, _, _ := strings.Cut(name, "/")
	for below := folders[0]; below != filepath.Dir(below); below, parts = filepath.Dir(below), parts-1 {
		if parts > 0 || filepath.Base(below) == start {
			add(filepath.Dir(below))
		}
	}
	add(s.files.folder)
	return folders
}
