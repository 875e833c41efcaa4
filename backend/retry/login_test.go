package retry

import (
	"errors"
	"testing"

	"qdesk/backend"
)

func TestUnbiddenWorkSendsOnlyAnAcceptedPassword(t *testing.T) {
	login := NewLogin(backend.Secret{Literal: "secret"})
	isSent := func() (sent bool) {
		_ = login.Try(Unbidden(t.Context()), func(password string) error { sent = password == "secret"; return nil })
		return sent
	}
	untried := isSent()
	login.Accepted("secret")
	accepted := isSent()
	_ = login.Refused("secret", errors.New("no"))
	if refused := isSent(); untried || !accepted || refused {
		t.Errorf("sent when untried: %v, accepted: %v, refused: %v", untried, accepted, refused)
	}
}
