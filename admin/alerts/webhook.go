// Package alerts tells webhooks when findings start and end.
// It needs only the state folder, and so works without the engine.
package alerts

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"qdesk/admin/findings"
	"qdesk/backend"
)

// Format is the shape of what a webhook is sent.
type Format string

// The formats.
const (
	JSON  Format = "json"
	Slack Format = "slack"
)

// Webhook is one receiver of alerts.
type Webhook struct {
	// URL is where alerts are posted, by http or https. It is required.
	URL backend.Secret `yaml:"webhook"`
	// Name stands for the webhook in findings and output. What it has been sent is kept under this name.
	// Default: the name of its variable or file, or else a digest
	Name string `yaml:"name"`
	// Format is json or slack.
	// Default: `json`
	Format Format `yaml:"format"`
	// Severity is the least that is sent: info, warning or critical.
	// Default: `warning`
	Severity string `yaml:"severity"`
}

// Validate checks the URL only where the settings hold it, since other processes than the server need not have it.
func (w Webhook) Validate() error {
	switch {
	case !w.URL.Given():
		return errors.New("give one of webhook, webhook_env, webhook_file and webhook_command")
	case w.Format != "" && w.Format != JSON && w.Format != Slack:
		return fmt.Errorf("format is json or slack, not %q", w.Format)
	case w.least() < 0:
		return fmt.Errorf("severity is one of %s, not %q", strings.Join(findings.SeverityNames, ", "), w.Severity)
	case w.showsURL():
		return errors.New("a URL goes under webhook, since the other keys are shown")
	case w.URL.Literal != "":
		return checkURL(w.URL.Literal)
	}
	return nil
}

// showsURL finds a URL under a key that errors quote. A path has lost its second slash by now.
func (w Webhook) showsURL() bool {
	shown := strings.Join(append([]string{w.Name, w.URL.Env, string(w.URL.File)},
		w.URL.Command[:min(len(w.URL.Command), 1)]...), " ")
	return strings.Contains(shown, "http:/") || strings.Contains(shown, "https:/")
}

// checkURL says nothing of the text, as the parser's own error would.
func checkURL(text string) error {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return errors.New("the webhook is not an http or https URL")
	}
	return nil
}

// Label names the webhook without its secret, and stays the same when the list is reordered.
func (w Webhook) Label() string {
	switch {
	case w.Name != "" || w.URL.Env != "":
		return cmp.Or(w.Name, w.URL.Env)
	case w.URL.File != "":
		return filepath.Base(string(w.URL.File))
	}
	return "unnamed-" + digest(w.URL.Literal + strings.Join(w.URL.Command, "\x00"))[:8]
}

func (w Webhook) least() findings.Severity {
	return findings.SeverityNamed(cmp.Or(w.Severity, findings.Warning.String()))
}

// CheckLabels refuses two webhooks that would share an outbox.
func CheckLabels(webhooks []Webhook) error {
	taken := map[string]bool{}
	for _, w := range webhooks {
		if taken[w.Label()] {
			return fmt.Errorf("two webhooks are called %s; give each a name of its own", w.Label())
		}
		taken[w.Label()] = true
	}
	return nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
