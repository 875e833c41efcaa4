package aws

import (
	"context"
	"path"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"qdesk/backend"
)

// Account is what the settings alone tell.
func (s *Settings) Account() backend.Account {
	return backend.Account{ID: backend.OptionalText(accountOf(s.RoleARN)), Region: backend.OptionalText(s.Region)}
}

// Account is learnt in passing, from the credentials and from the lists of queues and topics.
func (c *conn) Account() backend.Account {
	account := c.settings.Account()
	account.Region = backend.OptionalText(c.region)
	if id := c.account.Load(); id != nil {
		account.ID = backend.OptionalText(*id)
	}
	return account
}

func (c *conn) FindAccount(ctx context.Context) (backend.Account, error) {
	if c.Account().ID == "" {
		caller, err := do(ctx, c, reading("find", "the account"), c.sts.GetCallerIdentity, &sts.GetCallerIdentityInput{})
		if err != nil {
			return c.Account(), err
		}
		c.learnAccount(sdk.ToString(caller.Account))
	}
	return c.Account(), nil
}

func (c *conn) learnAccount(id string) {
	if accountPattern.MatchString(id) {
		c.account.Store(&id)
	}
}

// accountOf reads an ARN or a queue's URL.
func accountOf(address string) string {
	if parsed, err := arn.Parse(address); err == nil {
		return parsed.AccountID
	}
	if parsed, ok := parseURL(address, "http", "https"); ok {
		return path.Base(path.Dir(parsed.Path))
	}
	return ""
}

// fetchCredentials also notes their account, which another login may have changed.
func (c *conn) fetchCredentials(ctx context.Context) (sdk.Credentials, error) {
	credentials, err := c.settings.fetchCredentials(ctx)
	if err != nil {
		return credentials, numbered(codeCredentials, err)
	}
	c.learnAccount(credentials.AccountID)
	return credentials, nil
}
