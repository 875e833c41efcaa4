package cli

import (
	"bufio"
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"qdesk/codec/safetext"
)

const (
	keyInterrupt = 'C' - '@'
	keyEnd       = 'D' - '@'
	keyKill      = 'U' - '@'
	keyDelete    = 0x7f

	// typeAhead is how many unread lines may wait before keys are no longer read.
	typeAhead = 256
	// A longer line is passed on in pieces, which can no longer be edited.
	maxEditedBytes = 4096
)

// keyboard does for a remote terminal what a terminal driver does for a local
// one: echo, erasing, lines, ctrl+d to end the input, and ctrl+c to interrupt.
type keyboard struct {
	ctx   context.Context
	echo  io.Writer
	lines chan []byte // an empty line is the end of the input
	// typing belongs to listen, and unread to Read.
	typing, unread []byte
	ended          bool
}

// newKeyboard returns the typed lines, and a context that ctrl+c ends. Call stop when done.
func newKeyboard(
	ctx context.Context, keys io.Reader, echo io.Writer,
) (_ context.Context, lines io.Reader, stop func()) {
	ctx, stop = context.WithCancel(ctx)
	k := &keyboard{ctx: ctx, echo: echo, lines: make(chan []byte, typeAhead)}
	go k.listen(bufio.NewReader(keys), stop)
	return ctx, k, stop
}

func (k *keyboard) listen(keys *bufio.Reader, interrupt func()) {
	for last := byte(0); k.ctx.Err() == nil; {
		key, err := keys.ReadByte()
		switch {
		case err == io.EOF: //nolint:errorlint // Readers return it bare.
			k.pass()
			k.pass()
			return
		case err != nil:
			interrupt()
		case key == keyInterrupt:
			k.show("^C")
			interrupt()
		case key != '\n' || last != '\r':
			k.press(key)
		}
		last = key
	}
}

func (k *keyboard) press(key byte) {
	switch key {
	case '\r', '\n':
		k.show("\r\n")
		k.typing = append(k.typing, '\n')
		k.pass()
	case keyEnd:
		k.pass()
	case keyDelete, '\b':
		k.erase()
	case keyKill:
		for len(k.typing) > 0 {
			k.erase()
		}
	default:
		k.typing = append(k.typing, key)
		if r, size := utf8.DecodeLastRune(k.typing); r != utf8.RuneError || size > 1 {
			k.show(echoOf(r))
		}
		if len(k.typing) >= maxEditedBytes {
			k.pass()
		}
	}
}

func (k *keyboard) erase() {
	r, size := utf8.DecodeLastRune(k.typing)
	if size == 0 {
		return
	}
	k.typing = k.typing[:len(k.typing)-size]
	k.show(strings.Repeat("\b \b", ansi.StringWidth(echoOf(r))))
}

func echoOf(r rune) string { return safetext.Line(string(r)) }

// show ignores errors: a client that has gone ends the context.
func (k *keyboard) show(text string) { _, _ = io.WriteString(k.echo, text) }

func (k *keyboard) pass() {
	select {
	case k.lines <- k.typing:
	case <-k.ctx.Done():
	}
	k.typing = nil
}

// Read fails after ctrl+c, so that half a message never looks like a whole one.
func (k *keyboard) Read(buffer []byte) (int, error) {
	if len(k.unread) == 0 && !k.ended {
		select {
		case k.unread = <-k.lines:
			k.ended = len(k.unread) == 0
		case <-k.ctx.Done():
			return 0, k.ctx.Err()
		}
	}
	if k.ended {
		return 0, io.EOF
	}
	n := copy(buffer, k.unread)
	k.unread = k.unread[n:]
	return n, nil
}
