package ibmmq

import (
	"slices"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
)

// attribute is an option that sets one MQSC attribute.
type attribute struct {
	backend.Option
	key string
	// whenTrue and whenFalse are MQ's words for a BoolOption.
	whenTrue, whenFalse string
	// namesObject marks a value that is the name of a queue or queue manager.
	namesObject bool
	// types are the types of queue that have it; nil is all.
	types []string
}

var (
	queueTypes   = []string{localType, "alias", "remote", "model"}
	storingTypes = []string{localType, "model"}

	typeOption     = backend.Option{Name: "type", CreateOnly: true, Help: "local (the default), alias, remote or model"}
	maxDepthOption = backend.Option{
		Name: "max-depth", Type: backend.IntOption, Help: "most messages the queue holds before it refuses more",
	}
	inhibitPutOption = backend.Option{Name: "inhibit-put", Type: backend.BoolOption, Help: "refuse puts"}
	inhibitGetOption = backend.Option{Name: "inhibit-get", Type: backend.BoolOption, Help: "refuse gets and browses"}
	objectOption     = backend.Option{
		Name: "object", CreateOnly: true, Help: "name of the topic object; the default is the topic string",
	}

	description = attribute{
		key: "descr", Option: backend.Option{Name: "description", Help: "what it is for, in up to 64 bytes"},
	}
)

var queueAttributes = []attribute{
	description,
	{key: "maxdepth", types: storingTypes, Option: maxDepthOption},
	{key: "maxmsgl", types: storingTypes,
		Option: backend.Option{Name: "max-message-size", Type: backend.IntOption, Help: "largest message, in bytes"}},
	{key: "defpsist", whenTrue: "YES", whenFalse: "NO",
		Option: backend.Option{
			Name: "persistent", Type: backend.BoolOption, Help: "messages survive a restart unless their sender says otherwise",
		}},
	{key: "put", whenTrue: "DISABLED", whenFalse: "ENABLED", Option: inhibitPutOption},
	{
		key: "get", whenTrue: "DISABLED", whenFalse: "ENABLED", types: []string{localType, "alias", "model"},
		Option: inhibitGetOption,
	},
	{key: "usage", whenTrue: "XMITQ", whenFalse: "NORMAL", types: storingTypes,
		Option: backend.Option{Name: "transmission", Type: backend.BoolOption, Help: "it is a channel's transmission queue"}},
	{key: "boqname", namesObject: true, types: storingTypes,
		Option: backend.Option{
			Name: "backout-queue", Type: backend.QueueOption, Help: "where programs should put a message that keeps failing",
		}},
	{key: "bothresh", types: storingTypes,
		Option: backend.Option{
			Name: "backout-threshold", Type: backend.IntOption, Help: "backouts before a message belongs on the backout queue",
		}},
	{key: "target", namesObject: true, types: []string{"alias"},
		Option: backend.Option{Name: "target", Type: backend.QueueOption, Help: "alias: the queue that it stands for"}},
	{key: "rname", namesObject: true, types: []string{"remote"},
		Option: backend.Option{Name: "remote-queue", Help: "remote: the queue's name on the other queue manager"}},
	{key: "rqmname", namesObject: true, types: []string{"remote"},
		Option: backend.Option{Name: "remote-queue-manager", Help: "remote: the other queue manager"}},
	{key: "xmitq", namesObject: true, types: []string{"remote"},
		Option: backend.Option{
			Name: "transmission-queue", Type: backend.QueueOption, Help: "remote: the queue that carries its messages",
		}},
}

var topicAttributes = []attribute{description}

func optionsOf(own backend.Option, attributes []attribute) []backend.Option {
	options := []backend.Option{own}
	for _, attribute := range attributes {
		options = append(options, attribute.Option)
	}
	return options
}

func queueParams(queueType string, options backend.Options) ([]mqsc.Param, error) {
	if !slices.Contains(queueTypes, queueType) {
		return nil, backend.Errorf(backend.Invalid, "the type of queue must be one of %s, not %q",
			strings.Join(queueTypes, ", "), queueType)
	}
	return paramsOf(queueAttributes, queueType, options)
}

func paramsOf(attributes []attribute, objectType string, options backend.Options) ([]mqsc.Param, error) {
	var params []mqsc.Param
	for _, attribute := range attributes {
		value, given := options.Text(attribute.Name)
		if !given {
			continue
		}
		param := mqsc.Param{Key: attribute.key, Value: value}
		switch {
		case attribute.types != nil && !slices.Contains(attribute.types, objectType):
			return nil, backend.Errorf(backend.Invalid, "--%s is for queues of type %s, and this one is %s",
				attribute.Name, strings.Join(attribute.types, " or "), objectType)
		case attribute.namesObject && value != "":
			if err := mqsc.CheckName("object", value); err != nil {
				return nil, err
			}
		case attribute.Type == backend.IntOption:
			param.Kind = mqsc.Number
		case attribute.Type == backend.BoolOption && value == "true":
			param.Kind, param.Value = mqsc.Word, attribute.whenTrue
		case attribute.Type == backend.BoolOption:
			param.Kind, param.Value = mqsc.Word, attribute.whenFalse
		}
		params = append(params, param)
	}
	return params, nil
}

func hasValues(definition backend.Fields, params []mqsc.Param) bool {
	return !slices.ContainsFunc(params, func(p mqsc.Param) bool {
		return text(definition, p.Key) != strings.TrimRight(p.Value, " ")
	})
}

// InhibitOptions implements [backend.Inhibitor].
func (*administration) InhibitOptions(put, get *bool) backend.Options {
	options := backend.Options{}
	for name, inhibit := range map[string]*bool{inhibitPutOption.Name: put, inhibitGetOption.Name: get} {
		if inhibit != nil {
			options[name] = []string{strconv.FormatBool(*inhibit)}
		}
	}
	return options
}
