package triage

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"os"
	"time"
)

// chunkBytes is how much of a spool stays in memory.
const chunkBytes = 2 << 20

// record is what is kept of one message until the causes are known. Its bytes are good until the next.
type record struct {
	place
	sentAt             time.Time
	id, source, fields []byte
}

// spool keeps records in a temporary file. They are message content, so they are sealed with a key that dies with it.
type spool struct {
	chunk  []byte
	file   *os.File
	sealer cipher.AEAD
	// sizes are those of the sealed chunks in the file.
	sizes []int
}

func (s *spool) add(r record) error {
	chunk := binary.AppendUvarint(binary.AppendUvarint(s.chunk, uint64(r.bucket)), uint64(r.key))
	chunk = binary.AppendUvarint(binary.AppendVarint(chunk, r.sentAt.Unix()), uint64(r.sentAt.Nanosecond()))
	for _, part := range [][]byte{r.id, r.source, r.fields} {
		chunk = append(binary.AppendUvarint(chunk, uint64(len(part))), part...)
	}
	s.chunk = chunk
	if len(chunk) < chunkBytes {
		return nil
	}
	if err := s.flush(); err != nil {
		return fmt.Errorf("keep notes of the messages in a temporary file: %w", err)
	}
	return nil
}

func (s *spool) flush() error {
	if s.file == nil {
		block, err := aes.NewCipher([]byte(rand.Text()[:24]))
		if err != nil {
			return err
		}
		if s.sealer, err = cipher.NewGCMWithRandomNonce(block); err != nil {
			return err
		}
		if s.file, err = os.CreateTemp("", "qdesk-triage-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // Windows refuses, and has it done at the close
	}
	size, err := s.file.Write(s.sealer.Seal(s.chunk[:0], nil, s.chunk, nil))
	s.chunk, s.sizes = s.chunk[:0], append(s.sizes, size)
	return err
}

func (s *spool) each(use func(record)) error {
	var sealed []byte
	var offset int64
	for _, size := range s.sizes {
		sealed = append(sealed[:0], make([]byte, size)...)
		if _, err := s.file.ReadAt(sealed, offset); err != nil {
			return err
		}
		chunk, err := s.sealer.Open(sealed[:0], nil, sealed, nil)
		if err != nil {
			return err
		}
		eachRecord(chunk, use)
		offset += int64(size)
	}
	eachRecord(s.chunk, use)
	return nil
}

func eachRecord(chunk []byte, use func(record)) {
	for len(chunk) > 0 {
		r := record{place: place{cutNumber(&chunk), cutNumber(&chunk)}}
		seconds, size := binary.Varint(chunk)
		chunk = chunk[size:]
		r.sentAt = time.Unix(seconds, int64(cutNumber(&chunk)))
		r.id, r.source, r.fields = cutBytes(&chunk), cutBytes(&chunk), cutBytes(&chunk)
		use(r)
	}
}

func cutNumber(data *[]byte) int {
	number, size := binary.Uvarint(*data)
	*data = (*data)[size:]
	return int(number)
}

func cutBytes(data *[]byte) (part []byte) {
	size := cutNumber(data)
	part, *data = (*data)[:size], (*data)[size:]
	return part
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed again
		_ = os.Remove(s.file.Name())
	}
}
