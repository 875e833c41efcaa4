package kit

import (
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
)

// OptionSet is the options of queues, or of topics, for each type of context.
type OptionSet struct {
	Drivers []backend.Driver
	Of      func(backend.Driver) []backend.Option
}

var optionTypes = map[backend.OptionType]admin.ParamType{
	backend.IntOption: admin.Int, backend.BoolOption: admin.Bool, backend.DurationOption: admin.Duration,
	backend.QueueOption: admin.QueueName,
}

// Params are the options of all types together, since flags are fixed before the context is known.
func (s OptionSet) Params(creating bool) []admin.Param {
	var params []admin.Param
	for _, driver := range s.Drivers {
		for _, option := range s.Of(driver) {
			listed := slices.ContainsFunc(params, func(p admin.Param) bool { return p.Name == option.Name })
			if listed || (option.CreateOnly && !creating) || (option.SetOnly && creating) {
				continue
			}
			param := admin.Param{
				Name: option.Name, Type: optionTypes[option.Type], Repeated: option.Type == backend.ListOption,
				Help: option.Help, Advanced: creating, Systems: s.typesWith(option.Name),
			}
			if param.Type == admin.Bool {
				param.Off = "turns that off"
			}
			params = append(params, param)
		}
	}
	return params
}

func (s OptionSet) typesWith(name string) []string {
	return backend.TypesWhere(s.Drivers, func(driver backend.Driver) bool {
		return slices.ContainsFunc(s.Of(driver), func(o backend.Option) bool { return o.Name == name })
	})
}

// Given returns the options among a call's arguments, and them in words.
func (s OptionSet) Given(call *admin.Call) (backend.Options, string) {
	options := backend.Options{}
	var words []string
	for _, param := range call.Action.Params {
		if values := call.Args[param.Name]; len(values) > 0 && len(s.typesWith(param.Name)) > 0 {
			options[param.Name] = values
			words = append(words, param.Name+" "+strings.Join(values, " "))
		}
	}
	return options, strings.Join(words, ", ")
}
