package aws

import (
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
)

func TestATailThatWasAwayPastItsRetentionHasAGap(t *testing.T) {
	settings := settingsFor(awstest.Start(t).URL)
	settings.Region = awstest.Region
	c, ctx := open(t, settings), t.Context()
	_, err := c.CreateTopic(ctx, "news", nil)
	must(t, err)
	started, err := c.Tail(ctx, "news")
	must(t, err)
	defer started.Close()
	for _, step := range []struct {
		away time.Duration
		gaps int64
	}{{time.Minute, 0}, {tailRetention, 1}, {0, 1}} {
		started.(*tail).lastRead = c.Now().Add(-step.away)
		_, err := c.Publish(ctx, "news", backend.Message{Body: []byte("x")})
		must(t, err)
		_, err = started.Next(ctx)
		must(t, err)
		if gaps := started.Gaps(); gaps.Count != step.gaps {
			t.Errorf("after %s away: %+v", step.away, gaps)
		}
	}
}
