package sshd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"charm.land/ssh"
)

// chunkBytes is the progress that a slow client must make within the stall limit.
const chunkBytes = 32 << 10

// input is the session's stdin. A read fails as soon as the session is cancelled.
func (ch *channel) input() io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ch.ctx, func() { writer.CloseWithError(context.Cause(ch.ctx)) })
	ch.work.Go(func() { writer.CloseWithError(ch.copyInput(writer)) })
	return reader
}

func (ch *channel) copyInput(to io.Writer) error {
	buffer := make([]byte, chunkBytes)
	for left := ch.conn.limits.StdinBytes; ; {
		n, err := ch.stream.Read(buffer)
		if errors.Is(err, io.EOF) {
			return ch.confirmEnd()
		}
		if err != nil {
			return err
		}
		if left -= int64(n); left < 0 {
			return fmt.Errorf("the input is larger than the server's limit of %d bytes", ch.conn.limits.StdinBytes)
		}
		ch.conn.touch()
		if _, err := to.Write(buffer[:n]); err != nil {
			return err
		}
	}
}

// confirmEnd asks whether the client is still there. The library reports a lost
// connection as the end of input, and half a message would pass for a whole one.
func (ch *channel) confirmEnd() error {
	if _, err := ch.stream.SendRequest(keepAlive, true, nil); err != nil {
		ch.cancel(errGone)
		return errGone
	}
	return nil
}

func (ch *channel) output(stream io.Writer) io.Writer {
	var w io.Writer = &impatientWriter{channel: ch, stream: stream}
	if ch.resizes != nil {
		w = ssh.NewPtyWriter(w)
	}
	return w
}

// impatientWriter ends the session of a client that stops reading.
type impatientWriter struct {
	channel *channel
	// mu is needed because the library's streams share one buffer between writes.
	mu     sync.Mutex
	stream io.Writer
}

func (w *impatientWriter) Write(data []byte) (written int, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for chunk := range slices.Chunk(data, chunkBytes) {
		stalled := time.AfterFunc(w.channel.conn.limits.Stall, func() { w.channel.hangUp(func() {}) })
		n, err := w.stream.Write(chunk)
		stalled.Stop()
		written += n
		if err != nil {
			return written, errGone
		}
	}
	return written, nil
}
