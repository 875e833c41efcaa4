package aws

import (
	"cmp"
	"os"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/config"
)

var (
	configProfile      = regexp.MustCompile(`(?m)^\x{feff}?[ \t]*\[[ \t]*(?:profile[ \t]+"?([\w.@+/:-]+)"?|(default))[ \t]*\]`)
	credentialsProfile = regexp.MustCompile(`(?m)^\x{feff}?[ \t]*\[[ \t]*([\w.@+/:-]+)[ \t]*\]`)
)

// profileNames returns the names of the profiles in the AWS files, and nothing else of them.
func profileNames() []string {
	names := slices.Concat(
		sectionNames(cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename()), configProfile),
		sectionNames(cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename()), credentialsProfile),
	)
	slices.Sort(names)
	return slices.Compact(names)
}

func sectionNames(path string, header *regexp.Regexp) (names []string) {
	content, _ := os.ReadFile(path) // a file that cannot be read has nothing to offer
	for _, match := range header.FindAllStringSubmatch(string(content), -1) {
		names = append(names, cmp.Or(match[1:]...))
	}
	return names
}
