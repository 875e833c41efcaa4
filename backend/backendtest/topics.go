package backendtest

import (
	"context"
	"slices"
	"time"

	"qdesk/backend"
)

type topicSystem interface {
	backend.TopicLister
	backend.TopicAdmin
}

type tailingSystem interface {
	backend.Publisher
	backend.Tailer
}

var topicCases = []testCase{
	{"TopicLifecycle", has[topicSystem], topicLifecycle},
	{"PublishToNobody", has[backend.Publisher], publishToNobody},
	{"Tail", has[tailingSystem], tail},
	{"CancelTail", has[tailingSystem], cancelTail},
	{"Subscription", has[backend.Subscriber], subscription},
	{"RequestAndReply", has[backend.Requester], requestAndReply},
	{"RequestUnanswered", has[backend.Requester], requestUnanswered},
}

// topic names a topic, and creates it where topics are created.
func (f *fixture) topic() string {
	f.Helper()
	name := uniqueName()
	if admin, ok := f.conn.(backend.TopicAdmin); ok {
		_, err := admin.CreateTopic(f.Context(), name, nil)
		f.must(err)
		f.Cleanup(func() { _ = admin.DeleteTopic(context.Background(), name) }) // the case may have deleted it
	}
	return name
}

func (f *fixture) tail(topic string) backend.Tail {
	f.Helper()
	tail, err := as[backend.Tailer](f).Tail(f.Context(), topic)
	f.must(err)
	f.Cleanup(func() {
		if err := tail.Close(); err != nil {
			f.Errorf("close the tail: %v", err)
		}
	})
	return tail
}

func topicLifecycle(f *fixture) {
	ctx, name, system := f.Context(), f.topic(), as[topicSystem](f)
	listed := func() bool {
		topics, err := system.ListTopics(ctx)
		f.must(err)
		return slices.ContainsFunc(topics, func(topic backend.Topic) bool { return topic.Name == name })
	}
	_, err := system.CreateTopic(ctx, name, nil)
	f.must(err)
	Eventually(f, "the topic in the list", listed)
	topic, err := system.InquireTopic(ctx, name)
	f.must(err)
	if topic.Name != name || topic.Subscribers.N != 0 {
		f.Errorf("inquired %+v, want %s without subscribers", topic, name)
	}

	f.must(system.DeleteTopic(ctx, name))
	Eventually(f, "the topic to leave the list", func() bool { return !listed() })
	_, err = system.InquireTopic(ctx, name)
	f.wantNotFound("inquire a deleted topic", err)
	f.wantNotFound("delete again", system.DeleteTopic(ctx, name))
}

func publishToNobody(f *fixture) {
	_, err := as[backend.Publisher](f).Publish(f.Context(), f.topic(), numbered(1)[0])
	f.must(err)
}

func tail(f *fixture) {
	topic, other, message := f.topic(), f.topic(), f.messageWithAttributes()
	if backend.FeaturesOf(f.conn).Drops.Topic&backend.AttributesPart != 0 {
		message = backend.Message{Body: message.Body}
	}
	tails := []backend.Tail{f.tail(topic), f.another().tail(topic)}
	publisher := as[backend.Publisher](f.another())
	_, err := publisher.Publish(f.Context(), other, numbered(1)[0])
	f.must(err)
	_, err = publisher.Publish(f.Context(), topic, message)
	f.must(err)

	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	for _, tail := range tails {
		got, err := tail.Next(ctx)
		f.must(err)
		f.wantMessage(got, message)
		if from := got.Details.Get(backend.TopicDetail).String(); from != topic || backend.LossOf(tail) != (backend.Loss{}) {
			f.Errorf("came on %q with the loss %q, want %q with none", from, backend.LossOf(tail), topic)
		}
	}
}

func cancelTail(f *fixture) {
	tail := f.tail(f.topic())
	ctx, cancel := context.WithTimeout(f.Context(), 50*time.Millisecond)
	defer cancel()
	if got, err := tail.Next(ctx); err == nil {
		f.Errorf("a silent topic gave %q", got.Body)
	}
}

func subscription(f *fixture) {
	ctx, topic, queue, subscriber := f.Context(), f.topic(), f.queue(), as[backend.Subscriber](f)
	made, err := subscriber.Subscribe(ctx, topic, backend.SubscribeOptions{Queue: queue, Raw: true})
	f.must(err)
	found, err := subscriber.InquireSubscription(ctx, made.ID)
	f.must(err)
	f.wantEqual("the topic", found.Topic, topic)
	listed, err := subscriber.Subscriptions(ctx, topic)
	f.must(err)
	f.wantEqual("listed", slices.ContainsFunc(listed, func(s backend.Subscription) bool { return s.ID == made.ID }), true)
	_, err = as[backend.Publisher](f).Publish(ctx, topic, numbered(1)[0])
	f.must(err)
	f.wantBodies(f.receive(queue, 1, longHold), numbered(1))

	f.must(subscriber.Unsubscribe(ctx, made.ID))
	_, err = subscriber.InquireSubscription(ctx, made.ID)
	f.wantNotFound("inquire a removed subscription", err)
}

func requestAndReply(f *fixture) {
	topic, server := f.topic(), f.another()
	requests, publisher := server.tail(topic), as[backend.Publisher](server)
	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	served := make(chan error, 1)
	go func() {
		request, err := requests.Next(ctx)
		if err == nil {
			_, err = publisher.Publish(ctx, request.Details.Get(backend.ReplyDetail).String(), backend.Message{
				Body: append([]byte("re: "), request.Body...),
			})
		}
		served <- err
	}()
	reply, err := as[backend.Requester](f).Request(ctx, topic, backend.Message{Body: []byte("ping")}, patience)
	f.must(<-served, err)
	f.wantEqual("the reply", string(reply.Body), "re: ping")
}

func requestUnanswered(f *fixture) {
	unheard, ignored := f.topic(), f.topic()
	f.tail(ignored)
	for _, topic := range []string{unheard, ignored} {
		_, err := as[backend.Requester](f).Request(f.Context(), topic, numbered(1)[0], 50*time.Millisecond)
		f.wantKind("an unanswered request", err, backend.NoMessage)
	}
}
