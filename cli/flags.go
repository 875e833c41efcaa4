package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"qdesk/backend"
	"qdesk/codec/spelling"
)

type globalFlags struct {
	context, config   string
	output            format
	readOnly          bool
	yes, dryRun       bool
	timeout           duration
	logLevel, logFile string
}

func (g *globalFlags) bind(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVarP(&g.context, "context", "c", g.context,
		"the `NAME` of the context to work on (default $QDESK_CONTEXT, or that of context use, or local)")
	flags.VarP(&g.output, "output", "o", "table, json, jsonl or csv; for check also prometheus")
	flags.BoolVar(&g.readOnly, "read-only", false, "refuse every change")
	flags.BoolVar(&g.yes, "yes", false, "confirm without being asked")
	flags.BoolVar(&g.dryRun, "dry-run", false, "say what would happen and how to run it; do nothing")
	flags.Var(&g.timeout, "timeout", "give up after this long (default 1m; none for commands that stream)")
	flags.StringVar(&g.config, "config", "",
		"the settings `FILE` (default $QDESK_CONFIG, or config.yaml in the config folder)")
	flags.StringVar(&g.logLevel, "log-level", "error",
		"the `LEVEL` of diagnostics: trace, debug, info, warn or error; also by component, as in warn,aws=debug")
	flags.StringVar(&g.logFile, "log-file", "", "append diagnostics to this `FILE`, not to standard error")
}

// format is a value of --output. The zero format is a table.
type format string

const (
	formatTable format = "table"
	formatJSON  format = "json"
	formatJSONL format = "jsonl"
	formatCSV   format = "csv"
	// formatPrometheus is only for the commands that have the annotation of its name.
	formatPrometheus format = "prometheus"
)

var formatNames = []string{
	string(formatTable), string(formatJSON), string(formatJSONL), string(formatCSV), string(formatPrometheus),
}

func (f format) isJSON() bool { return f == formatJSON || f == formatJSONL }

func (f format) isForPeople() bool { return !f.isJSON() && f != formatCSV }

func (f *format) String() string { return string(*f) }

func (*format) Type() string { return "FORMAT" }

func (f *format) Set(text string) error {
	chosen := strings.ToLower(text)
	if !slices.Contains(formatNames, chosen) {
		return errors.New(spelling.Hint(text, formatNames,
			"the formats are table, json, jsonl and csv, and for check also prometheus"))
	}
	*f = format(chosen)
	return nil
}

// refuseUnfitFormat runs before every command.
func (g *globalFlags) refuseUnfitFormat(command *cobra.Command, _ []string) error {
	if _, measures := command.Annotations[string(formatPrometheus)]; measures || g.output != formatPrometheus {
		return nil
	}
	return backend.Errorf(backend.Invalid, "%s has no output for Prometheus", command.CommandPath()).
		WithHint("qdesk check -o prometheus gives the figures of queues, nodes and findings")
}

// formatIn finds --output in a command line that could not be parsed, so that a script still gets its error as JSON.
func formatIn(args []string) format {
	var found format
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.Usage = func() {}
	flags.VarP(&found, "output", "o", "")
	_ = flags.Parse(args) // the real parse has reported what is wrong
	return found
}

type duration time.Duration

func (d *duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (*duration) Type() string { return "DURATION" }

func (d *duration) Set(text string) error {
	parsed, err := backend.ParseDuration(text)
	*d = duration(parsed)
	return err
}
