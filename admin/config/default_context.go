package config

import (
	"context"
	"encoding/json"
	"maps"

	"qdesk/backend"
	"qdesk/durable"
)

const defaultsVersion = 1

// defaultsFile is what `context use` has chosen. It is kept apart from the settings, which a team may share.
type defaultsFile struct {
	Version int `json:"version"`
	// Contexts are by settings file, since a name means another system in another file.
	Contexts map[string]string `json:"contexts"`
}

func readDefaults(path string) (defaultsFile, error) {
	var file defaultsFile
	switch err := durable.ReadJSON(path, defaultsVersion, &file); {
	case durable.IsNewer(err):
		return file, backend.Errorf(backend.Invalid, "%w", err).WithHint("upgrade qdesk, or name a context with -c")
	case err != nil:
		return file, backend.Errorf(backend.Failed, "read the default context: %w", err).
			WithHint("name a context with -c, or remove the file to make local the default")
	}
	return file, nil
}

// DefaultContext returns what `context use` has chosen for these settings, or "". It may have left them since.
func (p Paths) DefaultContext() (string, error) {
	file, err := readDefaults(p.defaults())
	return file.Contexts[p.Settings], err
}

// SetDefaultContext chooses a context for these settings. To choose Local is to choose none.
func (p Paths) SetDefaultContext(ctx context.Context, name string) error {
	return durable.Update(ctx, p.defaults(), func() ([]byte, error) {
		file, err := readDefaults(p.defaults())
		if err != nil {
			return nil, err
		}
		contexts := map[string]string{}
		maps.Copy(contexts, file.Contexts)
		contexts[p.Settings] = name
		if name == Local {
			delete(contexts, p.Settings)
		}
		return json.Marshal(defaultsFile{Version: defaultsVersion, Contexts: contexts})
	})
}
