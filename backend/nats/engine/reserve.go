package engine

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"

	"qdesk/backend"
	"qdesk/durable"
)

const (
	// reserveFile holds space for when another program has filled the disk: removing messages needs some too.
	reserveFile = "reserve"
	reserveSize = 4 << 20
	// workingRoom is the least with which the store may be changed at all.
	workingRoom = 128 << 10
)

// measure takes a file system that does not tell its size for a roomy one.
func measure(dir string) durable.Room {
	room, err := durable.RoomAt(dir)
	if err != nil || room.Total <= 0 {
		return durable.Room{Free: 1 << 60, Total: 1 << 60}
	}
	return room
}

// DrawReserve frees enough of dir's reserve for a start or a removal, if the disk has no room for one, and reports
// whether it has now. It frees no more, since whatever filled the disk may take that as well.
func DrawReserve(dir string) bool {
	path := filepath.Join(dir, reserveFile)
	for measure(dir).Free < 2*workingRoom {
		info, err := os.Stat(path)
		if err != nil || info.Size() == 0 || os.Truncate(path, max(info.Size()-workingRoom, 0)) != nil {
			break
		}
	}
	return measure(dir).Free >= workingRoom
}

// checkRoomToStart keeps the server from opening the store, which it writes to, with no room at all.
func checkRoomToStart(dir string) error {
	if DrawReserve(dir) {
		return nil
	}
	return backend.Errorf(backend.Failed, "%s: the engine cannot start in %s", DiskFull, dir).WithHint("free some space")
}

// fillReserve makes the reserve whole, once that leaves room for messages.
func fillReserve(dir string) error {
	path, room := filepath.Join(dir, reserveFile), measure(dir)
	missing := min(reserveSize, room.Total/16)
	if info, err := os.Stat(path); err == nil {
		missing -= info.Size()
	}
	if missing <= 0 || room.Free-missing < headroom(room) {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(file, rand.Reader, missing) // a file system may keep zeros in no space
	return err
}
