package ibmmq

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"qdesk/backend"
)

// ownManager stands for the queue manager's own name.
const ownManager = "{queue manager}"

// notSettings are the attributes that DISPLAY gives with a definition and that nobody chose, or that name the object.
var notSettings = []string{
	"queue", "topicstr", "dest", "curdepth", "ipprocs", "opprocs", "tpipe",
	"crdate", "crtime", "altdate", "alttime", "subid",
}

// Definitions asks for no status, which would show inherited values in place of those that were set.
func (a *administration) Definitions(
	ctx context.Context, kind backend.DefinedKind, wanted func(string) bool,
) ([]backend.Definition, error) {
	qualifier, define := "queue", defineQueue
	switch kind {
	case backend.QueueKind:
	case backend.TopicKind:
		qualifier, define = "topic", defineTopic
	case backend.SubscriptionKind:
		qualifier, define = "sub", defineSubscription
	}
	rows, err := a.list(ctx, "list the "+string(kind)+"s", display(qualifier, "*"))
	if gaveNothing(err) {
		return nil, err
	}
	own, _ := a.one(ctx, "the queue manager", display("qmgr", "")) // the settings name it too, unless by a group
	manager := cmp.Or(text(own, "qmname"), a.manager)
	var definitions []backend.Definition
	for _, row := range rows {
		row = withoutManager(row, manager)
		if definition, lasts := define(row); lasts && (kind == backend.TopicKind || wanted(definition.Queue)) {
			definition.System, definition.Settings = "ibmmq", settingsOf(row)
			definitions = append(definitions, definition)
		}
	}
	return definitions, err
}

func withoutManager(row backend.Fields, manager string) backend.Fields {
	row = slices.Clone(row)
	for i, field := range row {
		switch value := field.Value.String(); {
		case field.Name == "destqmgr" && cmp.Or(value, manager) == manager, field.Name == "rqmname" && value == manager:
			row[i].Value = backend.Text(ownManager)
		case field.Name == "sub": // JMS puts it into the name
			row[i].Value = backend.Text(strings.Replace(value, "JMS:"+manager+":", "JMS:"+ownManager+":", 1))
		}
	}
	return row
}

func settingsOf(row backend.Fields) backend.Fields {
	return slices.DeleteFunc(merge(notSettings, row), func(field backend.Field) bool {
		// Unless it was given, a subscription's correlation id is generated as any other: "AMQ " or "CSQ " comes first.
		value := field.Value.String()
		isGenerated := field.Name == "destcorl" &&
			(strings.HasPrefix(value, "414D5120") || strings.HasPrefix(value, "C3E2D840"))
		return value == "" || isGenerated
	})
}

func defineQueue(row backend.Fields) (_ backend.Definition, lasts bool) {
	name, backouts := text(row, "queue"), count(row, "bothresh")
	backouts.Known = backouts.N > 0
	definition := backend.Definition{Name: name, Queue: name}
	if typeOf(row) == localType {
		definition.Shared = backend.Fields{
			{Name: backend.MaxDepthSetting, Value: count(row, "maxdepth").Value()},
			{Name: backend.MaxMessageSizeSetting, Value: count(row, "maxmsgl").Value()},
			{Name: backend.DeadLetterQueueSetting, Value: optional(row, "boqname").Value()},
			{Name: backend.MaxReceivesSetting, Value: backouts.Value()},
		}
	}
	isTemporary := typeOf(row) == localType && text(row, "deftype") == "TEMPDYN"
	return definition, !isSystemName(name) && !isTemporary
}

func defineTopic(row backend.Fields) (_ backend.Definition, lasts bool) {
	topic := topicOf(text(row, "topicstr"), row, nil)
	return backend.Definition{Name: topic.Name}, !topic.System
}

func defineSubscription(row backend.Fields) (_ backend.Definition, lasts bool) {
	topic, endpoint := topicOf(text(row, "topicstr"), nil, nil), text(row, "dest")
	definition := backend.Definition{
		Shared: backend.Fields{{Name: backend.FilterSetting, Value: optional(row, "selector").Value()}},
	}
	switch manager := cmp.Or(text(row, "destqmgr"), ownManager); {
	case text(row, "destclas") == "MANAGED":
		endpoint = "{managed queue}"
	case manager != ownManager:
		endpoint += "@" + manager
	default:
		definition.Queue = endpoint
	}
	definition.Name = backend.SubscriptionName(topic.Name, endpoint)
	isSystem := topic.System || isSystemName(text(row, "sub")) || text(row, "subtype") == "PROXY"
	return definition, !isSystem && text(row, "durable") != "NO"
}
