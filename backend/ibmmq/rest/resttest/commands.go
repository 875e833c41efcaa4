package resttest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
)

type commandRequest struct {
	Type, Command, Qualifier, Name string
	Parameters                     backend.Fields
	ResponseParameters             []string
}

// Keywords whose JSON value "yes" stands for a flag, and those whose value is one of MQ's words.
var (
	flags = []string{
		"purge", "nopurge", "replace", "noreplace", "force", "share", "noshare", "trigger", "notrigger", "current",
	}
	words = []string{
		"type", "get", "put", "pub", "sub", "defpsist", "usage", "mode", "status", "chltype", "monq",
		"msgdlvsq", "targtype", "dursub",
	}
)

func (r commandRequest) text() (string, error) {
	if r.Type == "runCommand" {
		return r.Parameters.Get("command").String(), nil
	}
	command := mqsc.Command{Verb: strings.ToLower(r.Command), Qualifier: strings.ToLower(r.Qualifier), Name: r.Name}
	for _, field := range r.Parameters {
		param := mqsc.Param{Key: strings.ToLower(field.Name), Value: field.Value.String()}
		switch raw, _ := field.Value.MarshalJSON(); {
		case raw[0] != '"':
			param.Kind = mqsc.Number
		case slices.Contains(flags, param.Key) && param.Value == "yes":
			param.Kind = mqsc.Flag
		case slices.Contains(words, param.Key):
			param.Kind = mqsc.Word
		}
		command.Params = append(command.Params, param)
	}
	return command.Text()
}

func (s *Server) command(c call) {
	var request commandRequest
	err := json.NewDecoder(c.request.Body).Decode(&request)
	text, invalid := request.text()
	parsed, _ := mqsc.ParseCommand(text)
	switch {
	case c.request.Header.Get("Content-Type") != "application/json":
		c.WriteHeader(http.StatusUnsupportedMediaType)
	case err != nil || invalid != nil ||
		len(request.ResponseParameters) > 0 && !slices.Equal(request.ResponseParameters, []string{"all"}):
		c.refuse(http.StatusBadRequest, "MQWB0120E", 0, "A parameter is not valid.")
	case !c.has(AdminRole) && !c.has(ReaderRole): // no MQWebUser here has the authority to run commands
		c.refuse(http.StatusForbidden, "MQWB0103E", 2035, "Not authorized.")
	case !c.has(AdminRole) && !parsed.IsDisplay():
		c.refuse(http.StatusForbidden, "MQWB0113E", 0, "The role is read-only.")
	default:
		s.answer(c, text, request.Type == "runCommand")
	}
}

// answer reports a failed command inside HTTP 200.
func (s *Server) answer(c call, text string, asText bool) {
	items := []map[string]any{}
	reply := map[string]any{"overallCompletionCode": 0, "overallReasonCode": 0}
	for _, answer := range s.Manager.Answer("mqweb", text) {
		if answer.Reason == 2059 {
			c.refuse(http.StatusServiceUnavailable, "MQWB0004E", answer.Reason, "The queue manager is not running.")
			return
		}
		item := map[string]any{"completionCode": min(answer.Reason, 2), "reasonCode": answer.Reason}
		switch rows := mqsc.ParseText(answer.Lines).Rows; {
		case asText:
			item["text"] = answer.Lines
		case answer.Reason == 0 && len(rows) > 0:
			item["parameters"] = withBlanks(rows[0])
		default:
			item["message"] = answer.Lines
		}
		items = append(items, item)
		if answer.Reason != 0 {
			reply["overallCompletionCode"], reply["overallReasonCode"] = 2, 3008
		}
	}
	reply["commandResponse"] = items
	c.json(http.StatusOK, reply)
}

func withBlanks(row backend.Fields) backend.Fields {
	for i := range row {
		if !row[i].Value.Known() {
			row[i].Value = backend.Text(" ")
		}
	}
	return row
}
