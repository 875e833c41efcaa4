package rv

import (
	"errors"
	"io"
	"time"

	"qdesk/backend"
	"qdesk/codec/tibrv"
)

// The kinds of frame.
const (
	listenFrame   = "L"
	cancelFrame   = "C"
	dataFrame     = "D"
	advisoryFrame = "A"
)

var errHungUp = errors.New("the daemon closed the connection")

// frame is a frame as it arrived.
type frame struct {
	tibrv.Frame
	arrived time.Time
	// size is the memory that the frame keeps alive.
	size int64
}

func readFrame(stream io.Reader) (frame, error) {
	data, err := tibrv.Read(stream)
	if err != nil {
		return frame{}, readError(err)
	}
	decoded, err := tibrv.DecodeFrame(data)
	return frame{
		Frame: decoded, arrived: time.Now(), size: int64(len(data) + len(decoded.Subject) + len(decoded.Reply)),
	}, err
}

func readError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errHungUp
	}
	return err
}

// message has no SentAt, because the wire has none.
func (f frame) message() backend.Message {
	message := backend.Message{Body: f.Body}
	message.Details.Add(backend.TopicDetail, backend.Text(f.Subject))
	if f.Reply != "" {
		message.Details.Add(backend.ReplyDetail, backend.Text(f.Reply))
	}
	return message
}

// bodyOf encodes a message of a few short fields, which cannot fail.
func bodyOf(fields ...tibrv.Field) []byte {
	body, _ := tibrv.Append(nil, fields)
	return body
}
