package awstest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
)

const maxBatch = 10

// sqsRequest is a request in SQS's JSON protocol.
type sqsRequest struct {
	name string
	body []byte
}

// object is a JSON object in a reply.
type object map[string]any

type sqsOperation func(s *Server, c call, body []byte) (any, error)

var sqsOperations = map[string]sqsOperation{
	"CreateQueue":                  onAccount((*Server).createQueue),
	"GetQueueUrl":                  onAccount((*Server).getQueueURL),
	"ListQueues":                   onAccount((*Server).listQueues),
	"DeleteQueue":                  onQueue((*queue).delete),
	"PurgeQueue":                   onQueue((*queue).purge),
	"GetQueueAttributes":           onQueue((*queue).getAttributes),
	"SetQueueAttributes":           onQueue((*queue).setAttributes),
	"TagQueue":                     onQueue((*queue).retag),
	"UntagQueue":                   onQueue((*queue).retag),
	"ListQueueTags":                onQueue((*queue).listTags),
	"SendMessage":                  onQueue((*queue).send),
	"SendMessageBatch":             onQueue((*queue).sendBatch),
	"ReceiveMessage":               onQueue((*queue).receive),
	"DeleteMessageBatch":           onQueue(batchOf((*queue).deleteMessage)),
	"ChangeMessageVisibilityBatch": onQueue(batchOf((*queue).changeVisibility)),
	"ListDeadLetterSourceQueues":   onQueue((*queue).listSources),
	"StartMessageMoveTask":         onAccount((*Server).startMoveTask),
	"ListMessageMoveTasks":         onAccount((*Server).listMoveTasks),
	"CancelMessageMoveTask":        onAccount((*Server).cancelMoveTask),
}

func onAccount[In any](do func(*Server, In) (object, error)) sqsOperation {
	return func(s *Server, _ call, body []byte) (any, error) {
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			return nil, refuse("SerializationException", "%v", err)
		}
		return do(s, in)
	}
}

// queueInput is embedded in the input of every operation on a queue.
type queueInput struct{ QueueURL string }

func (in queueInput) url() string { return in.QueueURL }

func onQueue[In interface{ url() string }](do func(*queue, call, In) (object, error)) sqsOperation {
	return func(s *Server, c call, body []byte) (any, error) {
		return onAccount(func(s *Server, in In) (object, error) {
			_, name, _ := strings.Cut(in.url(), "/"+Account+"/") // SQS ignores the URL's host
			q, err := s.queueNamed(name)
			if err != nil {
				return nil, err
			}
			return do(q, c, in)
		})(s, c, body)
	}
}

func (r sqsRequest) op() string { return r.name }

func (r sqsRequest) run(s *Server, c call) (any, error) {
	operation, known := sqsOperations[r.name]
	if !known {
		return nil, unknownAction(r.name)
	}
	return operation(s, c, r.body)
}

func (sqsRequest) write(w http.ResponseWriter, reply any) { writeJSON(w, http.StatusOK, reply) }

const legacyPrefix = "AWS.SimpleQueueService."

// legacyCodes are those of SQS's older protocol, which it still sends in a header.
var legacyCodes = map[string]string{
	"QueueDoesNotExist":            legacyPrefix + "NonExistentQueue",
	"QueueNameExists":              "QueueAlreadyExists",
	"QueueDeletedRecently":         legacyPrefix + "QueueDeletedRecently",
	"PurgeQueueInProgress":         legacyPrefix + "PurgeQueueInProgress",
	"MessageNotInflight":           legacyPrefix + "MessageNotInflight",
	"BatchRequestTooLong":          legacyPrefix + "BatchRequestTooLong",
	"TooManyEntriesInBatchRequest": legacyPrefix + "TooManyEntriesInBatchRequest",
	"EmptyBatchRequest":            legacyPrefix + "EmptyBatchRequest",
	"BatchEntryIdsNotDistinct":     legacyPrefix + "BatchEntryIdsNotDistinct",
	"InvalidBatchEntryId":          legacyPrefix + "InvalidBatchEntryId",
	"UnsupportedOperation":         legacyPrefix + "UnsupportedOperation",
}

func (sqsRequest) writeError(w http.ResponseWriter, err *apiError) {
	w.Header().Set("X-Amzn-Query-Error", cmp.Or(legacyCodes[err.code], err.code)+";"+err.party())
	writeJSON(w, err.status, object{"__type": "com.amazonaws.sqs#" + err.code, "message": err.message})
}

func writeJSON(w http.ResponseWriter, status int, reply any) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // fails only when the client has gone
}

// entryInput is embedded in an input that can also be an entry of a batch.
type entryInput struct {
	queueInput
	ID string
}

func (in entryInput) id() string { return in.ID }

type entry interface{ id() string }

type batchInput[E entry] struct {
	queueInput
	Entries []E
}

// label is the form of a batch entry's id.
var label = regexp.MustCompile(`^[\w-]{1,80}$`)

func checkBatch[E entry](entries []E) error {
	if len(entries) == 0 {
		return refuse("EmptyBatchRequest", "The batch has no entries.")
	}
	if len(entries) > maxBatch {
		return refuse("TooManyEntriesInBatchRequest", "A batch takes %d entries, and this has %d.", maxBatch, len(entries))
	}
	seen := map[string]bool{}
	for _, e := range entries {
		if !label.MatchString(e.id()) {
			return refuse("InvalidBatchEntryId", "The entry id %q is invalid.", e.id())
		}
		if seen[e.id()] {
			return refuse("BatchEntryIdsNotDistinct", "The entry id %q is repeated.", e.id())
		}
		seen[e.id()] = true
	}
	return nil
}

// batchOf does each entry. The call succeeds even when they all fail.
func batchOf[E entry](do func(*queue, call, E) (object, error)) func(*queue, call, batchInput[E]) (object, error) {
	return func(q *queue, c call, in batchInput[E]) (object, error) {
		if err := checkBatch(in.Entries); err != nil {
			return nil, err
		}
		successful, failed := []object{}, []object{}
		for place, e := range in.Entries {
			var result object
			err := c.fault.entryError(place)
			if err == nil {
				result, err = do(q, c, e)
			}
			if err != nil {
				api := asAPIError(err)
				failed = append(failed, object{
					"Id": e.id(), "Code": api.code, "Message": api.message, "SenderFault": api.party() == "Sender",
				})
				continue
			}
			result["Id"] = e.id()
			successful = append(successful, result)
		}
		return object{"Successful": successful, "Failed": failed}, nil
	}
}
