package formats

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"sync"

	"qdesk/codec/textfile"
	"qdesk/messages/content"
)

// schemaFiles reads the files of one format, and remembers what each held. It is safe for concurrent use.
type schemaFiles struct {
	// folder is that of the settings file.
	folder string

	mu   sync.Mutex
	seen content.FileSums
}

func (f *schemaFiles) read(path string, limit int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.seen == nil {
		f.seen = content.FileSums{}
	}
	f.seen[path] = sha256.Sum256(data)
	return data, nil
}

// maxJSONSchemaBytes bounds a file of a JSON Schema or an Avro schema.
const maxJSONSchemaBytes = 16 << 20

// readJSON gives the text of such a file as UTF-8.
func (f *schemaFiles) readJSON(path string) ([]byte, error) {
	data, err := f.read(path, maxJSONSchemaBytes)
	if err != nil {
		return nil, err
	}
	text, err := textfile.ReadAll(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return []byte(text), nil
}

func (f *schemaFiles) sums() content.FileSums {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.seen)
}
