package backend

// PublishChecker is a Publisher that can tell beforehand what it would refuse.
type PublishChecker interface {
	// CheckPublish does no I/O.
	CheckPublish(topic string, message Message) error
}
