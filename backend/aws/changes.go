package aws

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"qdesk/backend"
)

const maxPermissionActions = 7

var (
	labelOption   = backend.Option{Name: "permission-label", Help: "name of a permission for other accounts"}
	accountOption = backend.Option{
		Name: "permission-account", Type: backend.ListOption, Help: "an account id that gets the permission",
	}
	actionOption = backend.Option{Name: "permission-action", Type: backend.ListOption,
		Help: "an action that it allows, such as SendMessage or Publish"}
	revokeOption = backend.Option{
		Name: "remove-permission", Type: backend.ListOption, SetOnly: true, Help: "the label of a permission to remove",
	}
	untagOption = backend.Option{
		Name: "remove-tag", Type: backend.ListOption, SetOnly: true, Help: "the key of a tag to remove",
	}

	// sharedOptions are those of queues and topics that are no attribute.
	sharedOptions = []backend.Option{tagOption, untagOption, labelOption, accountOption, actionOption, revokeOption}

	labelPattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]{1,80}$`) })
	accountPattern = regexp.MustCompile(`^\d{12}$`)
	actionPattern  = regexp.MustCompile(`^([A-Za-z]+|\*)$`)
)

// permission lets other accounts use a queue or topic.
type permission struct {
	label             string
	accounts, actions []string
}

// changes are what the options ask of a queue or topic, checked before any of it is done.
type changes struct {
	set    attributes
	tags   map[string]string
	untag  []string
	grant  permission
	revoke []string
}

func (t optionTable) changes(name string, options backend.Options, creating bool) (wanted changes, err error) {
	wanted = changes{untag: options[untagOption.Name], revoke: options[revokeOption.Name]}
	if wanted.set, err = t.attributes(name, options, creating); err != nil {
		return wanted, err
	}
	if wanted.tags, err = tagsOf(options); err != nil {
		return wanted, err
	}
	wanted.grant, err = permissionOf(options)
	return wanted, err
}

// permissionOf returns the zero permission when none was given.
func permissionOf(options backend.Options) (permission, error) {
	label, labelled := options.Text(labelOption.Name)
	p := permission{label, commaSeparated(options[accountOption.Name]), commaSeparated(options[actionOption.Name])}
	switch {
	case !labelled && p.accounts == nil && p.actions == nil:
		return p, nil
	case !labelled || p.accounts == nil || p.actions == nil:
		return p, invalid("%s, %s and %s go together", labelOption.Name, accountOption.Name, actionOption.Name).
			WithHint("give all three, or none")
	case !labelPattern().MatchString(label):
		return p, invalid("%s is 1 to 80 letters, digits, hyphens and underscores, not %q", labelOption.Name, label)
	case len(p.actions) > maxPermissionActions:
		return p, invalid("a permission has at most %d actions, not %d", maxPermissionActions, len(p.actions))
	}
	if i := slices.IndexFunc(p.accounts, func(id string) bool { return !accountPattern.MatchString(id) }); i >= 0 {
		return p, invalid("%s is 12 digits, leading zeros included, not %q", accountOption.Name, p.accounts[i])
	}
	if i := slices.IndexFunc(p.actions, func(name string) bool { return !actionPattern.MatchString(name) }); i >= 0 {
		return p, invalid("%s is an action's name without its service, or *, not %q", actionOption.Name, p.actions[i])
	}
	return p, nil
}

func commaSeparated(values []string) []string {
	var items []string
	for _, value := range values {
		items = append(items, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
	}
	return items
}

// step is one request of a change that takes several.
type step struct {
	what string
	run  func(context.Context) error
}

func stepOf[In, Out, Option any](c *conn, verb, object string, call operation[In, Out, Option], in In) step {
	r := changing(verb, object)
	return step{r.what, func(ctx context.Context) error {
		_, err := do(ctx, c, r, call, in)
		return err
	}}
}

// grantOnce lets a step succeed when the permission is there already. AWS
// refuses a label twice, which would fail a repeated command or a retried request.
func grantOnce(add step, wanted permission, current func(context.Context) (string, attributes, error)) step {
	return step{add.what, func(ctx context.Context) error {
		err := add.run(ctx)
		if err != nil {
			if _, found, readErr := current(ctx); readErr == nil && grants(found["Policy"], wanted) {
				return nil
			}
		}
		return err
	}}
}

// runSteps stops at the first failure, and names what was done before it.
func runSteps(ctx context.Context, steps []step, done ...string) error {
	for _, next := range steps {
		err := next.run(ctx)
		if err != nil && len(done) > 0 {
			partly := backend.Describe(fmt.Errorf("%w (done before that: %s)", err, strings.Join(done, "; ")))
			if partly.Kind != backend.Unknown {
				partly.Kind = backend.Partial
			}
			return partly
		}
		if err != nil {
			return err
		}
		done = append(done, next.what)
	}
	return nil
}
