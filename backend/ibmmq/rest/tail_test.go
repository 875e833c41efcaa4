package rest_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend/backendtest"
)

func TestATailsSubscriptionLastsOnlyWhileItIsRenewed(t *testing.T) {
	server := start(t)
	client := connect(t, server)
	client.LeaseTailsFor(200 * time.Millisecond)
	_, err := client.Tail(t.Context(), "a")
	backendtest.Must(t, err)
	commands := server.Manager.Commands()
	defined := commands[slices.IndexFunc(commands, func(c string) bool { return strings.HasPrefix(c, "DEFINE SUB") })]
	want(t, defined, strings.Contains(defined, "EXPIRY(2)"), true)
	backendtest.Eventually(t, "a later expiry", func() bool {
		expiry, _ := server.Manager.RunText("DISPLAY SUB(QDESK*)").Rows[0].Get("expiry").Int64()
		return expiry > 2
	})
}
