package admin

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/durable"
)

// signalLag is how much later than the end of a pipe the interrupt that caused it may be noticed.
const signalLag = 10 * time.Millisecond

// Open opens the value of an InputFile parameter.
// Once the call is interrupted, a pipe gives that error and not its end: an interrupt also stops the program that
// writes it, so what came may be only a part.
func (c *Call) Open(name string) (io.ReadCloser, error) {
	if name == Stdio {
		if c.Stdin == nil {
			return nil, backend.Errorf(backend.Invalid, "there is no standard input here").WithHint("name a file")
		}
		return interruptible(c.lifetime, io.NopCloser(c.Stdin)), nil
	}
	if c.Caller.Remote {
		return nil, errReachesHost(name)
	}
	file, err := os.Open(config.ExpandHome(name))
	if err != nil {
		return nil, backend.AsInvalid(err)
	}
	if !c.IsRegularFile(name) {
		return interruptible(c.lifetime, file), nil
	}
	return file, nil
}

// interruptible leaves a read that is under way to end by itself.
func interruptible(ctx context.Context, input io.ReadCloser) io.ReadCloser {
	reader, writer := io.Pipe()
	forget := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer input.Close()
		defer forget()
		_, err := io.Copy(writer, input)
		if err == nil {
			err = backend.Pause(ctx, signalLag)
		}
		writer.CloseWithError(err)
	}()
	return reader
}

// IsRegularFile reports whether the value of an InputFile parameter can be read more than once.
func (*Call) IsRegularFile(name string) bool {
	info, err := os.Stat(config.ExpandHome(name))
	return name != Stdio && err == nil && info.Mode().IsRegular()
}

// Save writes the value of an OutputFile parameter, private to the user. It never replaces a file, which
// might be the only copy of some messages. The file gets its name only once write has succeeded.
func (c *Call) Save(name string, write func(io.Writer) error) error {
	return c.save(name, durable.Begin, write)
}

// SaveAsItGrows is Save for a file that others read while it is written, so it has its name from the start.
func (c *Call) SaveAsItGrows(name string, write func(io.Writer) error) error {
	return c.save(name, durable.BeginNamed, write)
}

func (c *Call) save(name string, begin func(string) (*durable.NewFile, error), write func(io.Writer) error) error {
	if name == Stdio {
		if c.Stdout == nil {
			return backend.Errorf(backend.Invalid, "there is no standard output here").WithHint("name a file")
		}
		return write(c.Stdout)
	}
	if c.Caller.Remote {
		return errReachesHost(name)
	}
	file, err := begin(config.ExpandHome(name))
	if errors.Is(err, fs.ErrExist) {
		return backend.Errorf(backend.Invalid, "%s exists already", name).
			WithHint("choose another name, or remove the file first")
	}
	if err != nil {
		return backend.AsInvalid(err)
	}
	if err = write(file); err == nil {
		err = file.Finish()
	}
	if err == nil {
		return nil
	}
	if part := file.Abandon(); part != "" {
		c.Notef("%s was not made, since it would not be whole; what was written is in %s", name, part)
	}
	return err
}
