package awstest

import (
	"errors"
	"fmt"
	"net/http"
)

// apiError is an error as AWS reports it. Its code is the name of the SDK's type.
type apiError struct {
	status  int
	code    string
	message string
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

// party is who AWS blames.
func (e *apiError) party() string {
	if e.status >= http.StatusInternalServerError {
		return "Receiver"
	}
	return "Sender"
}

func refuse(code, format string, args ...any) error {
	return &apiError{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

func badValue(format string, args ...any) error {
	return refuse("InvalidParameterValue", format, args...)
}

func asAPIError(err error) *apiError {
	if api, ok := errors.AsType[*apiError](err); ok {
		return api
	}
	return &apiError{http.StatusInternalServerError, "InternalFailure", err.Error()}
}

func unknownAction(name string) error {
	return refuse("InvalidAction", "The action %s is not valid for this endpoint.", name)
}

func notFound(noun string) error {
	return &apiError{http.StatusNotFound, "NotFound", noun + " does not exist"}
}
