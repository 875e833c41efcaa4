package aws

import (
	"testing"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
)

func strictSettings(server *awstest.Server) *Settings {
	s := settingsFor(server.URL)
	s.Region = awstest.Region
	return s
}

func TestStrictConformance(t *testing.T) {
	t.Parallel()
	s := strictSettings(awstest.Start(t))
	backendtest.Run(t, backendtest.Traits{Connect: func(t *testing.T) backend.Conn { return open(t, s) }})
}
