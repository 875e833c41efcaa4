package mq

import (
	"fmt"
	"strings"
)

// RFH2 is an MQRFH2: the header in which JMS and message properties travel.
type RFH2 struct {
	Content
	Flags int32
	// Folders are XML, such as <usr><colour>red</colour></usr>, without their padding.
	Folders []string
}

// Bytes writes the header in the encoding and character set that whatever is in front of it states.
// Folders are always UTF-8.
func (h RFH2) Bytes(encoding, ccsid int32) []byte {
	w := structRFH2.start(2, encoding, ccsid)
	lengthAt := len(w.data)
	w.length(0)
	h.layout(w)
	w.int32(h.Flags)
	w.int32(CCSIDUTF8)
	for _, folder := range h.Folders {
		folder += strings.Repeat(" ", -len(folder)&3)
		w.length(len(folder))
		w.raw([]byte(folder))
	}
	w.setLength(lengthAt, len(w.data))
	return w.data
}

// ParseRFH2 reads the header at the start of data and returns what follows it.
// The byte order is told from the header itself, and an inherited CCSID is resolved.
func ParseRFH2(data []byte, ccsid int32) (h RFH2, rest []byte, err error) {
	r, version := structRFH2.open(data, ccsid)
	if version != 2 {
		r.fail("it is version %d", version)
	}
	rest = r.bound(structRFH2, data)
	h.layout(r)
	h.CCSID = r.inherited(h.CCSID)
	h.Flags = r.int32()
	folderCCSID := r.int32()
	for len(r.data) > 0 && r.err == nil {
		if folder := r.padded(folderCCSID, int(r.int32())); folder != "" {
			h.Folders = append(h.Folders, folder)
		}
	}
	if r.err != nil {
		return RFH2{}, nil, structRFH2.failure(r)
	}
	return h, rest, nil
}

// FolderName is the name of a folder's outer element, such as "usr".
func FolderName(folder string) string {
	name := strings.TrimPrefix(strings.TrimSpace(folder), "<")
	if end := strings.IndexAny(name, "> \t\r\n/"); end >= 0 {
		return name[:end]
	}
	return name
}

// Properties are the contents of every folder of that name: "usr" for an application's own.
func (h RFH2) Properties(folderName string) ([]Property, error) {
	var all []Property
	for _, folder := range h.Folders {
		if FolderName(folder) != folderName {
			continue
		}
		properties, err := ParseFolder(folder)
		if err != nil {
			return nil, fmt.Errorf("folder %s: %w", folderName, err)
		}
		all = append(all, properties...)
	}
	return all, nil
}
