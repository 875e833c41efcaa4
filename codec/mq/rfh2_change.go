package mq

import (
	"fmt"
	"slices"
	"strings"
)

// ChangeProperties returns message data without the properties of a folder that drop chooses, and with others added.
// They go where an application looks for them: into the first RFH2, or else into a new one behind a dead-letter header.
// Data with neither is returned as it is. Every other header keeps its bytes, and a property that is
// dropped and added keeps its place and its XML attributes.
func ChangeProperties(
	md Descriptor, data []byte, folder string, drop func(Property) bool, add []Property,
) ([]byte, error) {
	message, stored, err := unwrap(md, data)
	if err != nil {
		return nil, err
	}
	if _, err := BuildFolder(folder, add); err != nil {
		return nil, err
	}
	var changed []byte
	for i, header := range message.Headers {
		part := stored[i]
		switch header := header.(type) {
		case RFH2:
			folders, err := changeFolders(header.Folders, folder, drop, add)
			if err != nil {
				return nil, err
			}
			if !slices.Equal(folders, header.Folders) {
				header.Folders = folders
				part.data = header.Bytes(part.Encoding, part.CCSID)
			}
			add = nil
		case DeadLetter:
			if len(add) > 0 && !slices.ContainsFunc(message.Headers[i+1:], precedesProperties) {
				added, _ := BuildFolder(folder, add) // they were checked
				properties := RFH2{Content: header.Content, Folders: []string{added}}
				header.Content = Content{FormatRFH2, part.Encoding, part.CCSID}
				part.data = append(header.Bytes(part.Encoding, part.CCSID), properties.Bytes(part.Encoding, part.CCSID)...)
			}
		}
		changed = append(changed, part.data...)
	}
	return append(changed, message.Body...), nil
}

// precedesProperties reports whether a new RFH2 must not go in front of a header.
func precedesProperties(header Header) bool {
	switch header.(type) {
	case RFH2, DeadLetter, Transmission:
		return true
	}
	return false
}

// changeFolders puts the properties that replace none into the first folder of that name.
func changeFolders(folders []string, name string, drop func(Property) bool, add []Property) ([]string, error) {
	folders, add = slices.Clone(folders), slices.Clone(add)
	for i, folder := range folders {
		if FolderName(folder) != name {
			continue
		}
		properties, spans, err := parseFolder(folder)
		if err != nil {
			return nil, fmt.Errorf("folder %s: %w", name, err)
		}
		for k, at := range slices.Backward(spans) {
			if !drop(properties[k]) {
				continue
			}
			replacement := ""
			if n := slices.IndexFunc(add, func(p Property) bool { return p.Name == properties[k].Name }); n >= 0 {
				tag := folder[at.start:at.content]
				replacement, add = add[n].element(FolderName(tag), otherAttributes(tag)), slices.Delete(add, n, n+1)
			}
			folder = folder[:at.start] + replacement + folder[at.end:]
		}
		folders[i] = folder
	}
	if len(add) == 0 {
		return folders, nil
	}
	added, err := BuildFolder(name, add)
	for i, folder := range folders {
		if end := strings.LastIndex(folder, "</"+name); FolderName(folder) == name && end >= 0 {
			folders[i] = folder[:end] + strings.TrimPrefix(added, "<"+name+">")
			return folders, err
		}
	}
	return append(folders, added), err
}
