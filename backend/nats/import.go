package nats

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

// maxContextFile is far more than a context with embedded credentials takes.
const maxContextFile = 1 << 20

// importCLIContexts reads the nats CLI's context of that name or in that file, or else all of them.
func importCLIContexts(which string) (contexts []backend.ImportedContext, _ error) {
	home, _ := os.UserHomeDir() // without one, nothing is found
	folder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "nats", "context")
	files := []string{filepath.Join(folder, which+".json")}
	if strings.EqualFold(filepath.Ext(which), ".json") {
		files = []string{which}
	} else if which == "" {
		files = nil
		entries, _ := os.ReadDir(folder) // none is said below
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".json") {
				files = append(files, filepath.Join(folder, entry.Name()))
			}
		}
	}
	if len(files) == 0 {
		return nil, backend.Errorf(backend.NotFound, "the nats CLI has no contexts in %s", folder).
			WithHint("name a context's .json file")
	}
	for _, file := range files {
		imported := backend.ImportedContext{Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))}
		content, err := readContextFile(file)
		if err == nil {
			err = convertCLIContext(content, &imported)
		}
		imported.Err = err
		contexts = append(contexts, imported)
	}
	return contexts, nil
}

func readContextFile(file string) ([]byte, error) {
	if info, err := os.Stat(file); err != nil {
		return nil, backend.Errorf(backend.NotFound, "%w", err).WithHint("`nats context ls` lists the contexts")
	} else if !info.Mode().IsRegular() || info.Size() > maxContextFile {
		return nil, backend.Errorf(backend.Invalid, "%s is not a plain file of up to %d bytes", file, maxContextFile)
	}
	return os.ReadFile(file)
}

// cliContext is a context's file, from which each key is taken once it is carried over.
type cliContext struct {
	keys map[string]json.RawMessage
	*backend.ImportedContext
}

// convertCLIContext never quotes the file, which holds secrets.
func convertCLIContext(content []byte, imported *backend.ImportedContext) error {
	c := cliContext{ImportedContext: imported}
	err := json.Unmarshal(content, &c.keys)
	if syntax, broken := errors.AsType[*json.SyntaxError](err); broken {
		return backend.Errorf(backend.Invalid, "its JSON goes wrong at byte %d", syntax.Offset)
	}
	if err != nil || c.keys["url"] == nil && c.keys["nsc"] == nil {
		return backend.Errorf(backend.Invalid, "it is not a context of the nats CLI, which is a JSON object with a url")
	}
	if c.text("url") == "" && c.text("nsc") != "" {
		return backend.Errorf(backend.Unsupported,
			"its servers and login come from the key nsc, which cannot be carried over").
			WithHint("`nsc generate profile` shows the url and the creds_file to give to `context add`")
	}
	c.takeLogin(c.takeServers())
	c.takeFile("ca", "ca_file")
	c.takeFile("cert", "cert_file")
	c.takeFile("key", "key_file")
	if string(c.keys["tls_first"]) == "true" {
		c.carry("tls_first", "tls_first", "true")
	}
	c.carry("inbox_prefix", "inbox_prefix", c.text("inbox_prefix"))
	if domain := c.text("jetstream_domain"); domain != "" {
		c.carry("jetstream_domain", "domain", domain)
	} else {
		c.carry("jetstream_api_prefix", "api_prefix", c.text("jetstream_api_prefix"))
	}
	c.carry("name", "subjects", plainSubjects) // the name is the file's, and a subject means what it does to the CLI
	for _, key := range slices.Sorted(maps.Keys(c.keys)) {
		if !slices.Contains([]string{`""`, "false", "null", "[]"}, string(c.keys[key])) {
			c.LeftOut = append(c.LeftOut, key)
			c.Incomplete = c.Incomplete || key != "description" && key != "color_scheme"
		}
	}
	return nil
}

func (c cliContext) text(key string) (value string) {
	_ = json.Unmarshal(c.keys[key], &value) // a value of another type is left out, and named
	return value
}

func (c cliContext) carry(from, to, value string) {
	if value != "" {
		c.Keys = append(c.Keys, backend.ImportedKey{Name: to, Value: value})
		delete(c.keys, from)
	}
}

func (c cliContext) carrySecret(from, to, secret string) {
	if secret != "" {
		c.Keys = append(c.Keys, backend.ImportedKey{Name: to, Secret: backend.Secret{Literal: secret}})
		delete(c.keys, from)
	}
}

// takeServers returns a login that was written into the addresses.
func (c cliContext) takeServers() (login *url.Userinfo) {
	var servers []string
	for server := range strings.SplitSeq(cmp.Or(c.text("url"), nats.DefaultURL), ",") {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		if address, err := url.Parse(server); err == nil && address.User != nil {
			login, address.User = cmp.Or(login, address.User), nil
			server = address.String()
		}
		servers = append(servers, server)
	}
	c.carry("url", "url", strings.Join(servers, ","))
	return login
}

// takeLogin chooses as the CLI does.
func (c cliContext) takeLogin(inAddress *url.Userinfo) {
	switch password, hasPassword := inAddress.Password(); {
	case hasPassword:
		c.carry("url", "user", inAddress.Username())
		c.carrySecret("url", "password_file", password)
	case inAddress != nil:
		c.carrySecret("url", "token_file", inAddress.Username())
	case c.text("user") != "":
		c.carry("user", "user", c.text("user"))
		c.takeSecret("password")
	case c.text("creds") != "":
		c.takeFile("creds", "creds_file")
	case strings.HasPrefix(c.text("nkey"), "env://"):
		c.takeSecret("nkey")
	case c.text("nkey") != "":
		c.takeFile("nkey", "nkey_file")
	default:
		c.takeSecret("token")
	}
}

// schemeOf tells a reference to a value, such as env://NAME, from the value or a path.
func schemeOf(value string) (scheme, rest string) {
	for _, scheme := range []string{"file://", "env://", "op://", "nsc://", "data:"} {
		if len(value) >= len(scheme) && strings.EqualFold(value[:len(scheme)], scheme) {
			return scheme, value[len(scheme):]
		}
	}
	return "", value
}

// takeSecret takes a key whose value is the secret itself, unless it is a reference.
func (c cliContext) takeSecret(key string) {
	switch scheme, rest := schemeOf(c.text(key)); scheme {
	case "":
		c.carrySecret(key, key+"_file", rest)
	case "env://":
		c.carry(key, key+"_env", rest)
	default:
		c.takeFile(key, key+"_file")
	}
}

// takeFile takes a key whose value is a path, unless it is another kind of reference.
func (c cliContext) takeFile(from, to string) {
	switch scheme, rest := schemeOf(c.text(from)); scheme {
	case "", "file://":
		c.carry(from, to, os.ExpandEnv(rest))
	case "data:":
		_, encoded, _ := strings.Cut(rest, ";base64,")
		if secret, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			c.carrySecret(from, to, string(secret))
		}
	}
}
