package queues

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/messages/content"
	"qdesk/messages/trash"
)

var onTrash = []admin.ObjectKind{admin.OnTrash}

// TrashLayout keeps, on a narrow screen, what tells one entry from another.
var TrashLayout = admin.Layout[trash.Entry]{
	{Title: "ID", Priority: 2, Cell: func(e trash.Entry) string { return e.ID }},
	{Title: "TIME", Cell: func(e trash.Entry) string { return kit.TimeCell(e.Time) }},
	{Title: "CONTEXT", Cell: func(e trash.Entry) string { return e.Context }},
	{Title: "FROM", Pinned: true, Cell: trash.Entry.Place},
	{Title: "ACTION", Priority: 1, Cell: func(e trash.Entry) string { return e.Action }},
	{Title: "USER", Priority: 3, Cell: func(e trash.Entry) string { return e.User }},
	{Title: "MESSAGES", Cell: func(e trash.Entry) string { return strconv.FormatInt(e.Messages, 10) }},
	{Title: "RESTORED", Cell: restoredCell},
}

func restoredCell(entry trash.Entry) string {
	switch {
	case entry.Restored == nil:
		return ""
	case entry.Restored.Complete:
		return "to " + entry.Restored.To
	}
	return "in part to " + entry.Restored.To
}

// TrashActions returns the actions on the trash.
func TrashActions() admin.Table {
	return admin.Table{{
		Command: "trash list", Label: "messages", Key: "enter", On: onTrash, Look: true, Global: true,
		Screen: "trash", ScreenHelp: "Show what qdesk has removed, to restore it",
		Summary:  "List what qdesk has removed, or the messages of one entry",
		Examples: []string{"trash list", "trash list -c prod", "trash list 20260314-091409-7c1e -o json"},
		Params: []admin.Param{
			{Name: "id", Role: admin.RowID, Positional: true, Help: "show the messages of this entry"},
			{
				Name: "limit", Role: admin.Limit, Type: admin.Int, Default: "100", Min: 1, Max: 100_000,
				Help: "the most messages to show",
			},
			admin.AsParam, admin.DecodeParam,
		},
		Plan: planTrashList,
	}, trashRestore}
}

func planTrashList(_ context.Context, call *admin.Call) (admin.Plan, error) {
	if call.Args.Has("id") {
		entry, err := call.Core.TrashEntry(call.Caller, call.Args.Text("id"))
		call.Reader.Place = content.Place{Context: entry.Context, Queue: string(entry.Queue)}
		// The entry's context may have left the settings since, so it is not a target.
		return admin.Plan{
			Effect: "show the trash entry " + entry.ID,
			Run:    func(context.Context) error { return showTrashed(call, entry) },
		}, err
	}
	return admin.Plan{Effect: "list the trash", Run: func(context.Context) error {
		entries, err := call.Core.TrashEntries(call.Caller)
		entries = slices.DeleteFunc(entries, func(e trash.Entry) bool {
			return !call.AllContexts && e.Context != call.Context
		})
		return kit.ShowDespitePartial(call, TrashLayout.List(entries), err)
	}}, nil
}

func showTrashed(call *admin.Call, entry trash.Entry) error {
	if limit := int64(call.Args.Int("limit")); entry.Messages > limit {
		call.Notef("these are the first %d of %d", limit, entry.Messages)
		entry.Messages = limit
	}
	list := kit.MessageList{Call: call, Layout: kit.MessageLayout(call)}
	for message, err := range call.Core.Trash().Messages(entry) {
		if err = cmp.Or(err, list.ShowPart(), list.CheckRoom()); err != nil {
			return err
		}
		list.Add(message)
	}
	return list.ShowRest()
}
