package rv

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os/user"
	"slices"
	"strconv"

	"qdesk/backend"
	"qdesk/codec/tibrv"
)

const (
	// optionsAgreed is the first word of the daemon's last record of options.
	optionsAgreed   = 1
	maxOptionRounds = 8
	maxUserName     = 62
)

// The fixed records that open a connection. What most of their words mean is not known.
var (
	versionRecord = [3]uint32{0, 4, 0}
	optionsRecord = [16]uint32{3, 2, 0, 1, 0, 0x04000000, 0x04000000}
)

// refusals are sassrv's reasons. TIBCO's numbers may differ, so the number is always shown.
var refusals = map[int64]string{
	1: "host name trouble", 2: "host name trouble", 3: "interface trouble",
	5: "the service is already bound to another network", 17: "the network was not found",
	18: "the service is bad", 19: "the network text is too long", 20: "the service could not be started",
}

// transport is what every session of a Conn is opened with.
type transport struct {
	address, service, network, user string
	// token makes a session's name unique.
	token func() string
}

func newToken() string { return fmt.Sprintf("%016X", rand.Uint64()) }

func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username[:min(len(current.Username), maxUserName)]
	}
	return "nobody"
}

func (t transport) dial(ctx context.Context) (*session, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", t.address)
	if err != nil {
		return nil, backend.Errorf(backend.Unreachable, "connect to the daemon at %s: %w", t.address, err).
			WithHint("check that rvd is running there; qdesk does not start one")
	}
	s := newSession(socket)
	keep := context.AfterFunc(ctx, func() { s.end(ctx.Err()) })
	if err = agreeOptions(s); err == nil {
		err = t.introduce(ctx, s)
	}
	if !keep() {
		err = fmt.Errorf("no answer: %w", ctx.Err())
	}
	if err == nil {
		return s, nil
	}
	s.end(err)
	if backend.KindOf(err) == backend.Invalid {
		return nil, err
	}
	return nil, backend.Errorf(backend.Unreachable, "greet the daemon at %s: %w", t.address, readError(err))
}

func agreeOptions(s *session) error {
	var version [3]uint32
	if err := binary.Read(s.reader, binary.BigEndian, &version); err != nil {
		return err
	}
	if version[0] != versionRecord[0] {
		return errors.New("what answers there is not a Rendezvous daemon")
	}
	if err := binary.Write(s.socket, binary.BigEndian, versionRecord); err != nil {
		return err
	}
	for range maxOptionRounds {
		var options [16]uint32
		if err := binary.Read(s.reader, binary.BigEndian, &options); err != nil || options[0] == optionsAgreed {
			return err
		}
		if err := binary.Write(s.socket, binary.BigEndian, optionsRecord); err != nil {
			return err
		}
	}
	return errors.New("it does not agree to the connection's options")
}

// introduce sends the first init, to learn the daemon's address, and the second with a session named after it.
func (t transport) introduce(ctx context.Context, s *session) error {
	who := tibrv.Message{tibrv.String("mtype", "I"), tibrv.String("userid", t.user)}
	where := tibrv.Message{tibrv.String("service", t.service), tibrv.String("network", t.network)}
	version := tibrv.Message{
		tibrv.Int("vmaj", tibrv.TypeI32, 5), tibrv.Int("vmin", tibrv.TypeI32, 4), tibrv.Int("vupd", tibrv.TypeI32, 2),
	}
	response, err := t.init(s, slices.Concat(who, where, version), "RVD.INITRESP")
	if err != nil {
		return err
	}
	address, _ := response.Get("ipaddr")
	if address.Type != tibrv.TypeIPAddr32 {
		return errors.New("its answer names no address")
	}
	s.host = fmt.Sprintf("%X", address.Addr().AsSlice())
	s.id = s.host + "." + t.token()
	if cid, _ := response.Get("cid"); cid.Uint() != 0 {
		s.id = fmt.Sprintf("%s.U%04X.%s", s.host, cid.Uint(), t.token())
	}
	session := tibrv.Message{tibrv.String("session", s.id)}
	control := tibrv.Message{tibrv.String("control", inboxPrefix+s.id+".1")}
	if _, err := t.init(s, slices.Concat(who, session, where, control, version),
		advisorySubject(backend.ClassInfo, connected)); err != nil {
		return err
	}
	return s.send(ctx, tibrv.Frame{Kind: listenFrame, Subject: inboxPrefix + s.id + ".>"})
}

// init sends a request, and returns the data of the first frame on the answer's subject.
func (t transport) init(s *session, request tibrv.Message, answer string) (tibrv.Message, error) {
	if _, err := s.socket.Write(bodyOf(request...)); err != nil {
		return nil, err
	}
	for {
		f, err := readFrame(s.reader)
		switch {
		case err != nil:
			return nil, err
		case f.Subject == answer:
			return tibrv.Decode(f.Body)
		case f.Subject == "RVD.INITREFUSED":
			return nil, t.refusal(f)
		}
	}
}

func (t transport) refusal(f frame) error {
	data, _ := tibrv.Decode(f.Body) // it is a refusal even without a number
	number, _ := data.Get("error")
	code := strconv.FormatInt(number.Int(), 10)
	reason := "error " + code
	if meaning, known := refusals[number.Int()]; known {
		reason += " (probably: " + meaning + ")"
	}
	return backend.Errorf(backend.Invalid, "the daemon at %s refused service %q on network %q: %s", t.address,
		t.service, t.network, reason).
		WithVendorCode(code).WithHint("give the service and network that the daemon's other programs use")
}
