package nats

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/nats/engine"
)

// JetStream's codes that the client has no name for.
const (
	codeNoLeader         jetstream.ErrorCode = 10008
	codeStreamOffline    jetstream.ErrorCode = 10118
	codeSequenceNotFound jetstream.ErrorCode = 10043
	codeMessageTooLarge  jetstream.ErrorCode = 10054
	codeDeleteFailed     jetstream.ErrorCode = 10057
	codeStoreFailed      jetstream.ErrorCode = 10077
	codeHeaderTooLarge   jetstream.ErrorCode = 10097
	codeAccountFull      jetstream.ErrorCode = 10002
	codeServerFull       jetstream.ErrorCode = 10023
	codeNoStorage        jetstream.ErrorCode = 10047
)

const unknownHint = "it may have happened: look before trying again"

// errInterrupted is a connection that broke while an answer was due.
var errInterrupted = errors.New("the connection was lost")

var (
	// unansweredErrors leave open whether the server acted.
	unansweredErrors = []error{
		context.DeadlineExceeded, context.Canceled, nats.ErrTimeout, nats.ErrDisconnected, errInterrupted,
	}

	unreachableErrors = []error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrDisconnected, errInterrupted, io.EOF,
		nats.ErrNoServers, nats.ErrNoResponders, nats.ErrConnectionClosed, nats.ErrConnectionReconnecting,
		nats.ErrReconnectBufExceeded, jetstream.ErrNoStreamResponse,
	}
	deniedErrors   = []error{nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrPermissionViolation}
	invalidErrors  = []error{nats.ErrMaxPayload, nats.ErrBadSubject}
	notFoundErrors = []error{
		jetstream.ErrStreamNotFound, jetstream.ErrConsumerNotFound, jetstream.ErrMsgNotFound,
		jetstream.ErrBucketNotFound, jetstream.ErrKeyNotFound,
	}
)

// translate turns the client's error into the contract's, after saying what
// was tried. It keeps the cause for errors.Is, and nil stays nil.
func translate(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	tried := fmt.Sprintf(format, args...)
	described := backend.Describe(fmt.Errorf("%s: %w", tried, err))
	if _, done := errors.AsType[*backend.Error](err); done {
		return described
	}
	if errors.Is(err, io.EOF) {
		described.Message = tried + ": " + errInterrupted.Error()
	} else if cause := backend.NetworkCause(err); cause != "" {
		described.Message = tried + ": " + cause
	}
	code := apiCode(err)
	if code != 0 {
		described.VendorCode = strconv.Itoa(int(code))
	}
	_, isNetwork := errors.AsType[net.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case code == codeAccountFull || code == codeServerFull || code == codeNoStorage:
		describeFull(described, err)
	case errors.As(err, new(x509.HostnameError)):
		described.Kind, described.Hint = backend.Denied, "set server_name in the context to a name that the certificate holds"
	case untrusted:
		described.Kind = backend.Denied
		described.Hint = "ca_file names the authority that signed the server's certificate, which must hold the url's host"
	case unreadable:
		described.Kind, described.Hint = backend.Invalid, "check the files that the context names"
	case isAny(err, notFoundErrors) || code == codeSequenceNotFound:
		described.Kind = backend.NotFound
	case isAny(err, invalidErrors) || code == codeMessageTooLarge || code == codeHeaderTooLarge:
		described.Kind = backend.Invalid
	case isAny(err, deniedErrors):
		described.Kind, described.Hint = backend.Denied, "check the context's credentials and their permissions"
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		described.Kind, described.Hint = backend.Unsupported, "enable JetStream for this account"
	case isAny(err, unreachableErrors) || isNetwork || code == codeNoLeader || code == codeStreamOffline:
		described.Kind, described.Hint = backend.Unreachable, "check that the server runs, with JetStream, and can be reached"
	}
	if errors.Is(err, errNoJetStream) {
		described.Hint = "behind a leaf node, set domain in the context to the hub's JetStream domain; otherwise " +
			described.Hint
	}
	return described
}

// describeFull gives the engine's refusal, and a cluster's, the same first words.
func describeFull(described *backend.Error, err error) {
	refusal, _ := errors.AsType[*jetstream.APIError](err)
	words := refusal.Description
	described.Hint = diskFullHint
	if !strings.HasPrefix(words, engine.DiskFull) {
		words = engine.DiskFull + ", or a storage limit is reached: " + words
		described.Hint = "remove messages, or give JetStream more storage on the servers or in the account"
	}
	described.Message = strings.Replace(described.Message, refusal.Error(), words, 1)
}

// translateChange is translate for a request that changes something: without an answer, it may have.
func translateChange(err error, format string, args ...any) error {
	translated := translate(err, format, args...)
	if _, done := errors.AsType[*backend.Error](err); done || !isAny(err, unansweredErrors) {
		return translated
	}
	described := backend.Describe(translated)
	described.Kind = backend.Unknown
	return described.WithHint(unknownHint)
}

// apiCode is JetStream's own number for the error, or 0.
func apiCode(err error) jetstream.ErrorCode {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode
	}
	return 0
}

func isAny(err error, targets []error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}
