package kit

import (
	"context"
	"fmt"
	"iter"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/dump"
)

// FromFileParam has a look read a dump.
var FromFileParam = admin.Param{
	Name: "from-file", Role: admin.FromDump, Type: admin.InputFile, Advanced: true,
	Help: "read this dump instead of a queue; - is standard input",
}

// readAhead is how many messages of a dump are read before they are needed.
const readAhead = 32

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
		messages := dump.ReadAsItIs(file, call.Core.Settings().Drivers)
		for batch, err := range Batches(context.Background(), messages, readAhead) {
			if err != nil {
				yield(backend.Message{}, fmt.Errorf("%s: %w", name, err))
			}
			for _, message := range batch {
				if !yield(message, nil) {
					return
				}
			}
		}
	}
}
