package aws

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"

	"qdesk/backend"
	"qdesk/durable"
)

const (
	sessionVersion = 1
	// sessionLength is what the aws CLI gets where a profile has no duration_seconds.
	sessionLength = time.Hour
	// expiryWindow is how long before their end credentials are given up.
	expiryWindow = time.Minute
)

var codePattern = regexp.MustCompile(`^\d{6}$`)

// session is the file that keeps a role's credentials for as long as they last.
type session struct {
	Version int       `json:"version"`
	KeyID   string    `json:"key_id"`
	Secret  string    `json:"secret"`
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// mfaRole is a role in a profile's chain that needs a code. As the SDK's client for that role it
// answers from the session alone: only [Settings.LogIn] asks STS, so no request ever waits for a person.
type mfaRole struct {
	options stscreds.AssumeRoleOptions
	path    string
}

// mfaChain is the roles of one profile that need a code, in the order that they are assumed.
type mfaChain struct {
	settings *Settings
	roles    []*mfaRole
}

// intercept sees each role of the chain as the SDK builds it.
func (c *mfaChain) intercept(o *stscreds.AssumeRoleOptions) {
	if o.SerialNumber == nil {
		return
	}
	o.TokenProvider = func() (string, error) { return "", nil }
	client, isBuilt := o.Client.(*sts.Client)
	if !isBuilt {
		return // the SDK is only checking the options
	}
	role := &mfaRole{options: *o}
	if c.settings.sessions != "" {
		endpoint := cmp.Or(c.settings.Endpoint, sdk.ToString(client.Options().BaseEndpoint))
		identity := fmt.Appendf(nil, "%q", []string{
			endpoint, o.RoleARN, *o.SerialNumber, sdk.ToString(o.ExternalID), o.RoleSessionName,
		})
		role.path = filepath.Join(c.settings.sessions, fmt.Sprintf("aws-%.16x.json", sha256.Sum256(identity)))
	}
	o.Client, c.roles = role, append(c.roles, role)
}

// wanted is the first role that must be assumed with a code, or nil. A session makes those before it needless.
func (c *mfaChain) wanted() (first *mfaRole) {
	for _, role := range slices.Backward(c.roles) {
		if _, err := role.session(); !errors.Is(err, backend.ErrCodeNeeded) {
			break
		}
		first = role
	}
	return first
}

// session takes a damaged file as none, since a code replaces it.
func (r *mfaRole) session() (kept session, _ error) {
	err := durable.ReadJSON(r.path, sessionVersion, &kept)
	if durable.IsNewer(err) {
		return kept, invalid("the session %w", err).WithHint("upgrade qdesk, or remove the file")
	}
	if err != nil || kept.KeyID == "" || time.Until(kept.Expires) < expiryWindow {
		return kept, backend.Errorf(backend.Denied, "%w for the role %s", backend.ErrCodeNeeded, bareName(r.options.RoleARN)).
			WithHint("give it with `context login NAME` on qdesk's own machine; a script pipes it to `qdesk context login NAME --code -`")
	}
	return kept, nil
}

func (r *mfaRole) AssumeRole(
	context.Context, *sts.AssumeRoleInput, ...func(*sts.Options),
) (*sts.AssumeRoleOutput, error) {
	kept, err := r.session()
	return &sts.AssumeRoleOutput{
		AssumedRoleUser: &types.AssumedRoleUser{Arn: &r.options.RoleARN},
		Credentials: &types.Credentials{
			AccessKeyId: &kept.KeyID, SecretAccessKey: &kept.Secret, SessionToken: &kept.Token, Expiration: &kept.Expires,
		},
	}, err
}

// KeepSessionsIn implements [backend.CodeLogin].
func (s *Settings) KeepSessionsIn(folder string) { s.sessions = folder }

// CodeWanted implements [backend.CodeLogin].
func (s *Settings) CodeWanted(ctx context.Context) string {
	if s.KeyID.Given() {
		return ""
	}
	_, chain, err := s.loadChain(ctx)
	if role := chain.wanted(); err == nil && role != nil {
		return *role.options.SerialNumber
	}
	return ""
}

// LogIn implements [backend.CodeLogin].
func (s *Settings) LogIn(ctx context.Context, code string) (time.Time, error) {
	cfg, chain, err := s.loadChain(ctx)
	if err != nil {
		return time.Time{}, err
	}
	if len(chain.roles) == 0 {
		return time.Time{}, invalid("this context takes no code: its profile assumes no role with mfa_serial").
			WithHint("%s", s.loginHint())
	}
	if code = strings.Join(strings.Fields(code), ""); !codePattern.MatchString(code) {
		return time.Time{}, invalid("an MFA code is six digits")
	}
	role, length := cmp.Or(chain.wanted(), chain.roles[len(chain.roles)-1]), sessionLength
	for profile := profileOf(cfg); profile != nil; profile = profile.Source {
		if profile.RoleARN == role.options.RoleARN && profile.RoleDurationSeconds != nil {
			length = *profile.RoleDurationSeconds
		}
	}
	// A code is good once, so the place for its session is made sure of first.
	if err := os.MkdirAll(s.sessions, 0o700); err != nil {
		return time.Time{}, backend.Errorf(backend.Failed, "make the folder of sessions: %w", err)
	}
	granted, err := stscreds.NewAssumeRoleProvider(nil, "", func(o *stscreds.AssumeRoleOptions) {
		*o = role.options
		o.Duration, o.RoleSessionName = length, cmp.Or(o.RoleSessionName, defaultSessionName)
		o.TokenProvider = func() (string, error) { return code, nil }
	}).Retrieve(ctx)
	if err != nil {
		failure := s.credentialsError(err)
		failure.Message = strings.ReplaceAll(failure.Message, code, "[code]")
		if failure.VendorCode == "AccessDenied" {
			failure.Hint = "a code works once, so wait for the next; check mfa_serial, and that you have sts:AssumeRole on the role"
		}
		return time.Time{}, numbered(codeCredentials, failure)
	}
	return granted.Expires, role.keep(granted)
}

func (r *mfaRole) keep(granted sdk.Credentials) error {
	kept := session{sessionVersion, granted.AccessKeyID, granted.SecretAccessKey, granted.SessionToken, granted.Expires}
	if err := durable.WriteJSON(r.path, kept); err != nil {
		return backend.Errorf(backend.Failed, "keep the session: %w", err)
	}
	return nil
}
