package aws

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"qdesk/backend"
)

// profileOf is the profile that a configuration was loaded from, or an empty one.
func profileOf(cfg sdk.Config) *config.SharedConfig {
	for _, source := range cfg.ConfigSources {
		if profile, is := source.(config.SharedConfig); is {
			return &profile
		}
	}
	return &config.SharedConfig{}
}

func startsWithProcess(provider sdk.CredentialsProvider) bool {
	chain, tells := provider.(sdk.CredentialProviderSource)
	return tells && slices.Contains(chain.ProviderSources(), sdk.CredentialSourceProcess)
}

// viaProcess builds anew a chain that starts with a credential_process. The SDK would
// give that program our standard input, which may be a body or the console's keys.
func viaProcess(
	cfg sdk.Config, profile *config.SharedConfig, eachRole func(*stscreds.AssumeRoleOptions),
) sdk.CredentialsProvider {
	cfg.Credentials = processcreds.NewProviderCommand(processCommand(profile.CredentialProcess))
	if profile.Source != nil {
		cfg.Credentials = viaProcess(cfg, profile.Source, eachRole)
	}
	if profile.RoleARN == "" {
		return cfg.Credentials
	}
	return stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), profile.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = profile.RoleSessionName, sdk.ToDuration(profile.RoleDurationSeconds)
		o.ExternalID, o.SerialNumber = optional(profile.ExternalID), optional(profile.MFASerial)
	}, eachRole)
}

// processCommand may talk to the operator of a command, and to nobody else.
func processCommand(line string) processcreds.NewCommandBuilderFunc {
	return func(ctx context.Context) (*exec.Cmd, error) {
		command, err := processcreds.DefaultNewCommandBuilder{Args: []string{line}}.NewCommand(ctx)
		if err != nil {
			return nil, err
		}
		command.WaitDelay = time.Second // a child of the program may keep its pipes open
		if !backend.IsAttended(ctx) {
			command.Stdin, command.Stderr = nil, nil
		} else if input, err := os.Stdin.Stat(); err != nil || input.Mode()&os.ModeCharDevice == 0 {
			command.Stdin = nil
		}
		return command, nil
	}
}
