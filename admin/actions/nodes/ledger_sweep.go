package nodes

import (
	"context"
	"fmt"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/nodes/certified"
)

// ledgerSwept is the result of a sweep.
type ledgerSwept struct {
	Node     string   `json:"node"`
	Summary  string   `json:"summary"`
	Subjects []string `json:"subjects"`
}

func planLedgerSweep(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	name, command := call.Args.Text("node"), certified.Sweep(call.Args.Text("pattern"), call.Args.Duration("idle"))
	client, err := call.Core.Nodes(ctx, call.Caller)
	if err != nil {
		return admin.Plan{}, err
	}
	effect, err := client.Preview(ctx, name, command)
	if err != nil {
		return admin.Plan{}, err
	}
	plan := explainSweep(name, effect.Swept)
	command.Only = &certified.Swept{Subjects: effect.Swept.Subjects}
	plan.Run = func(ctx context.Context) (err error) {
		if effect.Changes {
			if effect, err = client.Apply(ctx, name, command); err != nil {
				return err
			}
		}
		result := ledgerSwept{Node: name, Subjects: []string{}}
		for _, spent := range effect.Swept.Subjects {
			result.Subjects = append(result.Subjects, spent.Subject)
		}
		result.Summary = "forgot " + admin.Plural(len(result.Subjects), "spent subject")
		if kept := len(command.Only.Subjects) - len(result.Subjects); kept > 0 {
			result.Summary += fmt.Sprintf("; left %d that changed meanwhile", kept)
		}
		call.Report(result.Summary, backend.Field{Name: "subjects", Value: backend.Int(int64(len(result.Subjects)))})
		return call.Show(admin.Object(result))
	}
	return plan, nil
}

func explainSweep(name string, swept certified.Swept) admin.Plan {
	plan := admin.Plan{Targets: nodeTarget(name, backend.Write), Node: name, Effect: "change nothing: no subject to sweep"}
	if len(swept.Subjects) > 0 {
		plan.Targets = nodeTarget(name, backend.Destroy)
		plan.Effect = fmt.Sprintf("forget %s of %s: no message is lost",
			admin.Plural(len(swept.Subjects), "spent subject"), name)
		plan.Warnings = []string{"the numbering of each restarts at 1"}
	}
	for _, spent := range swept.Subjects {
		plan.Preview = append(plan.Preview, fmt.Sprintf("%s (last sent %d)", spent.Subject, spent.SeqnoLastSent))
	}
	if swept.More > 0 {
		plan.Warnings = append(plan.Warnings,
			fmt.Sprintf("one sweep takes %d subjects: sweep again for %d more", certified.MaxSwept, swept.More))
	}
	if swept.Promised > 0 {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf(
			"leaving %s with an agreement that would not come back; remove-send-state forgets such a subject",
			admin.Plural(swept.Promised, "subject")))
	}
	return plan
}
