package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"qdesk/backend"
	"qdesk/codec/safetext"
)

// exitCodes are a promise to scripts. Any other kind is 1.
var exitCodes = map[backend.Kind]int{
	backend.Invalid:     2,
	backend.Unsupported: 2,
	backend.NotFound:    3,
	backend.Denied:      4,
	backend.NoMessage:   5,
	backend.Unreachable: 6,
	backend.Partial:     7,
	backend.HasFindings: 8,
	backend.Unknown:     9,
}

type errorJSON struct {
	Kind       backend.Kind         `json:"kind"`
	Code       backend.OptionalText `json:"code"`
	VendorCode backend.OptionalText `json:"vendor_code"`
	Message    string               `json:"message"`
	Hint       backend.OptionalText `json:"hint"`
}

// fail prints an error and returns its exit code.
func (in *invocation) fail(err error) int {
	failure := backend.Describe(err)
	failure.Message = backend.Tell(err)
	switch {
	case readerHasGone(err) && failure.Kind == backend.Failed: // as head does; that is no news to the operator
	case in.flags.output.isJSON():
		line, _ := backend.MarshalJSON(errorJSON{ // strings always encode
			failure.Kind, backend.OptionalText(failure.Code), backend.OptionalText(failure.VendorCode),
			failure.Message, backend.OptionalText(failure.Hint),
		})
		fmt.Fprintf(in.stderr, "{\"error\":%s}\n", safetext.JSON(line))
	default:
		fmt.Fprintln(in.stderr, "qdesk:", safetext.Block(failure.Message+codesSuffix(failure)))
		if failure.Hint != "" {
			fmt.Fprintln(in.stderr, "hint:", safetext.Line(failure.Hint))
		}
	}
	return max(exitCodes[failure.Kind], 1)
}

func readerHasGone(err error) bool {
	write, isOfFile := errors.AsType[*fs.PathError](err)
	return isOfFile && write.Path == os.Stdout.Name() && errors.Is(write, syscall.EPIPE)
}

// codesSuffix names the codes that the message does not.
func codesSuffix(failure *backend.Error) string {
	var codes []string
	for _, code := range []string{failure.Code, failure.VendorCode} {
		if !strings.Contains(failure.Message, code) {
			codes = append(codes, code)
		}
	}
	if len(codes) == 0 {
		return ""
	}
	return " [" + strings.Join(codes, ", ") + "]"
}
