package backend

import (
	"context"
	"regexp"
)

// Manager is the state of a queue manager.
type Manager struct {
	Name string `json:"name"`
	// Context is filled in by the core.
	Context         string       `json:"context"`
	Status          OptionalText `json:"status"`
	Connections     Count        `json:"connections"`
	DeadLetterQueue OptionalText `json:"dead_letter_queue"`
	Details         Fields       `json:"details"`
}

// ManagerInquirer is a system whose queues belong to a queue manager.
type ManagerInquirer interface {
	// InquireManager may return what it has together with a Partial error.
	InquireManager(ctx context.Context) (Manager, error)
}

// SecretKeyword matches the keywords of a typed command whose values are passwords or keys.
var SecretKeyword = regexp.MustCompile(`(?i)password|pwd|passphrase|sslcryp|initkey`)

// TypedCommand is one command in a system's own language, read but not yet run.
type TypedCommand struct {
	// Line is where it starts in its script.
	Line int
	// Shown is the command without its passwords.
	Shown string
	// Object is what the command is aimed at.
	Object string
	Danger Danger
	// Run returns what the system printed, without passwords, even with an error.
	Run func(ctx context.Context) (lines []string, err error)
}

// Script is commands in the order that they are to run.
type Script struct {
	Commands []TypedCommand
	// Unread is the first line that holds more after the script has said that it ends, or 0.
	Unread int
}

// Interpreter is a system with a command language of its own.
type Interpreter interface {
	// ReadScript does no I/O. It refuses the whole text if any command cannot be read.
	ReadScript(text string) (Script, error)
}
