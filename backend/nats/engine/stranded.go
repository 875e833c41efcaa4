package engine

import (
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats-server/v2/server"
)

// releaseStranded offers again the messages that a queue still stores though its readers count them as done, as after
// a confirmation that met a full disk. They would be counted and browsed for ever. No client may be connected yet.
func (s *Server) releaseStranded() error {
	report, err := s.nats.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Consumer: true, Config: true})
	if err != nil {
		return err
	}
	for _, account := range report.AccountDetails {
		for _, stream := range account.Streams {
			if stream.Config.Retention != server.WorkQueuePolicy || len(stream.Consumer) != 1 {
				continue
			}
			readers := stream.Consumer[0]
			if stream.State.Msgs <= readers.NumPending+uint64(readers.NumAckPending) { //nolint:gosec // A count.
				continue
			}
			if err := s.rewind(readers, stream.State.FirstSeq); err != nil {
				return fmt.Errorf("%s: %w", stream.Name, err)
			}
		}
	}
	return nil
}

func (s *Server) rewind(readers *server.ConsumerInfo, to uint64) error {
	subject := fmt.Sprintf(server.JSApiConsumerResetT, readers.Stream, readers.Name)
	answer, err := s.control.Request(subject, fmt.Appendf(nil, `{"seq":%d}`, to), startTimeout)
	if err != nil {
		return err
	}
	var response server.ApiResponse
	if err := json.Unmarshal(answer.Data, &response); err != nil {
		return err
	}
	return response.ToError()
}
