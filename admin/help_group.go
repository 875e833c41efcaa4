package admin

// HelpGroup is the job under which a long list of commands shows one. Help lists the groups in this order.
type HelpGroup int

// The groups. The actions of a noun that has only a few need none.
const (
	Inspect HelpGroup = iota + 1
	Systems
	Repair
	Exchange
	HandOver
	Operate
	Administer
	SetUp
)

// Title is the group's heading.
func (g HelpGroup) Title() string {
	return [...]string{
		"Commands",
		Inspect:    "See what is going on",
		Systems:    "Work on a messaging system",
		Repair:     "Repair",
		Exchange:   "Send and receive",
		HandOver:   "Hand over",
		Operate:    "Run",
		Administer: "Administer",
		SetUp:      "Get started",
	}[g]
}
