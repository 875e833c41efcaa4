package kit

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/dump"
)

// FromFileParam has a look read a dump.
var FromFileParam = admin.Param{
	Name: "from-file", Role: admin.FromDump, Type: admin.InputFile, Advanced: true,
	Help: "read this dump instead of a queue; - is standard input",
}

// chunkBytes is about how much of a dump is handed over at a time.
const chunkBytes = 64 << 10

// MessagesOfFile yields a dump's messages under their own ids.
func MessagesOfFile(call *admin.Call, name string) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		file, err := call.Open(name)
		if err != nil {
			yield(backend.Message{}, err)
			return
		}
		defer file.Close()
		// Batches reads on another processor, and ends with this sequence.
		for chunks, err := range Batches(context.Background(),
			inChunks(dump.ReadAsItIs(file, call.Core.Settings().Drivers)), 2, false) {
			if err != nil {
				yield(backend.Message{}, fmt.Errorf("%s: %w", name, err))
			}
			for _, message := range slices.Concat(chunks...) {
				if !yield(message, nil) {
					return
				}
			}
		}
	}
}

// inChunks lets a reader stay ahead by many small messages or a few large ones.
func inChunks(messages iter.Seq2[backend.Message, error]) iter.Seq2[[]backend.Message, error] {
	return func(yield func([]backend.Message, error) bool) {
		var chunk []backend.Message
		size := 0
		for message, err := range messages {
			if err != nil {
				_ = yield(chunk, nil) && yield(nil, err)
				return
			}
			chunk, size = append(chunk, message), size+len(message.ID)+message.Size()
			if size < chunkBytes {
				continue
			}
			if !yield(chunk, nil) {
				return
			}
			chunk, size = nil, 0
		}
		yield(chunk, nil)
	}
}
