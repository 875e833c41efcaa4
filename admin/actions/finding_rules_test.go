package actions_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/nats/natstest"
)

func TestAgesAreReadOnlyForQueuesWithMessages(t *testing.T) {
	t.Parallel()
	aws := awstest.Start(t)
	ages := awstest.StartAges(t, aws.URL)
	for _, name := range []string{"empty", "old", "old-dlq"} {
		aws.CreateQueue(name, nil)
	}
	aws.Seed("old", 2)
	aws.Seed("old-dlq", 1)
	ages.Set("old", 20*time.Minute)
	d := newDesk(t, natstest.Dir(t), "prod", "contexts:\n  prod: "+strings.Replace(aws.SettingsYAML(), aws.URL, ages.URL, 1))
	d.expect("prod/dead-letters/old-dlq", "prod/queue-stalled/old")
	if found := d.await("prod/queue-stalled/old", "has waited 20m"); time.Since(found.Since) < 20*time.Minute {
		t.Errorf("it began at %v", found.Since)
	}
	if asked := ages.Asked(); len(asked) != 2 || !slices.Equal(asked[0], []string{"old", "old-dlq"}) || aws.Requests("ReceiveMessage") > 0 {
		t.Errorf("a check and a watch asked about %v", asked)
	}
	ages.Deny()
	d.expect("prod/dead-letters/old-dlq")
}

func TestAWatchFollowsASubscriptionsQueues(t *testing.T) {
	t.Parallel()
	d, aws := sqsDesk(t, 2)
	aws.CreateTopic("news", nil)
	aws.Subscribe("news", "q000", map[string]string{"RedrivePolicy": fmt.Sprintf(`{"deadLetterTargetArn":%q}`, awstest.QueueARN("q001"))})
	aws.Seed("q001", 1)
	d.await("prod/dead-letters/q001", "from a subscription to news")
	aws.Inject(awstest.Always("GetSubscriptionAttributes", awstest.Fail(403, "AuthorizationError")))
	d.expect("prod/unread/topics")
	aws.Heal()
	d.run("", "queue delete q000")
	d.await("prod/queue-missing/q000", "a subscription to news")
	d.run("", "topic delete news")
	d.await("prod/queue-missing/q000", "")
}

func TestInformationAloneDoesNotFailACheck(t *testing.T) {
	t.Parallel()
	d, aws := sqsDesk(t, 1)
	aws.CreateTopic("news", nil)
	if d.run("", "check"); len(d.shown) != 1 {
		t.Errorf("found %+v", d.shown)
	}
}

func TestACheckWorksWhereItsReadingCannotBeKept(t *testing.T) {
	t.Parallel()
	d := (&ailing{Queues: []backend.Queue{{Name: "dlq", Depth: backend.CountOf(1)}}}).desk(t)
	if err := os.WriteFile(d.core.Settings().Paths.Readings(), nil, 0o400); err != nil {
		t.Fatal(err)
	}
	d.expect("far/dead-letters/dlq")
}

func TestANodeThatDropsIntoATrashThatFills(t *testing.T) {
	t.Parallel()
	d := newDesk(t, natstest.Dir(t), config.Local, `trash: {max_size: 10kB}
findings: {near_full_percent: 50}
nodes:
  in: {kind: input, subject: A, parse: json, to: {queue: a}}`)
	d.run("", "node start in")
	d.expect()
	d.run("", "topic publish A", strings.Repeat("x", 6000))
	d.await("local/node-loss/in", "1 message in the trash")
	d.expect("local/node-loss/in", "local/trash-full/local")
}
