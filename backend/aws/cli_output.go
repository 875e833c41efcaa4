package aws

import (
	"encoding/json"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"qdesk/backend"
)

// decodeCLIMessage reads one message as `aws sqs receive-message` prints it,
// which is the SDK's own type with binary values in base64.
func decodeCLIMessage(object []byte) (backend.Message, error) {
	var received types.Message
	if err := json.Unmarshal(object, &received); err != nil {
		return backend.Message{}, err
	}
	return messageOf(received), nil
}
