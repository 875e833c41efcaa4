package backend

import (
	"context"
	"strings"
)

// Account is whose queues and topics a context reaches, and where. What is not known is empty.
type Account struct {
	ID     OptionalText `json:"account"`
	Region OptionalText `json:"region"`
}

// String is what is known of the account and region.
func (a Account) String() string { return strings.TrimSpace(string(a.ID + " " + a.Region)) }

// AccountHolder is the [Settings] or [Conn] of a system that has accounts.
type AccountHolder interface {
	// Account answers at once from what is already known.
	Account() Account
}

// AccountFinder is a connection that can ask for its account.
type AccountFinder interface {
	// FindAccount makes no request if the account is known.
	FindAccount(ctx context.Context) (Account, error)
}
