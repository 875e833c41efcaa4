package cli

import (
	"context"
	"io"
	"log/slog"
	"os"
	"strings"

	"qdesk/backend"
)

var logLevels = map[string]slog.Level{
	"trace": backend.LevelTrace, "debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn,
	"error": slog.LevelError,
}

// openLog makes the diagnostic log from --log-level and --log-file.
func openLog(spec, path string, out io.Writer) (log *slog.Logger, closeLog func(), err error) {
	levels, err := parseLevels(spec)
	if err != nil {
		return nil, nil, err
	}
	closeLog = func() {}
	if path != "" {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, nil, backend.Errorf(backend.Invalid, "--log-file: %w", err)
		}
		out, closeLog = file, func() { _ = file.Close() }
	}
	// The text handler quotes whatever is not printable, so outside text stays text.
	handler := slog.NewTextHandler(out, &slog.HandlerOptions{Level: backend.LevelTrace, ReplaceAttr: nameTraceLevel})
	return slog.New(componentHandler{Handler: handler, levels: levels, level: levels[""]}), closeLog, nil
}

// parseLevels reads a list such as warn,aws=debug. The level of all other components is under "".
func parseLevels(spec string) (map[string]slog.Level, error) {
	levels := map[string]slog.Level{"": slog.LevelError}
	for part := range strings.SplitSeq(strings.ToLower(spec), ",") {
		component, name, named := strings.Cut(strings.TrimSpace(part), "=")
		if !named {
			component, name = "", component
		}
		level, known := logLevels[name]
		if !known {
			return nil, backend.Errorf(backend.Invalid, "--log-level: %q is not trace, debug, info, warn or error", name)
		}
		levels[component] = level
	}
	return levels, nil
}

func nameTraceLevel(_ []string, attr slog.Attr) slog.Attr {
	if level, ok := attr.Value.Any().(slog.Level); ok && level == backend.LevelTrace {
		attr.Value = slog.StringValue("TRACE")
	}
	return attr
}

// componentHandler takes its level from the logger's `component` attribute.
// A component such as aws.sqs.put inherits from aws.sqs, and that from aws.
type componentHandler struct {
	slog.Handler
	levels map[string]slog.Level
	level  slog.Level
	// component is added to each record, so that a narrower one replaces it.
	component slog.Attr
}

func (h componentHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h componentHandler) Handle(ctx context.Context, record slog.Record) error {
	named := slog.NewRecord(record.Time, record.Level, record.Message, record.PC)
	named.AddAttrs(h.component)
	record.Attrs(func(attr slog.Attr) bool {
		named.AddAttrs(attr)
		return true
	})
	return h.Handler.Handle(ctx, named)
}

func (h componentHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	var others []slog.Attr
	for _, attr := range attrs {
		if attr.Key != "component" {
			others = append(others, attr)
			continue
		}
		h.component = attr
		words := strings.Split(attr.Value.String(), ".")
		for n := range words {
			if level, set := h.levels[strings.Join(words[:n+1], ".")]; set {
				h.level = level
			}
		}
	}
	h.Handler = h.Handler.WithAttrs(others)
	return h
}

func (h componentHandler) WithGroup(name string) slog.Handler {
	h.Handler = h.Handler.WithGroup(name)
	return h
}
