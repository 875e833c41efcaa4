package rest

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"qdesk/backend"
)

type fingerprint [sha256.Size]byte

// String is the form that openssl, keytool and browsers print.
func (f fingerprint) String() string { return strings.ReplaceAll(fmt.Sprintf("% X", f[:]), " ", ":") }

func parseFingerprint(text string) (fingerprint, error) {
	decoded, err := hex.DecodeString(strings.NewReplacer(":", "", " ", "").Replace(text))
	if err != nil || len(decoded) != sha256.Size {
		return fingerprint{}, backend.Errorf(backend.Invalid, "cert_sha256 must be 64 hex digits, with or without colons").
			WithHint("openssl x509 -noout -fingerprint -sha256 -in FILE prints them")
	}
	return fingerprint(decoded), nil
}

var errNotPinned = errors.New("it is not the one that cert_sha256 names")

// pin trusts one certificate, whoever issued it and for whatever name, until it expires.
func pin(config *tls.Config, wanted fingerprint) {
	config.InsecureSkipVerify = true // VerifyConnection stands in for the library's check, on resumed sessions too
	config.VerifyConnection = func(state tls.ConnectionState) error {
		failure := &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates}
		switch leaf, now := state.PeerCertificates[0], time.Now(); {
		case sha256.Sum256(leaf.Raw) != wanted:
			failure.Err = errNotPinned
		case now.Before(leaf.NotBefore) || now.After(leaf.NotAfter):
			failure.Err = x509.CertificateInvalidError{
				Cert: leaf, Reason: x509.Expired, Detail: fmt.Sprintf("it is valid from %s to %s",
					leaf.NotBefore.Format(time.DateOnly), leaf.NotAfter.Format(time.DateOnly)),
			}
		default:
			return nil
		}
		return failure
	}
}

// distrust explains a certificate that was not accepted, and is nil for any other error.
func distrust(err error) *backend.Error {
	unverified, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok || len(unverified.UnverifiedCertificates) == 0 {
		return nil
	}
	const orPin = "; or have mqweb's administrator confirm the fingerprint, and set cert_sha256 to it"
	hint := "set ca_file to a PEM file with the certificate of its issuer" + orPin
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case errors.Is(err, errNotPinned):
		hint = "if mqweb's administrator confirms that the certificate was replaced by this one, change cert_sha256"
	case errors.As(err, new(x509.HostnameError)):
		hint = "set server_name to a name that the certificate holds" + orPin
	case isInvalid && invalid.Reason == x509.Expired:
		hint = "check this machine's clock, or have the certificate renewed"
	}
	seen := fingerprint(sha256.Sum256(unverified.UnverifiedCertificates[0].Raw))
	return backend.Errorf(backend.Denied, "%w; its SHA-256 fingerprint is %s", unverified, seen).WithHint("%s", hint)
}
