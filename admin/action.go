package admin

import (
	"context"
	"slices"
	"strings"

	"qdesk/backend"
)

// ObjectKind is a kind of row that the console can select.
type ObjectKind string

// The kinds of object.
const (
	OnQueue        ObjectKind = "queue"
	OnMessage      ObjectKind = "message"
	OnTopic        ObjectKind = "topic"
	OnSubscription ObjectKind = "subscription"
	OnChannel      ObjectKind = "channel"
	OnNode         ObjectKind = "node"
	OnSubject      ObjectKind = "subject"
	OnListener     ObjectKind = "listener"
	OnTrash        ObjectKind = "trash"
	OnJob          ObjectKind = "job"
	OnFinding      ObjectKind = "finding"
	OnMuted        ObjectKind = "muted finding"
	OnLog          ObjectKind = "log"
)

// Action is one thing an operator can do. Its command, flags, key, form and
// help all come from this value.
type Action struct {
	// Command is the words that run it, such as "queue put".
	Command string
	// Group is the job that help lists it under.
	Group HelpGroup
	// Aliases replace the last word, and also stand alone.
	Aliases []string
	// Label is the word or two beside its key.
	Label   string
	Summary string
	// Help adds to the summary in --help.
	Help string
	// Examples are command lines, without the program's name.
	Examples []string
	Params   []Param

	// Key runs the action in the console, on a selected object of a kind in On.
	Key string
	On  []ObjectKind
	// Creates marks an action that needs no selected row, only a list of that kind.
	Creates bool
	// Look marks an action that shows what a row holds and takes nothing away, even where looking is a receive.
	// Its key asks no questions. The messages that any other change shows may be their only copy.
	Look bool
	// Triages marks a look whose messages the console shows as their causes.
	Triages bool
	// Follows marks a look whose screen opens as soon as it listens, long before it may have a message.
	Follows bool
	// Bulk actions run on each marked row. They need only its name, and show no messages.
	Bulk bool
	// Common actions keep their hints on a small screen.
	Common bool
	// Global actions cover every context, or belong to none, whatever row is selected.
	Global bool
	// Screen is a word at the console's prompt that runs it with no arguments, and ScreenHelp what that shows.
	Screen, ScreenHelp string

	// Streams marks an action that runs until it is stopped or its input ends,
	// so that no default time-out applies to it.
	Streams bool
	// Hosts marks an action that runs nodes in this process. It is waited for however long it takes
	// to stop, since that is when they save their backlogs.
	Hosts bool
	// Verbatim marks an action whose one argument is, at the console's prompt, the rest of the line with its quotes.
	Verbatim bool
	// Measures marks an action that can give its result in Prometheus's format.
	Measures bool
	// Connects marks an action that uses its context's system, so that a front end first asks for any
	// code that the login needs.
	Connects bool
	// LocalOnly actions are refused to remote callers.
	LocalOnly bool

	// Available returns why the action cannot run on the given object, or nil.
	// It is asked while drawing, so it answers from what is already known.
	Available func(core *Core, context string, args Args) error
	// Plan looks, changes nothing, and says what running would do.
	Plan func(ctx context.Context, call *Call) (Plan, error)
}

// ParamFor returns the parameter that has a role.
func (a *Action) ParamFor(role ParamRole) (Param, bool) {
	i := slices.IndexFunc(a.Params, func(p Param) bool { return p.Role == role })
	if i < 0 {
		return Param{}, false
	}
	return a.Params[i], true
}

// Takes reports whether a parameter has that role.
func (a *Action) Takes(role ParamRole) bool {
	_, has := a.ParamFor(role)
	return has
}

// Name is the action's name in the activity log: the vendor's word if there is one.
func (a *Action) Name() string {
	if len(a.Aliases) > 0 {
		return a.Aliases[0]
	}
	return strings.ReplaceAll(a.Command, " ", ".")
}

// Table is the list of all actions.
type Table []*Action

// Find returns the action that the first words name, and the words left over.
func (t Table) Find(words []string) (action *Action, rest []string) {
	for _, candidate := range t {
		for _, spelling := range candidate.spellings() {
			matches := len(words) >= len(spelling) && slices.EqualFunc(words[:len(spelling)], spelling, strings.EqualFold)
			if matches && (action == nil || len(words)-len(spelling) < len(rest)) {
				action, rest = candidate, words[len(spelling):]
			}
		}
	}
	return action, rest
}

func (a *Action) spellings() [][]string {
	words := strings.Fields(a.Command)
	spellings := [][]string{words}
	for _, alias := range a.Aliases {
		spellings = append(spellings, []string{alias}, append(slices.Clone(words[:len(words)-1]), alias))
	}
	return spellings
}

// Connecting returns the table with Connects set on every action. It changes none in place.
func (t Table) Connecting() Table {
	t = slices.Clone(t)
	for i, action := range t {
		t[i] = new(*action)
		t[i].Connects = true
	}
	return t
}

// On returns the actions that apply to a kind of object.
func (t Table) On(kind ObjectKind) Table {
	return slices.DeleteFunc(slices.Clone(t), func(a *Action) bool { return !slices.Contains(a.On, kind) })
}

// Target is one object that a plan touches.
type Target struct {
	Context string         `json:"context"`
	Object  string         `json:"object"`
	Danger  backend.Danger `json:"danger"`
	// Unlisted marks a system that is reached without the settings. Context only labels it.
	Unlisted bool `json:"-"`
}

// Plan is what an action would do with its arguments. The guard, the dialog,
// --dry-run and the audit record all use it. It holds no bodies or secrets.
type Plan struct {
	Targets []Target
	// Effect is one sentence, with exact counts where they are known.
	Effect   string
	Warnings []string
	// Steps are the commands of a script, one a line.
	Steps []string
	// Messages is how many the action would take or send, where a look has told.
	Messages backend.Count
	// Filter is the flags that choose them, and Preview is lines for the operator to read before
	// agreeing, such as a diff. These two alone may hold content, so they are never audited or logged.
	Filter  string
	Preview []string
	// HoldsSecret says that an argument has a password in it, so that a dry run does not repeat the command.
	HoldsSecret bool
	// Undo says how to take the action back; empty means that nothing can.
	Undo string
	// Ask wants consent even though nothing is destroyed. The warnings say to what.
	Ask bool
	// TypeToConfirm is a name that the operator types instead of answering yes.
	TypeToConfirm string
	// Instead is a better command for this case, as words, if there is one.
	Instead []string
	// Inspect is the command, as words, that lists just the messages that would go.
	Inspect []string
	// Node is the node that the action's log entries belong to.
	Node string
	// Logged puts a read into the activity log, as every change is.
	Logged bool
	// Audited marks a change to qdesk's own state, which is recorded though it puts no target in danger.
	Audited bool
	// Source is what a transfer reads. It marks a plan that can run as a job,
	// with nobody watching: all that it shows is its counts.
	Source *Target

	Run func(ctx context.Context) error
	// Removed, if set, gives the ids of the chosen messages that Run has taken off their queue.
	Removed func() []string
	// Rest, if set, gives the value of the [After] parameter that goes on where Run's list stopped, or
	// "" if that was whole.
	Rest func() string
	// Rehearse, if set, is what --dry-run shows in place of the plan. It changes nothing.
	Rehearse func(ctx context.Context) error
}

// Danger is the greatest danger to any target.
func (p Plan) Danger() backend.Danger {
	danger := backend.Read
	for _, target := range p.Targets {
		danger = max(danger, target.Danger)
	}
	return danger
}

// Contexts are those of the targets.
func (p Plan) Contexts() []string {
	contexts := make([]string, len(p.Targets))
	for i, target := range p.Targets {
		contexts[i] = target.Context
	}
	return contexts
}

// NeedsConfirmation reports whether the operator must agree first.
func (p Plan) NeedsConfirmation() bool { return p.Ask || p.Danger() == backend.Destroy }
