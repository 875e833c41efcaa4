package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// tidyStreams brings the store up to date at the start. No client may be connected yet.
func (s *Server) tidyStreams() error {
	report, err := s.nats.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Consumer: true, Config: true})
	if err != nil {
		return err
	}
	var errs []error
	for _, account := range report.AccountDetails {
		for _, stream := range account.Streams {
			if err := errors.Join(s.releaseStranded(stream), s.allowBatches(stream.Config)); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", stream.Name, err))
			}
		}
	}
	return errors.Join(errs...)
}

// releaseStranded offers again the messages that a queue still stores though its readers count them as done, as after
// a confirmation that met a full disk. They would be counted and browsed for ever.
func (s *Server) releaseStranded(stream server.StreamDetail) error {
	if stream.Config.Retention != server.WorkQueuePolicy || len(stream.Consumer) != 1 {
		return nil
	}
	readers := stream.Consumer[0]
	if stream.State.Msgs <= readers.NumPending+uint64(readers.NumAckPending) {
		return nil
	}
	return s.ask(fmt.Sprintf(server.JSApiConsumerResetT, readers.Stream, readers.Name),
		fmt.Appendf(nil, `{"seq":%d}`, stream.State.FirstSeq))
}

// allowBatches lets the queues and ledgers that an earlier release made take atomic batches. A client
// could not: an update replaces all of a stream's settings, and would undo another's.
func (s *Server) allowBatches(stream *server.StreamConfig) error {
	isLedger := len(stream.Subjects) == 1 && strings.HasPrefix(stream.Subjects[0], "cm.")
	if stream.AllowAtomicPublish || stream.Retention != server.WorkQueuePolicy && !isLedger {
		return nil
	}
	changed := *stream
	changed.AllowAtomicPublish = true
	request, err := json.Marshal(changed)
	if err != nil {
		return err
	}
	return s.ask(fmt.Sprintf(server.JSApiStreamUpdateT, stream.Name), request)
}

func (s *Server) ask(subject string, request []byte) error {
	answer, err := s.control.Request(subject, request, startTimeout)
	if err != nil {
		return err
	}
	var response server.ApiResponse
	if err := json.Unmarshal(answer.Data, &response); err != nil {
		return err
	}
	return response.ToError()
}
