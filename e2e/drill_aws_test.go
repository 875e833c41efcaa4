package e2e

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"qdesk/backend/aws/awstest"
)

// drillRegion is one that no other test uses, since they share one moto.
const drillRegion = "ap-northeast-3"

type awsEstate struct {
	*drill
	sqs  *sqs.Client
	sns  *sns.Client
	ages *awstest.Ages
	urls map[string]*string
}

type attributes = map[string]string

func drillARN(service, name string) string {
	return "arn:aws:" + service + ":" + drillRegion + ":123456789012:" + name
}

func redriveTo(queue string) attributes {
	return attributes{"RedrivePolicy": fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":3}`, drillARN("sqs", queue))}
}

func admitting(topic string) attributes {
	return attributes{"Policy": fmt.Sprintf(`{"Statement":[{"Effect":"Allow","Principal":{"Service":"sns.amazonaws.com"},
		"Action":"sqs:SendMessage","Resource":"*","Condition":{"ArnLike":{"aws:SourceArn":%q}}}]}`, drillARN("sns", topic))}
}

func fortnight() attributes { return attributes{"MessageRetentionPeriod": "1209600"} }

// queue makes one with some messages, and returns what empties it.
func (a awsEstate) queue(name string, set attributes, messages int) (purge func()) {
	a.urls[name] = got(a.sqs.CreateQueue(a.Context(), &sqs.CreateQueueInput{QueueName: &name, Attributes: set})).QueueUrl
	a.send(name, messages)
	return func() { got(a.sqs.PurgeQueue(a.Context(), &sqs.PurgeQueueInput{QueueUrl: a.urls[name]})) }
}

func (a awsEstate) send(queue string, messages int) {
	for range messages {
		got(a.sqs.SendMessage(a.Context(), &sqs.SendMessageInput{QueueUrl: a.urls[queue], MessageBody: new("m")}))
	}
}

func (a awsEstate) hold(queue string) {
	got(a.sqs.ReceiveMessage(a.Context(), &sqs.ReceiveMessageInput{QueueUrl: a.urls[queue], VisibilityTimeout: 3600}))
}

func (a awsEstate) set(queue string, set attributes) {
	got(a.sqs.SetQueueAttributes(a.Context(), &sqs.SetQueueAttributesInput{QueueUrl: a.urls[queue], Attributes: set}))
}

func (a awsEstate) remove(queue string) {
	got(a.sqs.DeleteQueue(context.Background(), &sqs.DeleteQueueInput{QueueUrl: a.urls[queue]}))
	delete(a.urls, queue)
}

func (a awsEstate) subscribe(topic, queue string, set attributes) {
	address := got(a.sns.CreateTopic(a.Context(), &sns.CreateTopicInput{Name: &topic})).TopicArn
	a.Cleanup(func() { got(a.sns.DeleteTopic(context.Background(), &sns.DeleteTopicInput{TopicArn: address})) })
	got(a.sns.Subscribe(a.Context(), &sns.SubscribeInput{
		TopicArn: address, Protocol: new("sqs"), Endpoint: new(drillARN("sqs", queue)), Attributes: set,
	}))
}

func (d *drill) onAWS(endpoint string, ages *awstest.Ages) awsEstate {
	cfg := aws.Config{Region: drillRegion, BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
	a := awsEstate{d, sqs.NewFromConfig(cfg), sns.NewFromConfig(cfg), ages, map[string]*string{}}
	d.Cleanup(func() {
		for queue := range a.urls {
			a.remove(queue)
		}
	})
	a.addHealthy()

	a.plant("aws/dead-letters/rejects", "2 dead letters: from orders", a.queue("rejects", fortnight(), 2))
	a.queue("orders", redriveTo("rejects"), 0)
	a.plant("aws/dead-letters/undelivered", "from a subscription to news", a.queue("undelivered", nil, 1))
	a.queue("readers", admitting("news"), 0)
	a.subscribe("news", "readers", attributes{"RedrivePolicy": fmt.Sprintf(`{"deadLetterTargetArn":%q}`, drillARN("sqs", "undelivered"))})
	a.plant("aws/dead-letters/ImportDLQ", "1 dead letter", a.queue("ImportDLQ", nil, 1))
	a.plant("aws/dead-letters/refunds-parked", "1 dead letter", a.queue("refunds-parked", nil, 1))
	a.plant("aws/dead-letters/caught", "from a node", a.queue("caught", nil, 1))

	a.queue("mailer", admitting("signups"), 0)
	a.subscribe("signups", "mailer", nil)
	a.remove("mailer")
	a.plant("aws/queue-missing/mailer", "a subscription to signups", func() { a.queue("mailer", admitting("signups"), 0) })
	a.queue("audit", admitting("another"), 0)
	a.subscribe("logins", "audit", nil)
	a.plant("aws/subscription-refused/audit", "does not let logins send", func() { a.set("audit", admitting("log*")) })
	a.queue("failed-invoices", nil, 0)
	a.queue("invoices", redriveTo("failed-invoices"), 0)
	a.remove("failed-invoices")
	a.plant("aws/queue-missing/failed-invoices", "named by invoices", func() { a.queue("failed-invoices", fortnight(), 0) })
	a.queue("brief", attributes{"MessageRetentionPeriod": "86400"}, 0)
	a.queue("shipping", redriveTo("brief"), 0)
	a.plant("aws/dead-letter-retention/brief", "shipping for 4d", func() { a.set("brief", fortnight()) })

	a.plantSlow("aws/queue-stalled/forgotten", "4 messages that nobody takes", a.queue("forgotten", nil, 4))
	a.plant("aws/queue-stalled/abandoned", "the oldest has waited 40m", a.queue("abandoned", nil, 2))
	a.ages.Set("abandoned", 40*time.Minute)
	a.plant("aws/stuck-in-flight/hung", "1 message stuck in flight", a.queue("hung", nil, 1))
	a.hold("hung")
	a.ages.Set("hung", 30*time.Minute)
	a.plant("aws/queue-expiring/last-call", "it expires in about 30m", a.queue("last-call", nil, 1))
	a.ages.Set("last-call", 4*24*time.Hour-30*time.Minute)
	// These two have readers that do not keep up.
	behind := func(queue string) (mend func()) {
		purge, mended := a.queue(queue, nil, 5), false
		a.hold(queue)
		a.traffic = append(a.traffic, func(int) {
			if !mended {
				a.send(queue, 1)
			}
		})
		return func() { mended = true; purge() }
	}
	a.plant("aws/queue-deep/pay-cards", "max_depth is 3", behind("pay-cards"))
	a.plant("aws/old-messages/pay-slow", "some older than 5m", behind("pay-slow"))
	a.ages.Set("pay-slow", 6*time.Minute)
	return a
}

func (a awsEstate) addHealthy() {
	for i := range 10 {
		name := fmt.Sprint("service-", i)
		a.queue(name+"-dlq", fortnight(), 0)
		a.queue(name, redriveTo(name+"-dlq"), 0)
		a.queue(name+"-events", admitting("events"), 0)
		a.subscribe("events", name+"-events", nil)
	}
	a.queue("short-dlq.fifo", attributes{"FifoQueue": "true", "MessageRetentionPeriod": "86400"}, 0)
	fifo := redriveTo("short-dlq.fifo")
	fifo["FifoQueue"] = "true"
	a.queue("long.fifo", fifo, 0)
	a.queue("scratch-dlq", nil, 2)
	a.queue("delayed", attributes{"DelaySeconds": "900"}, 2)
	a.queue("nightly", nil, 3)
	a.ages.Set("nightly", 9*time.Hour)
	a.queue("deadline-letters", nil, 2)
	a.hold("deadline-letters")
	a.traffic = append(a.traffic, func(int) {
		a.send("deadline-letters", 1)
		a.hold("deadline-letters")
	})
	a.healthy += len(a.urls) + 1
}
