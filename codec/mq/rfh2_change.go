package mq

import (
	"fmt"
	"slices"
	"strings"
)

// ChangeProperties returns message data without the properties of a folder that drop chooses, and with others added.
// They go where an application looks for them: into the first RFH2, or else into a new one behind a dead-letter header.
// Data with neither is returned as it is. Every other header keeps its bytes.
func ChangeProperties(md Descriptor, data []byte, folder string, drop func(Property) bool, add []Property) ([]byte, error) {
	message, stored, err := unwrap(md, data)
	if err != nil {
		return nil, err
	}
	added, err := BuildFolder(folder, add)
	if err != nil {
		return nil, err
	}
	if len(add) == 0 {
		added = ""
	}
	var changed []byte
	for i, header := range message.Headers {
		part := stored[i]
		switch header := header.(type) {
		case RFH2:
			folders, err := changeFolders(header.Folders, folder, drop, added)
			if err != nil {
				return nil, err
			}
			if !slices.Equal(folders, header.Folders) {
				header.Folders = folders
				part.data = header.Bytes(part.Encoding, part.CCSID)
			}
			added = ""
		case DeadLetter:
			if added != "" && i == len(message.Headers)-1 {
				properties := RFH2{Content: header.Content, Folders: []string{added}}
				header.Content = Content{FormatRFH2, part.Encoding, part.CCSID}
				part.data = append(header.Bytes(part.Encoding, part.CCSID), properties.Bytes(part.Encoding, part.CCSID)...)
			}
		}
		changed = append(changed, part.data...)
	}
	return append(changed, message.Body...), nil
}

// changeFolders puts the content of added, which is a whole folder or "", into the first of that name.
func changeFolders(folders []string, name string, drop func(Property) bool, added string) ([]string, error) {
	folders = slices.Clone(folders)
	for i, folder := range folders {
		if FolderName(folder) != name {
			continue
		}
		properties, spans, err := parseFolder(folder)
		if err != nil {
			return nil, fmt.Errorf("folder %s: %w", name, err)
		}
		for k, at := range slices.Backward(spans) {
			if drop(properties[k]) {
				folder = folder[:at.start] + folder[at.end:]
			}
		}
		if end := strings.LastIndex(folder, "</"+name); added != "" && end >= 0 {
			folder, added = folder[:end]+strings.TrimPrefix(added, "<"+name+">"), ""
		}
		folders[i] = folder
	}
	if added != "" {
		folders = append(folders, added)
	}
	return folders, nil
}
