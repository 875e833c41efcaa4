package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"qdesk/backend/aws/awstest"
)

// TestAWSTranscripts runs each of testdata/aws against a strict server of its
// own, whose long polls last 50 ms. The contexts are `aws` (the default),
// `aws-read-only`, `aws-no-retries`, `aws-named` (with `queues`) and `aws-profile` (on the profile oncall);
// $AWS_URL is the endpoint. These commands reach the server without a request:
//
//	aws-queue NAME [ATTRIBUTE=VALUE]... [dlq=QUEUE:MAX]    create a queue
//	aws-queues PREFIX N                                    create PREFIX0001 and on
//	aws-seed QUEUE N [size=BYTES] [groups=N] [source=Q]    store bodies m1, m2, ..., padded with dots; source makes them dead letters
//	aws-put QUEUE JSON                                     store one awstest.Message
//	aws-counts QUEUE VISIBLE IN_FLIGHT                     expect these depths
//	aws-bodies QUEUE | aws-messages QUEUE                  print what it holds, one a line
//	aws-topic NAME [ATTRIBUTE=VALUE]...                    create a topic
//	aws-subscribe TOPIC QUEUE [ATTRIBUTE=VALUE]...         subscribe a queue, with its policy
//	aws-published                                          print what SNS accepted, one a line
//	aws-requests OP|*                                      print how many there were
//	aws-advance DURATION | aws-latency DURATION            move the clock; delay each request
//	aws-fault OP|* always|nth=N|every=N FAULT              FAULT: fail STATUS CODE, lose-reply, empty, expired, fail-entry PLACE, refuse-entry PLACE
//	aws-allow PERMISSION...                                limit the contexts' access key to these
//	aws-heal                                               remove all faults
func TestAWSTranscripts(t *testing.T) {
	params := scriptParams("testdata/aws")
	params.Setup = setUpAWSScript
	for name, command := range awsCommands {
		params.Cmds[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			command(awsScript{ts, ts.Value(awsServerKey{}).(*awstest.Server)}, args)
		}
	}
	testscript.Run(t, params)
}

type awsServerKey struct{}

func setUpAWSScript(env *testscript.Env) error {
	server := awstest.Start(env.T().(testing.TB))
	server.SetMaxWait(50 * time.Millisecond)
	env.Values[awsServerKey{}] = server
	env.Setenv("AWS_URL", server.URL)
	return setUpScriptWith(env, "aws", fmt.Sprintf(`contexts:
  aws: &aws %s
  aws-read-only: {<<: *aws, read_only: true}
  aws-no-retries: {<<: *aws, retries: 0}
  aws-named: {<<: *aws, queues: [orders, "arn:aws:sqs:%[2]s:123456789012:orders-dlq", "%[3]s/123456789012/spare"]}
  aws-profile: {type: aws, region: %[2]s, endpoint: %[3]q, profile: oncall}
`, server.SettingsYAML(), awstest.Region, server.URL))
}

// awsScript is a running transcript and its server.
type awsScript struct {
	*testscript.TestScript
	server *awstest.Server
}

var awsCommands = map[string]func(awsScript, []string){
	"aws-queue":     awsScript.queue,
	"aws-queues":    awsScript.queues,
	"aws-seed":      awsScript.seed,
	"aws-put":       awsScript.put,
	"aws-counts":    awsScript.counts,
	"aws-bodies":    awsScript.bodies,
	"aws-messages":  awsScript.messages,
	"aws-fault":     awsScript.fault,
	"aws-topic":     func(s awsScript, args []string) { s.server.CreateTopic(args[0], pairs(args[1:])) },
	"aws-subscribe": func(s awsScript, args []string) { s.server.Subscribe(args[0], args[1], pairs(args[2:])) },
	"aws-published": func(s awsScript, _ []string) { printJSONLines(s, s.server.Published()) },
	"aws-allow":     func(s awsScript, args []string) { s.server.Allow("test", args...) },
	"aws-heal":      func(s awsScript, _ []string) { s.server.Heal() },
	"aws-requests":  func(s awsScript, args []string) { s.println(strconv.Itoa(s.server.Requests(args[0]))) },
	"aws-advance":   func(s awsScript, args []string) { s.server.Advance(s.duration(args[0])) },
	"aws-latency":   func(s awsScript, args []string) { s.server.SetLatency(s.duration(args[0])) },
}

// println replaces the transcript's stdout, even with nothing.
func (s awsScript) println(lines ...string) {
	out := s.Stdout()
	for _, line := range lines {
		_, err := fmt.Fprintln(out, line)
		s.Check(err)
	}
}

func (s awsScript) number(text string) int {
	n, err := strconv.Atoi(text)
	s.Check(err)
	return n
}

func (s awsScript) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	s.Check(err)
	return d
}

func pairs(args []string) map[string]string {
	values := map[string]string{}
	for _, arg := range args {
		key, value, _ := strings.Cut(arg, "=")
		values[key] = value
	}
	return values
}

func (s awsScript) queue(args []string) {
	attributes := pairs(args[1:])
	if target, limit, given := strings.Cut(attributes["dlq"], ":"); given {
		delete(attributes, "dlq")
		attributes["RedrivePolicy"] = awstest.RedrivePolicy(target, s.number(limit))
	}
	s.server.CreateQueue(args[0], attributes)
}

func (s awsScript) queues(args []string) {
	for i := range s.number(args[1]) {
		s.server.CreateQueue(fmt.Sprintf("%s%04d", args[0], i+1), nil)
	}
}

func (s awsScript) seed(args []string) {
	options := map[string]string{"size": "0", "groups": "0"}
	maps.Copy(options, pairs(args[2:]))
	size, groups := s.number(options["size"]), s.number(options["groups"])
	s.server.SeedFunc(args[0], s.number(args[1]), func(i int) awstest.Message {
		m := awstest.Message{Body: "m" + strconv.Itoa(i+1)}
		if size > 0 {
			m.Body = (m.Body + strings.Repeat(".", size))[:size]
		}
		if groups > 0 {
			m.GroupID = "g" + strconv.Itoa(i%groups+1)
		}
		if source := options["source"]; source != "" {
			m.DeadLetterSource = awstest.QueueARN(source)
		}
		return m
	})
}

func (s awsScript) put(args []string) {
	var m awstest.Message
	s.Check(json.Unmarshal([]byte(args[1]), &m))
	s.server.Put(args[0], m)
}

func (s awsScript) counts(args []string) {
	if got := s.server.Counts(args[0]); got.Visible != s.number(args[1]) || got.InFlight != s.number(args[2]) {
		s.Fatalf("%s has %+v", args[0], got)
	}
}

func (s awsScript) bodies(args []string) { s.println(s.server.Bodies(args[0])...) }

func (s awsScript) messages(args []string) { printJSONLines(s, s.server.Messages(args[0])) }

func printJSONLines[T any](s awsScript, values []T) {
	out := json.NewEncoder(s.Stdout())
	for _, value := range values {
		s.Check(out.Encode(value))
	}
}

func (s awsScript) fault(args []string) {
	op, fault := args[0], s.faultNamed(args[2], args[3:])
	switch when, n, _ := strings.Cut(args[1], "="); when {
	case "always":
		s.server.Inject(awstest.Always(op, fault))
	case "nth":
		s.server.Inject(awstest.Nth(op, s.number(n), fault))
	case "every":
		s.server.Inject(awstest.Every(op, s.number(n), fault))
	default:
		s.Fatalf("%q is not always, nth=N or every=N", args[1])
	}
}

func (s awsScript) faultNamed(name string, args []string) awstest.Fault {
	switch name {
	case "fail":
		return awstest.Fail(s.number(args[0]), args[1])
	case "lose-reply":
		return awstest.LoseReply()
	case "empty":
		return awstest.EmptyReceive()
	case "expired":
		return awstest.ExpiredToken()
	case "fail-entry":
		return awstest.FailEntries(s.number(args[0]))
	case "refuse-entry":
		return awstest.RefuseEntries(s.number(args[0]))
	}
	s.Fatalf("no fault is named %q", name)
	return awstest.Fault{}
}
