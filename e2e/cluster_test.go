package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestCluster runs each transcript of testdata/cluster beside a server of its
// own, as someone else might run it. $SILENT_URL accepts and never answers. It adds:
//
//	expand FILE...    fill the variables in
//	other-program     make the stream ORDERS, with messages and two consumers at work
func TestCluster(t *testing.T) {
	params := scriptParams("testdata/cluster")
	params.Setup = func(env *testscript.Env) error {
		s, err := server.NewServer(&server.Options{
			Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: filepath.Join(env.WorkDir, "server"),
		})
		if err != nil {
			return err
		}
		s.Start()
		env.Defer(func() { s.Shutdown(); s.WaitForShutdown() })
		if !s.ReadyForConnections(time.Minute) {
			return errors.New("the server did not start")
		}
		silent, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		env.Defer(func() { _ = silent.Close() })
		env.Setenv("NATS_URL", s.ClientURL())
		env.Setenv("SILENT_URL", "nats://"+silent.Addr().String())
		return setUpScript(env)
	}
	params.Cmds["other-program"] = otherProgram
	params.Cmds["expand"] = func(ts *testscript.TestScript, _ bool, files []string) {
		for _, file := range files {
			ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o600))
		}
	}
	testscript.Run(t, params)
}

// otherProgram leaves billing with message 1 acknowledged, 2 terminated, 4 in flight and 5 pending.
func otherProgram(ts *testscript.TestScript, _ bool, _ []string) {
	ctx := context.Background()
	nc, err := nats.Connect(ts.Getenv("NATS_URL"))
	ts.Check(err)
	defer nc.Close()
	js, err := jetstream.New(nc)
	ts.Check(err)
	stream, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}})
	ts.Check(err)
	for i, subject := range []string{"new", "new", "other", "paid", "new"} {
		_, err := js.Publish(ctx, "orders."+subject, fmt.Append(nil, "secret-", i+1))
		ts.Check(err)
	}
	take := func(config jetstream.ConsumerConfig, settle ...func(jetstream.Msg) error) {
		consumer, err := stream.CreateConsumer(ctx, config)
		ts.Check(err)
		for _, do := range settle {
			msg, err := consumer.Next()
			ts.Check(err)
			ts.Check(do(msg))
		}
	}
	take(jetstream.ConsumerConfig{Durable: "billing", FilterSubjects: []string{"orders.new", "orders.paid"}, AckWait: time.Hour},
		jetstream.Msg.Ack, jetstream.Msg.Term, jetstream.Msg.InProgress)
	take(jetstream.ConsumerConfig{Durable: "once", FilterSubject: "orders.other", MaxDeliver: 1, AckWait: 50 * time.Millisecond}, jetstream.Msg.InProgress)
	_, err = stream.CreatePushConsumer(ctx, jetstream.ConsumerConfig{Durable: "pushed", DeliverSubject: "inbox"})
	ts.Check(err)
}
