package aws

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"qdesk/backend"
)

// The codes of a connection that cannot be made, as TIBCO's plug-in for SQS and SNS numbers them.
const (
	codeConnection  = "503000"
	codeCredentials = "503001"
	codeClient      = "503002"
	codeHalfAKey    = "503003"

	connectionCodePrefix = "503"
)

// debugValueLimit is how many bytes of an input or output the debug level shows. Trace shows all.
const debugValueLimit = 4096

// activity is a piece of work with its own log component and, if the plug-in has it too, error code.
type activity struct {
	component string
	code      string
	// level is that of the line that says it succeeded.
	level slog.Level
}

var (
	queueGet     = activity{"aws.sqs.get", "502002", slog.LevelDebug}
	queueSettle  = activity{"aws.sqs.confirm", "", slog.LevelDebug}
	queuePut     = activity{"aws.sqs.put", "502003", slog.LevelInfo}
	queueCreate  = activity{"aws.sqs.create", "502005", slog.LevelInfo}
	queueDelete  = activity{"aws.sqs.delete", "502006", slog.LevelInfo}
	queueInquire = activity{"aws.sqs.inquire", "502007", slog.LevelDebug}
	queueSet     = activity{"aws.sqs.set", "", slog.LevelInfo}
	queuePurge   = activity{"aws.sqs.purge", "", slog.LevelInfo}

	topicCreate      = activity{"aws.sns.create", "502020", slog.LevelInfo}
	topicPublish     = activity{"aws.sns.publish", "502021", slog.LevelInfo}
	topicDestroy     = activity{"aws.sns.destroy", "502022", slog.LevelInfo}
	topicInquire     = activity{"aws.sns.inquire", "502007", slog.LevelDebug}
	topicSet         = activity{"aws.sns.set", "", slog.LevelInfo}
	topicSubscribe   = activity{"aws.sns.subscribe", "", slog.LevelInfo}
	topicUnsubscribe = activity{"aws.sns.unsubscribe", "", slog.LevelInfo}
)

// commandActivities are the commands that may fail in another activity first, as a delete does when its plan inquires.
var commandActivities = map[string]activity{
	"queue get": queueGet, "queue put": queuePut, "queue delete": queueDelete, "topic delete": topicDestroy,
}

func (c *conn) ErrorCode(command string, failure *backend.Error) string {
	own, listed := commandActivities[command]
	switch {
	case failure.Kind == backend.NoMessage && strings.HasPrefix(command, "queue "):
		return queueGet.code
	case listed && failure.Code != "" && !strings.HasPrefix(failure.Code, connectionCodePrefix):
		return own.code
	}
	return failure.Code
}

// numbered gives an error a code. That of a connection stays, since it names the cause.
func numbered(code string, err error) error {
	if err == nil {
		return nil
	}
	failure := backend.Describe(err)
	if !strings.HasPrefix(failure.Code, connectionCodePrefix) {
		failure.Code = code
	}
	return failure
}

type logKey struct{}

// logOf returns the log of the activity that ctx belongs to.
func (c *conn) logOf(ctx context.Context) *slog.Logger {
	if log, ok := ctx.Value(logKey{}).(*slog.Logger); ok {
		return log
	}
	return c.log
}

// perform does an activity on an object: it logs the input and output, and numbers the error.
func perform[In, Out any](ctx context.Context, c *conn, a activity, object string, in In,
	work func(context.Context, string, In) (Out, error),
) (Out, error) {
	log := c.log.With("component", a.component, "object", object)
	logValue(ctx, log, slog.LevelDebug, "input", in)
	began := time.Now()
	out, err := work(context.WithValue(ctx, logKey{}, log), object, in)
	if err != nil {
		failure := backend.Describe(numbered(a.code, err))
		level := slog.LevelWarn
		if ctx.Err() != nil {
			level = slog.LevelDebug
		}
		log.Log(ctx, level, "failed", "kind", failure.Kind, "code", failure.Code, "vendor_code", failure.VendorCode,
			"error", failure.Message)
		return out, failure
	}
	logValue(ctx, log, slog.LevelDebug, "output", out)
	log.Log(ctx, a.level, "done", "took", time.Since(began))
	return out, nil
}

// nothing is the input or output of an activity that has none.
type nothing struct{}

// read is perform for an activity with no input but its object.
func read[Out any](
	ctx context.Context, c *conn, a activity, object string, work func(context.Context, string) (Out, error),
) (Out, error) {
	return perform(ctx, c, a, object, nothing{}, func(ctx context.Context, object string, _ nothing) (Out, error) {
		return work(ctx, object)
	})
}

// act is read for an activity with no output either.
func act(ctx context.Context, c *conn, a activity, object string, work func(context.Context, string) error) error {
	_, err := read(ctx, c, a, object, func(ctx context.Context, object string) (nothing, error) {
		return nothing{}, work(ctx, object)
	})
	return err
}

func logValue[T any](ctx context.Context, log *slog.Logger, level slog.Level, what string, value T) {
	if !log.Enabled(ctx, level) {
		return
	}
	encoded, err := backend.MarshalJSON(value)
	if err != nil {
		encoded = []byte(err.Error())
	}
	if len(encoded) > debugValueLimit && !log.Enabled(ctx, backend.LevelTrace) {
		encoded = fmt.Appendf(encoded[:debugValueLimit], "… (%d bytes)", len(encoded))
	}
	log.Log(ctx, level, what, "value", string(encoded))
}
