package aws

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/anmitsu/go-shlex"
	"github.com/aws/aws-sdk-go-v2/config"
)

var (
	sectionHeader = regexp.MustCompile(`(?m)^\x{feff}?[ \t]*\[([^\]\r\n]+)\]`)
	// quotedProcess is a command that starts and ends with a quote, which the SDK would take for one pair.
	quotedProcess = regexp.MustCompile(`(?m)^(credential_process[ \t]*=[ \t]*)(["'].*["'])[ \t]*\r?$`)
)

func configFile() string {
	return cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename())
}

// readOrNothing takes a file that cannot be read as an empty one, as the SDK does.
func readOrNothing(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

// forSDK respells a configuration file, so that the SDK reads it as the aws CLI does.
func forSDK(text string) string {
	text = sectionHeader.ReplaceAllStringFunc(text, func(header string) string {
		// The aws CLI splits a header as a shell would.
		words, err := shlex.Split(sectionHeader.FindStringSubmatch(header)[1], true)
		if err != nil || len(words) != 2 || !strings.ContainsAny(header, `"'\`) {
			return header
		}
		return "[" + words[0] + " " + words[1] + "]"
	})
	return quotedProcess.ReplaceAllString(text, `$1"$2"`)
}

// respelledConfig gives the SDK, which reads only files, a private copy where it needs one.
// The caller removes that at once.
func (s *Settings) respelledConfig() (path string, err error) {
	text := readOrNothing(configFile())
	respelled := forSDK(text)
	if respelled == text {
		return "", nil
	}
	folder := cmp.Or(s.sessions, os.TempDir())
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(folder, "aws-config-*")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(respelled)
	return file.Name(), errors.Join(err, file.Close())
}

// profileNames returns the names of the profiles in the AWS files, and nothing else of them.
func profileNames() []string {
	names := sectionNames(readOrNothing(cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"),
		config.DefaultSharedCredentialsFilename())))
	for _, section := range sectionNames(forSDK(readOrNothing(configFile()))) {
		if words := strings.Fields(section); len(words) > 1 && words[0] == "profile" || section == "default" {
			names = append(names, strings.TrimSpace(strings.TrimPrefix(section, "profile")))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func sectionNames(text string) (names []string) {
	for _, match := range sectionHeader.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.TrimSpace(match[1]))
	}
	return names
}
