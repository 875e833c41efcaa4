package admin

import (
	"io"
	"os"

	"qdesk/admin/config"
	"qdesk/backend"
)

// Open opens the value of an InputFile parameter.
func (c *Call) Open(name string) (io.ReadCloser, error) {
	if name == Stdio {
		if c.Stdin == nil {
			return nil, backend.Errorf(backend.Invalid, "there is no standard input here").WithHint("name a file")
		}
		return io.NopCloser(c.Stdin), nil
	}
	if c.Caller.Remote {
		return nil, errReachesHost(name)
	}
	file, err := os.Open(config.ExpandHome(name))
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "%w", err)
	}
	return file, nil
}

// IsRegularFile reports whether the value of an InputFile parameter can be read more than once.
func (*Call) IsRegularFile(name string) bool {
	info, err := os.Stat(config.ExpandHome(name))
	return name != Stdio && err == nil && info.Mode().IsRegular()
}

// Create makes the value of an OutputFile parameter, private to the user. It
// never replaces a file, which might be the only copy of some messages.
func (c *Call) Create(name string) (io.WriteCloser, error) {
	if name == Stdio {
		if c.Stdout == nil {
			return nil, backend.Errorf(backend.Invalid, "there is no standard output here").WithHint("name a file")
		}
		return unclosed{c.Stdout}, nil
	}
	if c.Caller.Remote {
		return nil, errReachesHost(name)
	}
	file, err := os.OpenFile(config.ExpandHome(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if os.IsExist(err) {
		return nil, backend.Errorf(backend.Invalid, "%s exists already", name).WithHint("choose another name, or remove the file first")
	}
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "%w", err)
	}
	return syncedFile{file}, nil
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

type syncedFile struct{ *os.File }

func (f syncedFile) Close() error {
	syncErr := f.Sync()
	if err := f.File.Close(); err != nil {
		return err
	}
	return syncErr
}
