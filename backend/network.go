package backend

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"syscall"
)

// NetworkCause says why a request got no answer, without the wrappings of the libraries that it went through.
// It is "" for an error that is not the network's.
func NetworkCause(err error) string {
	host := ""
	request, isRequest := errors.AsType[*url.Error](err)
	if isRequest {
		if address, err := url.Parse(request.URL); err == nil {
			host = " " + address.Host
		}
	}
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	operation, isOperation := errors.AsType[*net.OpError](err)
	if isOperation && operation.Addr != nil && (host == "" || operation.Op == "proxyconnect") {
		host = " " + operation.Addr.String()
	}
	switch {
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case isLookup:
		return "the host " + lookup.Name + " cannot be found: " + lookup.Err
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return "no answer in time" + prefixed(" from", host)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET),
		errors.Is(err, syscall.EPIPE):
		if isRequest || isOperation {
			return "the connection" + prefixed(" to", host) + " was lost"
		}
	case isOperation:
		return "cannot reach" + host + ": " + innermost(operation).Error()
	case isRequest:
		return "cannot reach" + host + ": " + request.Err.Error()
	}
	return ""
}

func prefixed(word, text string) string {
	if text == "" {
		return ""
	}
	return word + text
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
