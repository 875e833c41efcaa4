package backend

import "context"

// NotificationSender is a Publisher that also takes notifications, and tells how each one went.
type NotificationSender interface {
	SendNotification(ctx context.Context, topic string, notification Notification) Sent
}

// Publish publishes a message, and returns all that the system tells of the outcome.
func Publish(ctx context.Context, publisher Publisher, topic string, message Message) Sent {
	if sender, ok := publisher.(NotificationSender); ok {
		return sender.SendNotification(ctx, topic, Notification{Message: message})
	}
	id, err := publisher.Publish(ctx, topic, message)
	return Sent{ID: id, Err: err}
}
