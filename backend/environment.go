package backend

import (
	"os"
	"slices"
	"strings"
	"sync"
)

// cloudCredentials are the variables that hold a cloud's credential or lead to one. A final * stands for any ending.
var cloudCredentials = []string{
	"AWS_ACCESS_KEY*", "AWS_SECRET_*", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN", "AWS_BEARER_TOKEN_*",
	"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CREDENTIAL_*",
	"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_*", "AWS_CONTAINER_*",
	"GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GOOGLE_OAUTH_ACCESS_TOKEN",
	"GOOGLE_API_KEY", "GCLOUD_KEYFILE_JSON", "CLOUDSDK_AUTH_*", "CLOUDSDK_CONFIG",
	"AZURE_CLIENT_*", "AZURE_USERNAME", "AZURE_PASSWORD", "AZURE_FEDERATED_TOKEN_FILE", "AZURE_CONFIG_DIR",
	"AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_CONNECTION_STRING",
	"ARM_CLIENT_*", "ARM_ACCESS_KEY", "ARM_SAS_TOKEN", "ARM_OIDC_*",
	"IDENTITY_ENDPOINT", "IDENTITY_HEADER", "MSI_ENDPOINT", "MSI_SECRET",
	"IBMCLOUD_API_KEY", "IC_API_KEY", "OCI_CLI_*", "ALIBABA_CLOUD_ACCESS_KEY_*", "ALIBABA_CLOUD_SECURITY_TOKEN",
	"DIGITALOCEAN_TOKEN", "DIGITALOCEAN_ACCESS_TOKEN", "HCLOUD_TOKEN", "CLOUDFLARE_API_*",
	"OS_PASSWORD", "OS_TOKEN", "OS_APPLICATION_CREDENTIAL_*", "VAULT_TOKEN", "KUBECONFIG",
}

// secretVariables has the names, in capitals as Windows compares them. Like the environment it belongs to the
// process, and it never shrinks: a password stays in the environment after a reload has removed its context.
var secretVariables sync.Map

// MarkSecretVariable keeps a variable from the programs that this process runs.
func MarkSecretVariable(name string) { secretVariables.Store(strings.ToUpper(name), true) }

// ProgramEnvironment is this process's environment without secrets and cloud credentials, except those asked for.
func ProgramEnvironment(asked ...string) []string {
	return environmentWithout(func(name string) bool {
		return (isSecretVariable(name) || isCloudCredential(name)) && !slices.Contains(asked, name)
	})
}

// secretCommandEnvironment keeps the cloud credentials, with which such a command opens a store of secrets.
func secretCommandEnvironment() []string {
	return environmentWithout(func(name string) bool { return isSecretVariable(name) && !isCloudCredential(name) })
}

func environmentWithout(withheld func(name string) bool) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return withheld(name)
	})
}

func isSecretVariable(name string) bool {
	_, marked := secretVariables.Load(strings.ToUpper(name))
	return marked
}

func isCloudCredential(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(cloudCredentials, func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return name == pattern || isPrefix && strings.HasPrefix(name, prefix)
	})
}
