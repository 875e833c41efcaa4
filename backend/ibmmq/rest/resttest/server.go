// Package resttest is an mqweb server for tests, in front of an [mqtest.QueueManager].
// It is our reading of IBM's documentation and of recorded replies, not mqweb.
package resttest

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest"
	"qdesk/backend/retry"
	"qdesk/codec/mq"
)

// The users, who share one password. A client certificate's common name is a user too.
const (
	// Operator has the roles MQWebAdmin and MQWebUser.
	Operator = "ops"
	// Admin has MQWebAdmin, Reader MQWebAdminRO and Application MQWebUser alone.
	Admin       = "admin"
	Reader      = "reader"
	Application = "app"
	Password    = "test-passw0rd"

	// Remote is a queue manager that commands reach only with the gateway header. The same objects answer.
	Remote = "QM.FAR"
)

// The roles of mqweb.
const (
	AdminRole  = "MQWebAdmin"
	ReaderRole = "MQWebAdminRO"
	UserRole   = "MQWebUser"
)

// Server is a running mqweb.
type Server struct {
	Manager *mqtest.QueueManager
	URL     string
	// CAFile holds the certificate of a TLS server.
	CAFile string

	versions     []string
	useTLS       bool
	certificates []tls.Certificate

	mutex    sync.Mutex
	roles    map[string][]string
	tokens   map[string]string
	faults   []*Fault
	requests []string
}

// Option changes how a server starts.
type Option func(*Server)

// TLS serves https, with a certificate of its own.
func TLS(s *Server) { s.useTLS = true }

// WithCertificate serves https with that one.
func WithCertificate(certificate tls.Certificate) Option {
	return func(s *Server) { s.useTLS, s.certificates = true, []tls.Certificate{certificate} }
}

// WithoutV3 is a server older than MQ 9.2.5.
func WithoutV3(s *Server) { s.versions = []string{"v1", "v2"} }

// Start serves a new queue manager on loopback until the test ends.
func Start(t testing.TB, options ...Option) *Server {
	s := &Server{Manager: mqtest.New(t), versions: []string{"v1", "v2", "v3"}, tokens: map[string]string{}}
	s.roles = map[string][]string{
		Operator: {AdminRole, UserRole}, Admin: {AdminRole}, Reader: {ReaderRole}, Application: {UserRole},
	}
	for _, option := range options {
		option(s)
	}
	server := httptest.NewUnstartedServer(s.withFaults(s.routes()))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	if s.useTLS {
		server.TLS = &tls.Config{
			Certificates: s.certificates, ClientAuth: tls.RequestClientCert, MinVersion: tls.VersionTLS12,
		}
		server.StartTLS()
		s.CAFile = filepath.Join(t.TempDir(), "ca.pem")
		if err := os.WriteFile(s.CAFile,
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
			t.Fatal(err)
		}
	} else {
		server.Start()
	}
	s.URL = server.URL
	return s
}

// Settings is a context for Operator, as a YAML mapping on one line.
func (s *Server) Settings() string {
	settings := fmt.Sprintf("{type: ibmmq, queue_manager: %s, url: %q, user: %s, password: %s, reconnection_policy: NoRetry",
		mqtest.Name, s.URL, Operator, Password)
	if s.useTLS {
		settings += fmt.Sprintf(", ca_file: %q", s.CAFile)
	}
	return settings + "}"
}

// Config is Settings for [rest.New].
func (s *Server) Config() rest.Config {
	return rest.Config{
		URL: s.URL, CAFile: backend.Path(s.CAFile), QueueManager: mqtest.Name,
		User: Operator, Password: backend.Secret{Literal: Password}, Retry: retry.Policy{Mode: retry.NoRetry},
	}
}

// AddUser adds one with [Password].
func (s *Server) AddUser(name string, roles ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.roles[name] = roles
}

func (s *Server) rolesOf(user string) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.roles[user]
}

// ExpireTokens ends every token login.
func (s *Server) ExpireTokens() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	clear(s.tokens)
}

// call is one request of a known user.
type call struct {
	http.ResponseWriter
	request *http.Request
	user    string
	roles   []string
}

func (c call) has(role string) bool { return slices.Contains(c.roles, role) }

func (c call) isV3() bool { return c.request.PathValue("version") == "v3" }

func (c call) json(status int, body any) {
	c.Header().Set("Content-Type", "application/json")
	c.WriteHeader(status)
	_ = json.NewEncoder(c).Encode(body) // the client may have gone
}

func (c call) refuse(status int, id string, reason mq.Reason, text string) {
	c.json(status, map[string]any{"error": []map[string]any{{
		"type": "rest", "msgId": id, "message": id + ": " + text, "completionCode": min(reason, 2), "reasonCode": reason,
	}}})
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	everyone, senders := []string{AdminRole, ReaderRole, UserRole}, []string{UserRole}
	route := func(method, path string, roles []string, serve func(call)) {
		mux.HandleFunc(method+" /ibmmq/rest/{version}"+path, func(w http.ResponseWriter, r *http.Request) {
			user := s.userOf(r)
			if c := (call{w, r, user, s.rolesOf(user)}); s.admit(c, roles) {
				serve(c)
			}
		})
	}
	route("POST", "/login", nil, s.logIn)
	route("GET", "/login", everyone, func(c call) {
		c.json(http.StatusOK, map[string]any{"user": []map[string]any{{"name": c.user, "role": c.roles}}})
	})
	route("DELETE", "/login", everyone, s.logOut)
	route("POST", "/admin/action/qmgr/{manager}/mqsc", everyone, s.command)
	const queue = "/messaging/qmgr/{manager}/queue/{queue}"
	route("POST", queue+"/message", senders, s.connected(put))
	route("GET", queue+"/message", senders, s.connected(get))
	route("DELETE", queue+"/message", senders, s.connected(get))
	route("GET", queue+"/messagelist", senders, s.connected(list))
	route("POST", "/messaging/qmgr/{manager}/topic/{topic...}", senders, s.connected(put))
	return mux
}

// admit applies the rules common to all resources. Nil roles need no login.
func (s *Server) admit(c call, roles []string) bool {
	manager := c.request.PathValue("manager")
	viaGateway := manager == Remote && c.request.Header.Get("ibm-mq-rest-gateway-qmgr") == mqtest.Name &&
		strings.HasSuffix(c.request.URL.Path, "/mqsc")
	switch {
	case !slices.Contains(s.versions, c.request.PathValue("version")):
		http.NotFound(c, c.request)
	case roles == nil:
		return true
	case c.user == "":
		c.refuse(http.StatusUnauthorized, "MQWB0104E", 0, "The request is not authenticated.")
	case c.request.Header.Values("ibm-mq-rest-csrf-token") == nil:
		c.refuse(http.StatusBadRequest, "MQWB0100E", 0, "The CSRF header is missing.")
	case !slices.ContainsFunc(roles, c.has):
		c.refuse(http.StatusForbidden, "MQWB0108E", 0, "The user lacks the role.")
	case manager != "" && manager != mqtest.Name && !viaGateway:
		c.refuse(http.StatusNotFound, "MQWB0009E", 2058, "Could not query the queue manager '"+manager+"'.")
	default:
		return true
	}
	return false
}

const tokenCookie = "LtpaToken2_test"

func (s *Server) userOf(r *http.Request) string {
	if user, password, _ := r.BasicAuth(); password == Password {
		return user
	}
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		return r.TLS.PeerCertificates[0].Subject.CommonName
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if cookie, err := r.Cookie(tokenCookie); err == nil {
		return s.tokens[cookie.Value]
	}
	return ""
}

func (s *Server) logIn(c call) {
	var login struct{ Username, Password string }
	if json.NewDecoder(c.request.Body).Decode(&login) != nil || login.Password != Password {
		c.refuse(http.StatusUnauthorized, "MQWB0104E", 0, "The user or password is wrong.")
		return
	}
	token := rand.Text()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tokens[token] = login.Username
	http.SetCookie(c, &http.Cookie{Name: tokenCookie, Value: token, Path: "/", HttpOnly: true})
	c.WriteHeader(http.StatusNoContent)
}

func (s *Server) logOut(c call) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if cookie, err := c.request.Cookie(tokenCookie); err == nil {
		delete(s.tokens, cookie.Value)
	}
	c.WriteHeader(http.StatusNoContent)
}

// Fault spoils the requests whose line, such as "DELETE /ibmmq/rest/v3/…/message", has the Method and ends in Path.
type Fault struct {
	Method, Path string
	// Nth is the first request to fail, counted from now, and Times how many do. Zero means one.
	Nth, Times int
	// Status and Body are the reply. With no Status the connection is cut.
	Status int
	Body   string
	// After does the request's work first, so that only its reply is lost.
	After bool
	// Before, if set, is all that the fault does: it runs ahead of the request, as another program might.
	Before func()
}

// Inject arms a fault.
func (s *Server) Inject(fault Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	fault.Nth, fault.Times = cmp.Or(fault.Nth, 1), cmp.Or(fault.Times, 1)
	s.faults = append(s.faults, &fault)
}

// Requests counts the requests so far that have the method and end in the path. Empty matches all.
func (s *Server) Requests(method, path string) (n int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, line := range s.requests {
		if matches(line, method, path) {
			n++
		}
	}
	return n
}

func matches(line, method, path string) bool {
	return strings.HasPrefix(line, method) && strings.HasSuffix(line, path)
}

func (s *Server) record(line string) (due *Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests = append(s.requests, line)
	for _, fault := range s.faults {
		if !matches(line, fault.Method, fault.Path) {
			continue
		}
		if fault.Nth--; fault.Nth <= 0 && fault.Nth > -fault.Times {
			due = fault
		}
	}
	return due
}

func (s *Server) withFaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fault := s.record(r.Method + " " + r.URL.Path)
		if fault != nil && fault.Before != nil {
			fault.Before()
			fault = nil
		}
		if fault == nil {
			next.ServeHTTP(w, r)
			return
		}
		if fault.After {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		if fault.Status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(fault.Status)
		_, _ = io.WriteString(w, fault.Body) // the client may have gone
	})
}
