package ibmmq

import (
	"cmp"
	"context"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
)

const localType = "local"

// ListQueues asks once for all definitions and once for all status.
func (a *administration) ListQueues(ctx context.Context) ([]backend.Queue, error) {
	definitions, err := a.list(ctx, "list the queues", display("queue", "*"))
	if gaveNothing(err) {
		return nil, err
	}
	statuses, statusErr := a.list(ctx, "read the status of the queues", display("qstatus", "*"))
	statusOf, deadQueue := groupBy(statuses, "queue"), a.deadLetterQueue(ctx)
	queues := make([]backend.Queue, len(definitions))
	for i, definition := range definitions {
		queues[i] = queueOf(definition, first(statusOf[text(definition, "queue")]), deadQueue)
	}
	return queues, partial(err, statusErr)
}

// typeOf turns QLOCAL into local, and so on.
func typeOf(definition backend.Fields) string {
	return strings.TrimPrefix(strings.ToLower(text(definition, "type")), "q")
}

func queueOf(definition, status backend.Fields, deadQueue string) backend.Queue {
	name, all := text(definition, "queue"), merge([]string{"queue", "type"}, status, definition)
	queue := backend.Queue{
		Name: name, Type: backend.OptionalText(typeOf(definition)), ListsUse: true,
		Depth: count(all, "curdepth"), MaxDepth: count(all, "maxdepth"), MaxMessageSize: count(all, "maxmsgl"),
		Readers: count(all, "ipprocs"), Writers: count(all, "opprocs"), OldestSeconds: count(all, "msgage"),
		// The dead-letter queue is the first that an operator wants to see, whatever its name.
		System: isSystemName(name) && name != deadQueue,
	}
	queue.Signs = signsOf(all)
	var inhibited []string
	for _, side := range []string{"put", "get"} {
		if text(all, side) == "DISABLED" {
			inhibited = append(inhibited, side)
		}
	}
	queue.Inhibited = backend.OptionalText(strings.Join(inhibited, ", "))
	if name == deadQueue {
		queue.Details.Add(backend.HoldsDeadLettersDetail, backend.Bool(true))
	}
	queue.Details = append(queue.Details, all...)
	return queue
}

// CreateQueue never replaces a queue.
func (a *administration) CreateQueue(ctx context.Context, name string, options backend.Options) (backend.Queue, error) {
	given, _ := options.Text(typeOption.Name)
	queueType := cmp.Or(strings.ToLower(given), localType)
	params, err := queueParams(queueType, options)
	if err != nil {
		return backend.Queue{}, err
	}
	existing, err := a.queueDefinition(ctx, name)
	switch {
	case backend.KindOf(err) == backend.NotFound:
		_, err = a.run(ctx, "define the queue "+name, mqsc.Command{
			Verb: "define", Qualifier: "q" + queueType, Name: name, Params: params,
		})
	case err == nil && (typeOf(existing) != queueType || !hasValues(existing, params)):
		err = backend.Errorf(backend.Invalid, "the %s queue %s exists already, with other settings", typeOf(existing), name).
			WithHint("qdesk queue set changes it")
	}
	if err != nil {
		return backend.Queue{}, err
	}
	return backend.ChangedQueue(ctx, name, a.InquireQueue), nil
}

// SetQueue alters a queue of any type.
func (a *administration) SetQueue(ctx context.Context, name string, options backend.Options) (backend.Queue, error) {
	definition, err := a.queueDefinition(ctx, name)
	if err != nil {
		return backend.Queue{}, err
	}
	params, err := queueParams(typeOf(definition), options)
	if err == nil {
		_, err = a.run(ctx, "alter the queue "+name, mqsc.Command{
			Verb: "alter", Qualifier: "q" + typeOf(definition), Name: name, Params: params,
		})
	}
	if err != nil {
		return backend.Queue{}, err
	}
	return backend.ChangedQueue(ctx, name, a.InquireQueue), nil
}

// SetQueueCost warns of what programs will notice. No change of an attribute removes a message.
func (*administration) SetQueueCost(current backend.Queue, options backend.Options) backend.Cost {
	var warnings []string
	if limit, given := options.Int(maxDepthOption.Name); given && current.Depth.Known && limit <= current.Depth.N {
		warnings = append(warnings, "The queue will be full: its messages stay, and puts fail with 2053.")
	}
	if inhibit, _ := options.Bool(inhibitPutOption.Name); inhibit {
		warnings = append(warnings,
			"Puts will fail with 2051, and channels may send their messages to the dead-letter queue.")
	}
	if inhibit, _ := options.Bool(inhibitGetOption.Name); inhibit {
		warnings = append(warnings, "Gets and browses will fail with 2016.")
	}
	return backend.Cost{Danger: backend.Write, Warning: strings.Join(warnings, " ")}
}

// DeleteQueue deletes a local queue with its messages. Of any other type it deletes only the definition.
func (a *administration) DeleteQueue(ctx context.Context, name string) error {
	definition, err := a.queueDefinition(ctx, name)
	if err != nil {
		return err
	}
	command := mqsc.Command{Verb: "delete", Qualifier: "q" + typeOf(definition), Name: name}
	if typeOf(definition) == localType {
		command.Params = []mqsc.Param{{Key: "purge", Kind: mqsc.Flag}}
	}
	_, err = a.run(ctx, "delete the queue "+name, command)
	return err
}

// PurgeQueue never follows an alias to its target.
func (a *administration) PurgeQueue(ctx context.Context, name string) error {
	if err := a.needLocal(ctx, name); err != nil {
		return err
	}
	_, err := a.run(ctx, "clear the queue "+name, mqsc.Command{Verb: "clear", Qualifier: "qlocal", Name: name})
	return err
}

func (a *administration) needLocal(ctx context.Context, name string) error {
	definition, err := a.queueDefinition(ctx, name)
	if err != nil || typeOf(definition) == localType {
		return err
	}
	return backend.Errorf(backend.Invalid, "%s is of type %s, and holds no messages itself", name, typeOf(definition)).
		WithHint("name a local queue; qdesk queue inquire %s shows where this one leads", name)
}

// QueueHandles lists who has a local queue open.
func (a *administration) QueueHandles(ctx context.Context, name string) ([]backend.QueueHandle, error) {
	if err := a.needLocal(ctx, name); err != nil {
		return nil, err
	}
	rows, err := a.list(ctx, "list the handles of "+name,
		display("qstatus", name, mqsc.Param{Key: "type", Kind: mqsc.Word, Value: "HANDLE"}))
	var handles []backend.QueueHandle
	for _, row := range rows {
		// A queue that nobody has open may still give a row, with only its name.
		if details := merge([]string{"queue", "type"}, row); len(details) > 0 {
			handles = append(handles, backend.QueueHandle{
				Application: text(row, "appltag"), User: optional(row, "userid"), PID: count(row, "pid"), Access: accessOf(row),
				Channel: optional(row, "channel"), Connection: optional(row, "conname"), Details: details,
			})
		}
	}
	return handles, err
}

func accessOf(handle backend.Fields) string {
	var access []string
	if input := text(handle, "input"); input != "" && input != "NO" {
		access = append(access, "input ("+strings.ToLower(input)+")")
	}
	for _, key := range []string{"output", "browse", "inquire", "set"} {
		if text(handle, key) == "YES" {
			access = append(access, key)
		}
	}
	return strings.Join(access, ", ")
}
