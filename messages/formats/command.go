package formats

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/program"
	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

// The limits of one run of a converter.
const (
	converterTimeout   = 10 * time.Second
	maxConverterOutput = content.MaxInflated
	quotedStderrBytes  = 300
)

// converterTurns bounds the converters that run at once, of all formats together.
var converterTurns = make(chan struct{}, max(2, min(runtime.NumCPU(), 8)))

func checkCommand(s Settings) error {
	if len(s.Decode) == 0 || s.Decode[0] == "" {
		return errors.New("a command format needs decode: a program and its arguments, such as [./to-json]")
	}
	if len(s.Encode) > 0 && s.Encode[0] == "" {
		return errors.New("encode must start with a program")
	}
	return nil
}

func newCommand(s Settings, files *schemaFiles) *content.Format {
	decoder, cache := newConverter(s.Decode, files.folder), new(conversions)
	format := &content.Format{Raw: true, Load: decoder.load, Unwrap: func(c *content.Content) ([]byte, error) {
		return cache.of(c.Data, decoder.toJSON)
	}}
	if len(s.Encode) > 0 {
		encoder := newConverter(s.Encode, files.folder)
		format.Load = func() error { return errors.Join(decoder.load(), encoder.load()) }
		format.Wrap = func(_, document []byte) ([]byte, error) {
			body, _, err := encoder.run(document)
			return body, err
		}
	}
	return format
}

// converter is the user's program, from standard input to standard output.
type converter struct {
	words   []string
	folder  string
	timeout time.Duration
	path    func() (string, error)
}

func newConverter(words []string, folder string) converter {
	return converter{words, folder, converterTimeout, sync.OnceValues(func() (string, error) {
		return program.Find(words[0], folder)
	})}
}

func (c converter) load() error {
	_, err := c.path()
	return err
}

func (c converter) toJSON(body []byte) ([]byte, error) {
	output, said, err := c.run(body)
	if err != nil {
		return nil, err
	}
	document := jsondoc.Trim(output)
	if !jsondoc.Valid(document) {
		return nil, fmt.Errorf("%s printed %.40q, which is not one JSON value%s", c.words[0], document, said)
	}
	return document, nil
}

// run also returns the start of standard error, as the end of a sentence.
func (c converter) run(input []byte) (output []byte, said string, err error) {
	path, err := c.path()
	if err != nil {
		return nil, "", err
	}
	converterTurns <- struct{}{}
	defer func() { <-converterTurns }()
	ctx, stop := context.WithTimeout(context.Background(), c.timeout)
	defer stop()
	stdout := firstBytes{limit: maxConverterOutput, whenFull: stop}
	stderr := firstBytes{limit: quotedStderrBytes, whenFull: func() {}}
	command := program.Command(ctx, path, c.words[1:]...)
	command.Dir, command.Env = c.folder, backend.ProgramEnvironment()
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), &stdout, &stderr
	err = command.Run()
	if words := strings.Fields(strings.ToValidUTF8(string(stderr.data), "")); len(words) > 0 {
		said = ": " + strings.Join(words, " ")
	}
	switch name := c.words[0]; {
	case stdout.overflowed:
		err = content.LimitError(fmt.Sprintf("%s printed more than the limit of %d MiB", name, maxConverterOutput>>20))
	case command.ProcessState == nil:
		err = &trouble{why: fmt.Errorf("%s cannot be started: %w", name, err)}
	case command.ProcessState.Success():
		return stdout.data, said, nil
	case ctx.Err() != nil:
		err = &trouble{why: content.LimitError(fmt.Sprintf("%s was killed at the limit of %s", name, c.timeout)), said: said}
	case !command.ProcessState.Exited(), command.ProcessState.ExitCode() == exitTryAgain:
		err = &trouble{why: fmt.Errorf("%s ended with %w", name, err), said: said}
	default:
		err = fmt.Errorf("%s ended with %w%s", name, err, said)
	}
	return nil, said, err
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct {
	data       []byte
	limit      int
	overflowed bool
	whenFull   func()
}

func (f *firstBytes) Write(data []byte) (int, error) {
	room := f.limit - len(f.data)
	if len(data) > room {
		f.overflowed = true
		f.whenFull()
	}
	f.data = append(f.data, data[:min(room, len(data))]...)
	return len(data), nil
}

const (
	maxConversionBytes = 2 * maxConverterOutput
	// conversionOverhead is about what an entry costs beside its document.
	conversionOverhead = 1 << 10
	// conversionLife lets a converter that was mended, or that failed by chance, have its say.
	conversionLife = time.Minute
)

// conversions are the latest results of a converter, since a filter, a cell and a pane each read the same body.
type conversions struct {
	mutex   sync.Mutex
	results map[[sha256.Size]byte]func() ([]byte, error)
	size    int
	since   time.Time
}

// of converts a body once, however many ask for it at a time.
func (c *conversions) of(body []byte, convert func([]byte) ([]byte, error)) ([]byte, error) {
	key := sha256.Sum256(body)
	c.mutex.Lock()
	if c.size > maxConversionBytes || time.Since(c.since) > conversionLife {
		c.results, c.size, c.since = map[[sha256.Size]byte]func() ([]byte, error){}, 0, time.Now()
	}
	result := c.results[key]
	if result == nil {
		result = sync.OnceValues(func() ([]byte, error) {
			document, err := convert(body)
			if passing, is := errors.AsType[*trouble](err); is {
				passing.forget = func() { c.forget(key) }
			}
			c.mutex.Lock()
			defer c.mutex.Unlock()
			c.size += cap(document) + conversionOverhead
			return document, err
		})
		c.results[key] = result
	}
	c.mutex.Unlock()
	return result()
}
