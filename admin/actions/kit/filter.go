package kit

import (
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/messages/search"
	"qdesk/messages/triage"
)

// The parameters that choose messages by what they hold.
var (
	GrepParam = admin.Param{
		Name: "grep", Role: admin.Search, Type: admin.Content,
		Help: "only messages whose body or attributes match this regular expression",
	}
	JQParam = admin.Param{
		Name: "jq", Role: admin.Search, Type: admin.Content,
		Help: "only messages for whose decoded body this jq expression is true",
	}
	CauseParam = admin.Param{
		Name: "cause", Role: admin.Search, Type: admin.Content, Advanced: true,
		Help: "only messages of this cause, as queue triage prints it",
	}
	ByParam = admin.Param{
		Name: "by", Role: admin.Search, Type: admin.Content, Advanced: true,
		Help: "a jq expression that gives the failure's text, from which causes are made",
	}

	FilterParams = []admin.Param{GrepParam, JQParam, CauseParam, ByParam}
)

// Filter is what a call's FilterParams choose. It is safe for concurrent use.
type Filter struct {
	// By may be nil.
	By     *search.Field
	Misses *search.Misses

	query *search.Query
	cause *triage.Chooser
}

// NewFilter reads the parameters.
func NewFilter(args admin.Args) (f *Filter, err error) {
	f = &Filter{Misses: &search.Misses{}}
	if by := args.Text(ByParam.Name); by != "" {
		if f.By, err = search.CompileField(by); err != nil {
			return f, err
		}
	}
	if cause := strings.TrimSpace(args.Text(CauseParam.Name)); cause != "" {
		f.cause = triage.Choose(cause, f.By)
	}
	f.query, err = search.Compile(args.Text(GrepParam.Name), args.Text(JQParam.Name))
	return f, err
}

// ChoosesAll reports whether there is no filter.
func (f *Filter) ChoosesAll() bool { return f.query == nil && f.cause == nil }

// Test has the errors of [search.Query.Test].
func (f *Filter) Test(body *content.Content) (bool, error) {
	if f.cause != nil {
		if has, err := f.cause.Has(body, f.Misses); !has {
			return false, err
		}
	}
	return f.query.Test(body, f.Misses)
}

// RefuseEmptyFilter keeps a script's variable that was never set, or a forgotten --cause, from
// widening a removal to every message.
func RefuseEmptyFilter(args admin.Args) error {
	for _, param := range FilterParams {
		text := args.Text(param.Name)
		if param.Name != GrepParam.Name { // a space is a pattern
			text = strings.TrimSpace(text)
		}
		if args.Has(param.Name) && text == "" {
			return backend.Errorf(backend.Invalid, "%s is empty, so it would choose every message", param.Display())
		}
	}
	if args.Has(ByParam.Name) && !args.Has(CauseParam.Name) {
		return backend.Errorf(backend.Invalid, "--by chooses nothing without --cause")
	}
	return nil
}

// FilterWords are the filter as it was given, for a plan.
func FilterWords(args admin.Args) string {
	var words []string
	for _, param := range FilterParams {
		if text := args.Text(param.Name); text != "" {
			words = append(words, param.Display(), text)
		}
	}
	return admin.JoinWords(words)
}
