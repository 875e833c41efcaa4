package sshd

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	gossh "golang.org/x/crypto/ssh"

	"qdesk/backend"
	"qdesk/codec/textfile"
	"qdesk/durable"
)

const (
	hostKeyName     = "ssh_host_ed25519_key"
	maxKeyLineBytes = 16 << 10
)

// keptOptions forbid only what this server never does.
var keptOptions = []string{"no-port-forwarding", "no-agent-forwarding", "no-x11-forwarding", "no-user-rc"}

// readKeysFile returns the keys that it could read from an authorized_keys file, and the first mistake.
func readKeysFile(path backend.Path) ([]gossh.PublicKey, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(string(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return parseKeys(file, string(path)+":")
}

func parseKeys(r io.Reader, place string) (keys []gossh.PublicKey, mistake error) {
	for line, err := range textfile.Lines(r, maxKeyLineBytes) {
		if err != nil {
			return keys, fmt.Errorf("%s %w", strings.TrimSpace(place), err)
		}
		text := strings.TrimSpace(string(line.Text))
		if text == "" || text[0] == '#' {
			continue
		}
		if key, err := parseKey(text); err == nil {
			keys = append(keys, key)
		} else if mistake == nil {
			mistake = fmt.Errorf("%s%d: %w", place, line.Number, err)
		}
	}
	return keys, mistake
}

// parseKey never quotes the line, which may be a private key given by mistake.
func parseKey(line string) (gossh.PublicKey, error) {
	key, _, options, _, err := gossh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return nil, errors.New("this is not a public key; one looks like ssh-ed25519 AAAA..., as in a .pub file")
	}
	if _, isCertificate := key.(*gossh.Certificate); isCertificate {
		return nil, errors.New("this is a certificate; put its authority's key in ca_keys")
	}
	for _, option := range options {
		if name, _, _ := strings.Cut(option, "="); !slices.Contains(keptOptions, strings.ToLower(name)) {
			return nil, fmt.Errorf("qdesk does not enforce the option %.40q, so the key would allow more than it says", name)
		}
	}
	return key, nil
}

// loadHostKey makes the key if there is none. One that cannot be read is never replaced.
func loadHostKey(path string) (gossh.Signer, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = makeHostKey(path)
	case err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0:
		err = errors.New("it is open to other users; chmod it to 600")
	}
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return gossh.ParsePrivateKey(content)
}

func makeHostKey(path string) error {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	block, err := gossh.MarshalPrivateKey(key, "qdesk")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return durable.Replace(path, pem.EncodeToMemory(block))
}
